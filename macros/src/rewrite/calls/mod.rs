//! The rewriting rules for calls. Each sends a call with active operands to the callee's twin, and converts the
//! arguments.
//!
//! `function.rs` and `method.rs` have the two main rules. The other files serve them for particular kinds of callee.

pub mod bind;
pub mod dispatchers;
pub mod function;
pub mod libm;
pub mod matrices;
pub mod method;
pub mod remote;
pub mod views;
