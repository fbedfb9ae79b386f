//! Exact sparse Jacobians of plain Rust functions.
//!
//! Put [`#[sparse_jacobian]`](macro@sparse_jacobian) on the function you have, and
//! [`#[differentiable]`](macro@differentiable) on the helpers and types that its unknowns pass through.
//!
//! ```
//! use sparse_jacobian::prelude::*;
//!
//! #[sparse_jacobian]
//! fn heat(u: &[f64], du: &mut [f64], k: f64) {
//!     for i in 1..u.len() - 1 {
//!         du[i] = k * (u[i - 1] - 2.0 * u[i] + u[i + 1]);
//!     }
//! }
//!
//! let u = vec![1.0; 100];
//! let f = heat::bind(0.1).outputs(u.len());
//! let mut plan = f.prepare(&u)?;
//! plan.evaluate(&f, &u)?;
//! assert_eq!((plan.jacobian().nnz(), plan.colors()), (294, 3));
//! # Ok::<(), sparse_jacobian::Error>(())
//! ```
//!
//! [`Function`] has what can be asked of a bound function, and [`Plan`] or [`Compiled`] what comes back.
//! [`Derivatives`] adds gradients and Hessians, and [`array`](mod@array) models that are written with whole arrays.
//! [`coloring`] works on any sparse matrix, with no attribute.

#[doc(hidden)]
#[path = "twin/mod.rs"]
pub mod __twin;
pub mod array;
pub mod coloring;
mod compile;
mod cpu;
#[cfg(feature = "cuda")]
mod cuda;
mod device;
mod error;
mod graph;
pub mod interop;
mod kernel;
mod limits;
mod memory;
mod number;
mod pattern;
mod plan;
mod reverse;
mod run;

use __twin as twin;
pub use compile::{Compiled, Point};
pub use cpu::Cpu;
#[cfg(feature = "cuda")]
pub use cuda::{Cuda, CudaBorrow, CudaKernel, cudarc};
pub use device::{Device, DeviceMatrix, DeviceSlice};
pub use error::Error;
pub use num_complex;
pub use number::Element;
pub use plan::{Bound, Function, NeedsOutputs, Options, Parameters, Plan, Ready, Signature};
pub use plan::{ByParameters, Derivatives, HessianPlan, HvpPlan, Linearization, Pullback};
pub use sparse_jacobian_macros::{differentiable, sparse_jacobian};
pub use sprs;
#[doc(inline)]
pub use twin::freeze;

/// The attributes, and the traits that give a bound function its methods.
pub mod prelude {
    #[cfg(feature = "faer")]
    pub use crate::interop::AsFaer;
    #[cfg(feature = "nalgebra")]
    pub use crate::interop::ToNalgebra;
    pub use crate::{Derivatives, Function, differentiable, sparse_jacobian};
}

/// The manual's Rust runs with the tests.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/functions.md")]
#[doc = include_str!("../../docs/language.md")]
#[doc = include_str!("../../docs/patterns.md")]
#[doc = include_str!("../../docs/compile.md")]
#[doc = include_str!("../../docs/conventions.md")]
#[doc = include_str!("../../docs/reverse.md")]
#[doc = include_str!("../../docs/arrays.md")]
#[doc = include_str!("../../docs/limits.md")]
mod manual {}

/// So does that of the pages which need features.
#[cfg(all(doctest, feature = "diffsol", feature = "nalgebra", feature = "ndarray"))]
#[doc = include_str!("../../docs/guide.md")]
#[doc = include_str!("../../docs/interop.md")]
mod interop_manual {}

#[cfg(all(doctest, feature = "cuda"))]
#[doc = include_str!("../../docs/gpu.md")]
mod cuda_manual {}
