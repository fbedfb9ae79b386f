//! Finds the variables that a fork's arms may move. Only rustc can tell whether they do.

use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use quote::quote;
use syn::visit::{self, Visit};
use syn::{Expr, Ident};

use super::{Frame, Rewriter};
use crate::analyze::Origin;
use crate::known;
use crate::syntax::{called_macro, contains, is_assignment, is_comparison, last_name, root, visit_rounds};

impl Rewriter<'_> {
    /// A name and a probe for each gate that the fork `branch` needs.
    pub(super) fn gates(&mut self, branch: &Expr) -> (Vec<Ident>, Vec<TokenStream>) {
        // What outlives a loop cannot be moved in it, unless the arm then leaves or replaces it.
        let is_loop = |frame: &Frame| matches!(frame, Frame::Label { is_loop: true, .. });
        let leaves = contains(branch, |part| matches!(part, Expr::Return(_) | Expr::Break(_)));
        let kept_below =
            self.frames.iter().rposition(is_loop).filter(|_| !leaves).map_or(0, |index| index + 1);
        let mut moves = Moves { rewriter: self, kept_below, captures: false, probes: BTreeMap::new() };
        visit_rounds(&mut moves, branch);
        let probes: Vec<_> = moves.probes.into_values().collect();
        (probes.iter().map(|_| self.fresh("gate")).collect(), probes)
    }
}

struct Moves<'a, 'b> {
    rewriter: &'a Rewriter<'b>,
    /// Immutable variables declared under fewer frames than this are not moved.
    kept_below: usize,
    /// Whether this is within a `move` closure, which takes all that it names.
    captures: bool,
    probes: BTreeMap<String, TokenStream>,
}

fn is_field_path(expr: &Expr) -> bool {
    match expr {
        Expr::Field(field) => is_field_path(&field.base),
        other => matches!(other, Expr::Path(_)),
    }
}

impl Moves<'_, '_> {
    /// `expr` is used by value. With `reborrows`, a `&mut` survives that.
    fn by_value(&mut self, expr: &Expr, reborrows: bool) {
        if !is_field_path(expr) {
            return self.parts(expr);
        }
        let (variables, whole) = (&self.rewriter.analysis.variables, root(expr));
        let Some(id) = variables.id_of(whole) else { return };
        let Some(&depth) = self.rewriter.declared_in.get(&id) else { return };
        let variable = &variables[id];
        let is_unset = variable.origin == Origin::Deferred && !self.rewriter.initialized.contains(&id);
        if is_unset || (depth < self.kept_below && !variable.mutable) {
            return;
        }
        let is_field = matches!(expr, Expr::Field(_));
        let reborrowed = (reborrows || is_field).then(|| quote!(.reborrowed()));
        let field = is_field.then(|| quote!(.or(__sj::Gate::of(&#expr).copied().reborrowed())));
        let probe = quote!(__sj::Gate::of(&#whole).copied() #reborrowed #field .moved());
        self.probes.insert(probe.to_string(), probe);
    }

    /// `expr` is only borrowed.
    fn borrowed(&mut self, expr: &Expr) {
        match expr {
            _ if self.captures => self.by_value(expr, false),
            Expr::Path(_) => {}
            Expr::Field(field) => self.borrowed(&field.base),
            _ => self.parts(expr),
        }
    }

    fn parts(&mut self, expr: &Expr) {
        match expr {
            Expr::Reference(syn::ExprReference { expr, .. })
            | Expr::Unary(syn::ExprUnary { op: syn::UnOp::Deref(_), expr, .. }) => self.borrowed(expr),
            Expr::Field(field) => self.parts(&field.base),
            Expr::Index(syn::ExprIndex { expr: place, index: value, .. })
            | Expr::Assign(syn::ExprAssign { left: place, right: value, .. }) => {
                self.borrowed(place);
                self.visit_expr(value);
            }
            Expr::Binary(binary) if is_assignment(&binary.op) || is_comparison(&binary.op) => {
                self.borrowed(&binary.left);
                if is_comparison(&binary.op) {
                    self.borrowed(&binary.right)
                } else {
                    self.visit_expr(&binary.right)
                }
            }
            Expr::MethodCall(call) => {
                if known::BORROWING.has(&call.method) {
                    self.borrowed(&call.receiver)
                } else {
                    self.by_value(&call.receiver, true)
                }
                call.args.iter().for_each(|argument| self.by_value(argument, call.method != "zip"));
            }
            Expr::Call(call) if called_macro(call).is_some_and(|mac| last_name(&mac.path) != "vec") => {
                call.args.iter().for_each(|argument| self.borrowed(argument));
            }
            Expr::Call(call) => {
                self.borrowed(&call.func);
                call.args.iter().for_each(|argument| self.by_value(argument, true));
            }
            Expr::Closure(closure) => {
                let outer = self.captures;
                self.captures |= closure.capture.is_some();
                self.visit_expr(&closure.body);
                self.captures = outer;
            }
            _ => visit::visit_expr(self, expr),
        }
    }
}

impl Visit<'_> for Moves<'_, '_> {
    fn visit_expr(&mut self, expr: &Expr) {
        if !self.rewriter.shared_results.contains(&std::ptr::from_ref(expr)) {
            self.by_value(expr, false);
        }
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}
