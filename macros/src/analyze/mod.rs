//! Pass 3, activity analysis: finds the variables and expressions that may depend on the differentiated input.
//!
//! With the input `x`, in `let k = 2.0 * p; let y = k * x[0];` the variable `k` is constant and `y` is active.
//!
//! The macro sees no types, so the analysis proves only constancy, and constant code stays plain Rust. Results are
//! keyed by the addresses of syntax nodes, which must not move until they are rewritten.

mod activity;
mod calls;

mod joins;

use std::collections::{HashMap, HashSet};

use syn::{Expr, Ident};

use crate::resolve::{Variable, Variables};
use crate::syntax::Function;

/// The activity that a parameter starts with.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Constant,
    /// A helper's argument, an output or scratch space.
    Active,
    /// What the Jacobian is taken with respect to.
    Input,
}

/// The lattice of the analysis.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Activity {
    #[default]
    Constant,
    /// May depend on the input, and may have any mix of plain and twin types.
    MaybeActive,
    /// Surely carries a derivative.
    Active,
    /// A tuple, or a collection or iterator of tuples.
    Tuple(Vec<Activity>),
}

impl Activity {
    pub fn is_active(&self) -> bool {
        match self {
            Self::Tuple(items) => items.iter().any(Self::is_active),
            other => *other != Self::Constant,
        }
    }

    fn maybe(active: bool) -> Self {
        if active { Self::MaybeActive } else { Self::Constant }
    }

    /// `Constant` or `MaybeActive`: drops certainty and the structure of tuples.
    fn coarsened(&self) -> Self {
        Self::maybe(self.is_active())
    }

    /// The least upper bound.
    fn join(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Tuple(a), Self::Tuple(b)) if a.len() == b.len() => {
                Self::Tuple(a.iter().zip(b).map(|(a, b)| a.join(b)).collect())
            }
            (Self::Constant, one) | (one, Self::Constant) => one.clone(),
            (Self::Active, _) | (_, Self::Active) => Self::Active,
            _ => Self::maybe(self.is_active() || other.is_active()),
        }
    }
}

pub struct Analysis {
    pub variables: Variables,
    of_variable: Vec<Activity>,
    of_expr: HashMap<*const Expr, Activity>,
    joined: HashSet<*const Expr>,
}

pub fn analyze(function: &Function, variables: Variables, roles: &[Role]) -> Analysis {
    let analysis = activity::solve(function, roles, variables);
    Analysis { joined: joins::joined(&function.body, &analysis), ..analysis }
}

impl Analysis {
    pub fn is_active(&self, expr: &Expr) -> bool {
        self.of_expr.get(&std::ptr::from_ref(expr)).is_some_and(Activity::is_active)
    }

    /// Whether `expr` is a constant that must have the same type as an active value. See `joins.rs`.
    pub fn is_joined(&self, expr: &Expr) -> bool {
        self.joined.contains(&std::ptr::from_ref(expr))
    }

    pub fn is_surely_active(&self, expr: &Expr) -> bool {
        self.of_expr.get(&std::ptr::from_ref(expr)) == Some(&Activity::Active)
    }

    pub fn is_active_name(&self, name: &Ident) -> bool {
        self.variables.id(name).is_some_and(|id| self.of_variable[id].is_active())
    }

    /// Whether the twin stores this variable as a `Condition`: an active `bool` that a later branch tests.
    pub fn is_condition(&self, name: &Ident) -> bool {
        self.is_active_name(name) && self.variables.named(name).is_some_and(Variable::can_be_condition)
    }
}
