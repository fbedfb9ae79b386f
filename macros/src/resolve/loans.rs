//! Finds the branches that the borrow checker would reject inside a fork's loop.
//!
//! ```text
//! let r = &v[0]; if c { s += *r; v.clear(); }
//! ```
//!
//! A second round would use `r` after `v.clear()` has ended its borrow. Such a branch does not become a fork.

use syn::visit::{self, Visit};
use syn::{Expr, Member, Pat};

use super::{VariableId, Variables};
use crate::known;
use crate::syntax::{contains, is_assignment, visit_repeated_part};

/// A variable, or one of its fields.
#[derive(Clone)]
pub struct BorrowedPlace(VariableId, Option<Member>);

impl BorrowedPlace {
    fn overlaps(&self, other: &Self) -> bool {
        self.0 == other.0 && (self.1.is_none() || other.1.is_none() || self.1 == other.1)
    }
}

impl Variables {
    /// The variable or field that the expression `place` lies in.
    fn place_of(&self, place: &Expr) -> Option<BorrowedPlace> {
        match place {
            Expr::Field(field) if let Some(id) = self.id_of(&field.base) => {
                Some(BorrowedPlace(id, Some(field.member.clone())))
            }
            Expr::Field(syn::ExprField { base: inner, .. })
            | Expr::Index(syn::ExprIndex { expr: inner, .. })
            | Expr::Unary(syn::ExprUnary { op: syn::UnOp::Deref(_), expr: inner, .. }) => {
                self.place_of(inner)
            }
            _ => self.id_of(place).map(|id| BorrowedPlace(id, None)),
        }
    }

    /// What the variables of `pattern` are sure to borrow if it is matched against `value`.
    pub(super) fn loans(&self, pattern: &Pat, value: &Expr) -> Vec<BorrowedPlace> {
        let direct = match value {
            _ if matches!(pattern, Pat::Reference(_)) => Vec::new(),
            Expr::Reference(reference) => self.place_of(&reference.expr).into_iter().collect(),
            Expr::MethodCall(call) if call.method == "unwrap" || call.method == "expect" => {
                return self.loans(pattern, &call.receiver);
            }
            Expr::MethodCall(call) if known::LENDS.has(&call.method) => {
                self.place_of(&call.receiver).into_iter().collect()
            }
            Expr::Closure(closure) if closure.capture.is_none() => {
                let mut captured = MentionedPlaces(self, Vec::new());
                captured.visit_expr(&closure.body);
                captured.1
            }
            _ => Vec::new(),
        };
        let further: Vec<_> = direct.iter().flat_map(|owner| self[owner.0].loans.clone()).collect();
        direct.into_iter().filter(|owner| self[owner.0].can_change()).chain(further).collect()
    }

    fn may_change(&self, code: &Expr, owner: &BorrowedPlace) -> bool {
        let is_in = |place: &Expr| self.place_of(place).is_some_and(|own| own.overlaps(owner));
        contains(code, |part| match part {
            Expr::Assign(assign) => is_in(&assign.left),
            Expr::Binary(binary) => is_assignment(&binary.op) && is_in(&binary.left),
            Expr::Reference(reference) => reference.mutability.is_some() && is_in(&reference.expr),
            Expr::MethodCall(call) => {
                (known::MUTATORS.has(&call.method) || call.method.to_string().ends_with("_mut"))
                    && is_in(&call.receiver)
            }
            _ => false,
        })
    }

    /// Whether the arms of `branch` use a borrowing variable for which `is_outer` holds, and also invalidate its
    /// borrow.
    pub fn ends_a_loan(&self, branch: &Expr, is_outer: impl Fn(VariableId) -> bool) -> bool {
        let mut search = MentionedPlaces(self, Vec::new());
        visit_repeated_part(&mut search, branch);
        let used = search.1;
        used.iter().filter(|user| is_outer(user.0)).map(|user| &self[user.0]).any(|borrower| {
            borrower.loans.iter().any(|lender| match borrower.holds_mut_ref {
                true => used.iter().any(|other| other.overlaps(lender)),
                false => self.may_change(branch, lender),
            })
        })
    }
}

struct MentionedPlaces<'a>(&'a Variables, Vec<BorrowedPlace>);

impl Visit<'_> for MentionedPlaces<'_> {
    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Field(field) if matches!(*field.base, Expr::Path(_)) => {
                self.1.extend(self.0.place_of(expr))
            }
            Expr::Path(_) => self.1.extend(self.0.place_of(expr)),
            _ => visit::visit_expr(self, expr),
        }
    }
}
