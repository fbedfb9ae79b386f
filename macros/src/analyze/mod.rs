//! Works out which variables and expressions may hold differentiated values.
//!
//! The macro sees no types, so this only finds what is surely constant, which then stays plain Rust.
//! Results are keyed by the address of their syntax, which must not move until it is rewritten.

mod activity;
mod calls;

mod joins;

use std::collections::{HashMap, HashSet};

use syn::{Expr, Ident};

use crate::resolve::{Variable, Variables};
use crate::syntax::Function;

/// What a parameter holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Constant,
    /// A helper's argument, an output or scratch space.
    Active,
    /// What the Jacobian is taken with respect to.
    Input,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Activity {
    #[default]
    Constant,
    /// May depend on the input, and may have any mix of plain and twin types.
    Maybe,
    /// Carries a derivative for sure.
    Sure,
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
        if active { Self::Maybe } else { Self::Constant }
    }

    /// Forgets all but whether it is active.
    fn vague(&self) -> Self {
        Self::maybe(self.is_active())
    }

    /// The activity of arithmetic on both, and of a variable that has been found to be both.
    fn max(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Tuple(a), Self::Tuple(b)) if a.len() == b.len() => {
                Self::Tuple(a.iter().zip(b).map(|(a, b)| a.max(b)).collect())
            }
            (Self::Constant, one) | (one, Self::Constant) => one.clone(),
            (Self::Sure, _) | (_, Self::Sure) => Self::Sure,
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

    /// Whether this is a constant that must have one type with a differentiated value.
    pub fn is_joined(&self, expr: &Expr) -> bool {
        self.joined.contains(&std::ptr::from_ref(expr))
    }

    pub fn is_sure(&self, expr: &Expr) -> bool {
        self.of_expr.get(&std::ptr::from_ref(expr)) == Some(&Activity::Sure)
    }

    pub fn is_active_name(&self, name: &Ident) -> bool {
        self.variables.id(name).is_some_and(|id| self.of_variable[id].is_active())
    }

    /// Whether this variable holds a `Condition` in the twin: a boolean that a branch tests later.
    pub fn is_condition(&self, name: &Ident) -> bool {
        self.is_active_name(name) && self.variables.named(name).is_some_and(Variable::can_be_condition)
    }
}
