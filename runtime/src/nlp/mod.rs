//! Nonlinear programs: minimize `f(x)` while `x` and the constraints `g(x)` stay within bounds.
//!
//! A [`NonlinearProgram`] gives what an interior-point solver asks for. With the feature `ipopt` or `pounce`,
//! an `Optimizer` solves it.

mod plans;
mod program;
#[cfg(any(feature = "ipopt", feature = "pounce"))]
mod solve;

pub use crate::plan::{Constrained, Stacked, constrained};
pub use program::{LagrangeMultipliers, NonlinearProgram};
#[cfg(any(feature = "ipopt", feature = "pounce"))]
pub use solve::{Iterate, OptimizeError, Optimizer, OptionValue, Report, Status};
