//! Control flow in a twin. With duals all of it compiles to the plain branch.
//!
//! A comparison becomes a `condition`, also through a helper that returns it (`answer`). A `fork` runs each arm and
//! merges the results by their `leaves`. `effect` and `changes` keep an untaken arm from changing anything outside it,
//! and `gate` lets the arms move variables. `iteration` marks the ends of loops for strict plans.

pub(super) mod answer;
pub(super) mod changes;
pub(super) mod condition;
pub(super) mod effect;
pub(super) mod fork;
pub(super) mod gate;
pub(super) mod iteration;
pub(super) mod leaves;
