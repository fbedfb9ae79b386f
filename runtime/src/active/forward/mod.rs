//! The forward modes, in which a number carries its own derivatives.
//!
//! `dual` has fixed-width vector duals with plain products. `strong_zero` has the slower arithmetic that they fall
//! back on, `sparse` has duals with a list of partials, and `values` has no derivatives at all.

pub(super) mod dual;
pub(super) mod sparse;
pub(super) mod strong_zero;
pub(super) mod values;
