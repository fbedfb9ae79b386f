//! The forward modes, in which a number carries its own derivatives.
//!
//! `dual` has fixed-width vector duals with plain products. `strong_zero` has the slower arithmetic that they fall
//! back on, `sparse` has duals with a list of partials, and `values` has no derivatives at all. `inner` finds
//! partials that have no lane of their own.

pub(super) mod dual;
mod inner;
pub(super) mod sparse;
pub(super) mod strong_zero;
pub(super) mod values;
