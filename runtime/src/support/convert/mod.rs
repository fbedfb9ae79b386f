//! Conversions between plain and twin values. To *lift* is to turn floats into active constants, and to *lower* is the
//! reverse.
//!
//! `lift` defines both for the standard types, `field` for the user's fields, and `foreign` for other crates'
//! matrices. `value` converts an expression by its own type, and `argument` by the type of the parameter that takes
//! it. `held` keeps a converted copy alive while a reference to it is in use.

pub(super) mod argument;
pub(super) mod field;
pub(super) mod foreign;
pub(super) mod held;
pub(super) mod lift;
pub(super) mod value;
