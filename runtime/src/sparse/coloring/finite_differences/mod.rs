//! Finite differences along colors.
//!
//! `differences` estimates a Jacobian. `check` tests a given one against such estimates, and reports a `comparison`.

pub(super) mod check;
pub(super) mod comparison;
pub(super) mod differences;
