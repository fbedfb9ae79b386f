//! The rewriting rules for control flow and side effects.
//!
//! A branch on active values becomes a fork, which may run arms speculatively. `branch.rs` builds the fork. Most other
//! files here keep a speculative arm from changing the result, or keep the fork's loop acceptable to the borrow
//! checker.

pub mod branch;
pub mod condition;
pub mod effects;
pub mod loops;
pub mod moves;
pub mod purity;
pub mod returned_vectors;
pub mod scrutinee;
pub mod unsafety;
