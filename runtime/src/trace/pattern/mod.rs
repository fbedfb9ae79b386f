//! Sparsity detection.
//!
//! A run in the mode `Record` builds the dependency `graph`. `density` refuses a pattern that is far too large, and
//! `reach` reads the Jacobian's pattern off the graph. A Hessian's pattern comes from `hessian`, which builds such a
//! graph from an operation tape.

mod density;
pub(super) mod graph;
pub(super) mod hessian;
mod reach;
