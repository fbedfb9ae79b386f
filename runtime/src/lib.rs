//! Exact sparse Jacobians of plain Rust functions.

#[doc(hidden)]
#[path = "twin/mod.rs"]
pub mod __twin;
pub mod coloring;
mod error;
mod graph;
mod number;
mod pattern;
mod plan;

use __twin as twin;
pub use error::Error;
pub use plan::{Bound, Element, Function, NeedsOutputs, Options, Plan, Ready, Signature};
pub use sparse_jacobian_macros::{differentiable, sparse_jacobian};
pub use sprs;
#[doc(inline)]
pub use twin::freeze;

/// The attributes, and the trait that gives a bound function its methods.
pub mod prelude {
    pub use crate::{Function, differentiable, sparse_jacobian};
}
