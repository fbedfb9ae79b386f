//! Reports `conj`, `re`, `norm` and the like on active values in a `holomorphic` function, if they can reach its
//! result.
//!
//! The runtime checks each evaluation for whatever this misses.

use std::collections::HashSet;

use syn::visit::{self, Visit};
use syn::{Expr, Local, Member};

use crate::analyze::Analysis;
use crate::errors::Errors;
use crate::known;
use crate::resolve::{VariableId, Variables};
use crate::syntax::{bindings, is_comparison, is_discrete_type, macro_name};

pub fn check(body: &Expr, analysis: &Analysis, errors: &mut Errors) {
    let (variables, mut used) = (&analysis.variables, HashSet::new());
    loop {
        let mut found = HashSet::new();
        ResultVisitor { variables, used: &used, each: &mut |expr| found.extend(variables.id_of(expr)) }
            .visit_expr(body);
        if found.len() == used.len() {
            break;
        }
        used = found;
    }
    let mut each = |expr: &Expr| {
        let (number, name) = match expr {
            Expr::MethodCall(call) => (&call.receiver, &call.method),
            Expr::Field(syn::ExprField { base, member: Member::Named(name), .. }) => (base, name),
            _ => return,
        };
        if known::NOT_HOLOMORPHIC.has(name) && analysis.is_surely_active(number) {
            let remedy = "remove `holomorphic` to get the real Jacobian over real and imaginary parts";
            errors.at(name, format!("`{name}` of a differentiated value is not holomorphic; {remedy}"));
        }
    };
    ResultVisitor { variables, used: &used, each: &mut each }.visit_expr(body);
}

/// Calls `each` on the expressions that may reach a result. Skips those that are only compared or printed.
struct ResultVisitor<'a> {
    variables: &'a Variables,
    /// The variables that are known to reach a result.
    used: &'a HashSet<VariableId>,
    each: &'a mut dyn FnMut(&Expr),
}

impl Visit<'_> for ResultVisitor<'_> {
    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_local(&mut self, local: &Local) {
        let mut ids = bindings(&local.pat).into_iter().filter_map(|name| self.variables.id(&name.ident));
        if ids.any(|id| self.used.contains(&id)) {
            visit::visit_local(self, local);
        }
    }

    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Binary(binary) if is_comparison(&binary.op) => {}
            Expr::MethodCall(call)
                if known::PIECEWISE_CONSTANT.has(&call.method) || call.method == "contains" => {}
            Expr::Cast(cast) if is_discrete_type(&cast.ty) => {}
            Expr::Match(branch) => branch.arms.iter().for_each(|arm| self.visit_arm(arm)),
            _ if macro_name(expr)
                .is_some_and(|name| known::PRINTS_AND_ASSERTS.has(&name) || known::PANICS.has(&name)) => {}
            _ => {
                (self.each)(expr);
                visit::visit_expr(self, expr);
            }
        }
    }
}
