//! Finds what is surely not holomorphic. Whatever this misses, each evaluation checks.

use std::collections::HashSet;

use syn::visit::{self, Visit};
use syn::{Expr, Local, Member};

use crate::analyze::{Analysis, is_discrete_type};
use crate::errors::Errors;
use crate::known;
use crate::syntax::{bindings, is_comparison, macro_name};

pub fn check(body: &Expr, analysis: &Analysis, errors: &mut Errors) {
    let (variables, mut used) = (&analysis.variables, HashSet::new());
    Results { counts: &|_| true, each: &mut |expr| used.extend(variables.id_of(expr)) }.visit_expr(body);

    let counts = |local: &Local| {
        bindings(&local.pat).iter().any(|name| variables.id(&name.ident).is_some_and(|id| used.contains(&id)))
    };
    let mut each = |expr: &Expr| {
        let (number, name) = match expr {
            Expr::MethodCall(call) => (&call.receiver, &call.method),
            Expr::Field(syn::ExprField { base, member: Member::Named(name), .. }) => (base, name),
            _ => return,
        };
        if known::NOT_HOLOMORPHIC.has(name) && analysis.is_sure(number) {
            let remedy = "remove `holomorphic` to get the real Jacobian over real and imaginary parts";
            errors.at(name, format!("`{name}` of a differentiated value is not holomorphic; {remedy}"));
        }
    };
    Results { counts: &counts, each: &mut each }.visit_expr(body);
}

/// Hands `each` the expressions that may reach a result, and not those that only decide or are printed.
struct Results<'a> {
    /// Whether a `let` may reach one.
    counts: &'a dyn Fn(&Local) -> bool,
    each: &'a mut dyn FnMut(&Expr),
}

impl Visit<'_> for Results<'_> {
    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_local(&mut self, local: &Local) {
        if (self.counts)(local) {
            visit::visit_local(self, local);
        }
    }

    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Binary(binary) if is_comparison(&binary.op) => {}
            Expr::MethodCall(call) if known::FLAT.has(&call.method) || call.method == "contains" => {}
            Expr::Cast(cast) if is_discrete_type(&cast.ty) => {}
            Expr::Match(branch) => branch.arms.iter().for_each(|arm| self.visit_arm(arm)),
            _ if macro_name(expr)
                .is_some_and(|name| known::REPORTS.has(&name) || known::PANICS.has(&name)) => {}
            _ => {
                (self.each)(expr);
                visit::visit_expr(self, expr);
            }
        }
    }
}
