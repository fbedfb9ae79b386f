//! `Active`, the number that stands for `f32` or `f64` in a twin.
//!
//! `real` defines it and applies the chain rule to a row of the operation table. `operators`, `methods` and `traits`
//! give it the interface of a float. Three files report to the mode: `decisions` reports comparisons to the modes that
//! tape, `strict` serves strict plans, and `shortcuts` refuses the branches in nalgebra that lose a derivative.

mod decisions;
mod methods;
pub(super) mod operators;
pub(super) mod real;
#[cfg(feature = "nalgebra")]
pub(super) mod shortcuts;
mod strict;
mod traits;
