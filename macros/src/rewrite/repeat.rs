//! What the twin may run more often than the function does.

use syn::Expr;

use super::Rewriter;
use crate::analyze::Variable;
use crate::known;
use crate::syntax::{contains, is_assignment, is_place, macro_name};

const MAX_REPEATED_INDICES: usize = 6;

/// Whether `expr` is sure not to panic or run for long, as far as its syntax shows.
pub fn is_harmless(expr: &Expr) -> bool {
    !contains(expr, |part| match part {
        Expr::MethodCall(call) => !known::NUMERIC.has(&call.method) || call.method == "clamp",
        Expr::Cast(_)
        | Expr::Index(_)
        | Expr::Call(_)
        | Expr::Macro(_)
        | Expr::ForLoop(_)
        | Expr::While(_)
        | Expr::Loop(_)
        | Expr::Unsafe(_) => true,
        _ => false,
    })
}

impl Rewriter<'_> {
    /// Whether evaluating `expr` a second time may show.
    pub(super) fn has_effect(&self, expr: &Expr) -> bool {
        let variables = &self.analysis.variables;
        let lends = |argument: &Expr| !variables.borrowed_by(argument).is_empty();
        contains(expr, |part| match part {
            _ if let Some(name) = macro_name(part) => !known::PURE_MACROS.has(name),
            Expr::MethodCall(call) => {
                known::MUTATORS.has(&call.method)
                    || known::STEPS.has(&call.method)
                    || self.may_change_receiver(call)
                    || !known::STANDARD.has(&call.method) && call.args.iter().any(lends)
            }
            Expr::Call(call) => {
                variables.of(&call.func).is_some_and(Variable::can_change) || call.args.iter().any(lends)
            }
            Expr::Binary(binary) => is_assignment(&binary.op),
            Expr::Reference(reference) => reference.mutability.is_some(),
            Expr::Assign(_) => true,
            _ => false,
        })
    }

    /// Whether the borrow checker would reject a second round of `branch`.
    pub(super) fn ends_a_loan(&self, branch: &Expr) -> bool {
        let is_outer = |id| self.declared_in.contains_key(&id);
        self.analysis.variables.end_a_loan(branch, is_outer)
    }

    /// Whether `expr` is a place that the twin may write twice. One within another would double at each level.
    pub(super) fn is_repeatable_place(&self, expr: &Expr) -> bool {
        let mut indices = 0;
        let has_many_indices = contains(expr, |part| {
            indices += usize::from(matches!(part, Expr::Index(_)));
            indices > MAX_REPEATED_INDICES
        });
        is_place(expr) && !has_many_indices && !self.has_effect(expr)
    }

    fn may_change_receiver(&self, call: &syn::ExprMethodCall) -> bool {
        let variables = &self.analysis.variables;
        !known::STANDARD.has(&call.method)
            && variables.changed_through(&call.receiver).iter().any(|&id| variables[id].can_change())
    }
}
