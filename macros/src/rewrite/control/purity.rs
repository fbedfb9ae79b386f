//! Effect analysis: which expressions have side effects, and so which ones a twin may evaluate again or speculatively.

use syn::{Expr, ExprMethodCall};

use crate::known;
use crate::resolve::{Origin, Variable, VariableId};
use crate::rewrite::Rewriter;
use crate::syntax::{
    contains, has_standard_arity, is_assignment, is_place, is_user_sum_or_product, macro_name,
};

/// The most indices in a place that the twin duplicates. Nested indices would otherwise double the output at each
/// level.
const MAX_REPEATED_INDICES: usize = 6;

/// Whether the syntax shows that `expr` neither panics nor loops.
pub fn is_speculatable(expr: &Expr) -> bool {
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

/// Whether this calls the standard library, and not a method of the user's with one of its names.
pub fn is_standard(call: &ExprMethodCall, unused: bool) -> bool {
    let name = &call.method;
    let lacks_closure = (known::ITEM_CLOSURES.has(name) || known::PAIR_CLOSURES.has(name))
        && (is_place(&call.receiver) || !has_standard_arity(call))
        && !matches!(call.args.last(), Some(Expr::Closure(_)));
    let has_extra_argument = match call.args.first() {
        None => known::WITH_ARGUMENTS.has(name),
        // The standard `extend` and `chain` take no float.
        Some(Expr::Lit(syn::ExprLit { lit: syn::Lit::Float(_), .. }))
            if name == "extend" || name == "chain" =>
        {
            true
        }
        Some(_) => known::WITHOUT_ARGUMENTS.has(name),
    };
    // No method of a number is called for its effect.
    let is_for_effect = unused && known::NUMERIC.has(name);
    known::STANDARD.has(name)
        && !(lacks_closure || has_extra_argument || is_for_effect || is_user_sum_or_product(call))
}

/// Whether the call changes its receiver, even one that is not declared mutable.
fn is_mutator(call: &ExprMethodCall) -> bool {
    known::MUTATORS.has(&call.method) || call.method == "take" && call.args.is_empty()
}

impl Rewriter<'_> {
    /// Whether `expr`, which is about to be rewritten, may have a side effect.
    pub fn has_effect(&self, expr: &Expr) -> bool {
        let variables = &self.analysis.variables;
        let lends = |argument: &Expr| !variables.borrowed_by(argument).is_empty();
        // A variable that has not been declared yet is one of `expr`'s own.
        let is_own = |place: &Expr| {
            variables.id_of(place).is_some_and(|id| {
                variables[id].origin == Origin::Let
                    && !variables[id].holds_mut_ref
                    && !self.declared_in.contains_key(&id)
            })
        };
        contains(expr, |part| match part {
            _ if let Some(name) = macro_name(part) => !known::PURE_MACROS.has(name),
            Expr::MethodCall(call) if known::COMPLEX_READERS.has(&call.method) => call.args.iter().any(lends),
            Expr::MethodCall(call) => {
                is_mutator(call) || known::STEPS.has(&call.method) || self.changed_by(call, false).is_some()
            }
            Expr::Call(call) => {
                variables.of(&call.func).is_some_and(Variable::can_change) || call.args.iter().any(lends)
            }
            Expr::Binary(binary) => is_assignment(&binary.op) && !is_own(&binary.left),
            Expr::Reference(reference) => reference.mutability.is_some(),
            Expr::Assign(assign) => !is_own(&assign.left),
            _ => false,
        })
    }

    /// Whether the borrow checker would reject a second round of `branch`.
    pub fn ends_a_loan(&self, branch: &Expr) -> bool {
        let is_outer = |id| self.declared_in.contains_key(&id);
        self.analysis.variables.ends_a_loan(branch, is_outer)
    }

    /// Whether `expr` is a place that the twin may evaluate twice.
    pub fn is_repeatable_place(&self, expr: &Expr) -> bool {
        let mut indices = 0;
        let has_many_indices = contains(expr, |part| {
            indices += usize::from(matches!(part, Expr::Index(_)));
            indices > MAX_REPEATED_INDICES
        });
        is_place(expr) && !has_many_indices && !self.has_effect(expr)
    }

    /// The variables that the call may change, or `None` if it has no effect. An empty list means that it may change
    /// anything.
    pub fn changed_by(&self, call: &ExprMethodCall, unused: bool) -> Option<Vec<VariableId>> {
        let (variables, is_standard) = (&self.analysis.variables, is_standard(call, unused));
        let own = variables.changed_through(&call.receiver);
        let borrowed: Vec<_> =
            call.args.iter().flat_map(|argument| variables.borrowed_by(argument)).collect();
        let can_change = own.iter().any(|&id| variables[id].can_change());
        let changes_receiver = if is_standard {
            let advances = can_change && matches!(&*call.receiver, Expr::Path(_) | Expr::Field(_));
            let is_temporary = own.is_empty() && !is_place(&call.receiver) && !unused;
            (is_mutator(call) && !is_temporary) || (known::ADVANCES.has(&call.method) && advances)
        } else {
            can_change || (unused && borrowed.is_empty())
        };
        match changes_receiver {
            true => Some([own, borrowed].concat()),
            false => (!is_standard && !borrowed.is_empty()).then_some(borrowed),
        }
    }
}
