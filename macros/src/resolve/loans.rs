//! Borrows that outlive their statement.
//!
//! An arm may use a reference and then change what that pointed to. In a fork's loop the reference would be
//! used again afterwards, which the borrow checker rejects.

use syn::visit::{self, Visit};
use syn::{Expr, Member, Pat};

use super::{VariableId, Variables};
use crate::known;
use crate::syntax::{contains, is_assignment, visit_rounds};

/// A variable, or one of its fields.
#[derive(Clone)]
pub struct Owner(VariableId, Option<Member>);

impl Owner {
    fn overlaps(&self, other: &Self) -> bool {
        self.0 == other.0 && (self.1.is_none() || other.1.is_none() || self.1 == other.1)
    }
}

impl Variables {
    /// What `place` is a part of.
    fn owner(&self, place: &Expr) -> Option<Owner> {
        match place {
            Expr::Field(field) if let Some(id) = self.id_of(&field.base) => {
                Some(Owner(id, Some(field.member.clone())))
            }
            Expr::Field(syn::ExprField { base: inner, .. })
            | Expr::Index(syn::ExprIndex { expr: inner, .. })
            | Expr::Unary(syn::ExprUnary { op: syn::UnOp::Deref(_), expr: inner, .. }) => self.owner(inner),
            _ => self.id_of(place).map(|id| Owner(id, None)),
        }
    }

    /// What the variables of `pattern` are sure to borrow if it is matched against `value`.
    pub(super) fn loans(&self, pattern: &Pat, value: &Expr) -> Vec<Owner> {
        let direct = match value {
            _ if matches!(pattern, Pat::Reference(_)) => Vec::new(),
            Expr::Reference(reference) => self.owner(&reference.expr).into_iter().collect(),
            Expr::MethodCall(call) if call.method == "unwrap" || call.method == "expect" => {
                return self.loans(pattern, &call.receiver);
            }
            Expr::MethodCall(call) if known::LENDS.has(&call.method) => {
                self.owner(&call.receiver).into_iter().collect()
            }
            Expr::Closure(closure) if closure.capture.is_none() => {
                let mut captured = Mentions(self, Vec::new());
                captured.visit_expr(&closure.body);
                captured.1
            }
            _ => Vec::new(),
        };
        let further: Vec<_> = direct.iter().flat_map(|owner| self[owner.0].loans.clone()).collect();
        direct.into_iter().filter(|owner| self[owner.0].can_change()).chain(further).collect()
    }

    fn may_change(&self, code: &Expr, owner: &Owner) -> bool {
        let is_in = |place: &Expr| self.owner(place).is_some_and(|own| own.overlaps(owner));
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

    /// Whether the arms of `branch` use a variable for which `is_outer` holds, and also do what ends its borrow.
    pub fn ends_a_loan(&self, branch: &Expr, is_outer: impl Fn(VariableId) -> bool) -> bool {
        let mut search = Mentions(self, Vec::new());
        visit_rounds(&mut search, branch);
        let used = search.1;
        used.iter().filter(|user| is_outer(user.0)).map(|user| &self[user.0]).any(|borrower| {
            borrower.loans.iter().any(|lender| match borrower.alias {
                true => used.iter().any(|other| other.overlaps(lender)),
                false => self.may_change(branch, lender),
            })
        })
    }
}

struct Mentions<'a>(&'a Variables, Vec<Owner>);

impl Visit<'_> for Mentions<'_> {
    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Field(field) if matches!(*field.base, Expr::Path(_)) => self.1.extend(self.0.owner(expr)),
            Expr::Path(_) => self.1.extend(self.0.owner(expr)),
            _ => visit::visit_expr(self, expr),
        }
    }
}
