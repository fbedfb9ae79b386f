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
//! [`Table`] and [`implicit`] give a model curves and inner solves that kernels can follow.
//! [`nlp`] solves problems with constraints. [`coloring`] works on any sparse matrix, with no attribute.

#[doc(hidden)]
#[path = "generated.rs"]
pub mod __twin;
mod active;
pub mod array;
mod autodiff;
mod backend;
mod base;
mod calls;
pub mod interop;
mod ir;
mod lower;
pub mod nlp;
mod numerics;
mod ops;
mod plan;
mod sparse;
mod support;
mod trace;

pub use active::Element;
#[cfg(feature = "cuda")]
pub use backend::cuda::{Cuda, CudaBorrow, CudaKernel, cudarc};
pub use backend::{Cpu, Device, DeviceMatrix, DeviceSlice};
pub use base::Error;
pub use num_complex;
pub use numerics::{Table, Table2d, Table2dF32, TableF32, implicit};
pub use plan::{Bound, Compiled, Function, NeedsOutputs, Options, Parameters, Plan, Point, Ready, Signature};
pub use plan::{ByParameters, Derivatives, HessianPlan, HvpPlan, Linearization, Pullback};
pub use plan::{CompiledGradient, CompiledHessian, CompiledHvp, CompiledParameterJacobian};
pub use plan::{CompiledProduct, CompiledPullback, CompiledValue};
pub use plan::{Evaluator, ParameterSet, Prepared, Route, Statistics};
#[doc(inline)]
pub use sparse::coloring;
pub use sparse_jacobian_macros::{differentiable, sparse_jacobian};
pub use sprs;
#[doc(inline)]
pub use support::freeze;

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
#[doc = include_str!("../../docs/mark-a-crate.md")]
#[doc = include_str!("../../docs/go-faster.md")]
#[doc = include_str!("../../docs/tables-and-solves.md")]
#[doc = include_str!("../../docs/reference/functions.md")]
#[doc = include_str!("../../docs/reference/language.md")]
#[doc = include_str!("../../docs/reference/traits.md")]
#[doc = include_str!("../../docs/reference/patterns.md")]
#[doc = include_str!("../../docs/reference/conventions.md")]
#[doc = include_str!("../../docs/reference/derivatives.md")]
#[doc = include_str!("../../docs/reference/compile.md")]
#[doc = include_str!("../../docs/reference/calls.md")]
#[doc = include_str!("../../docs/reference/tables.md")]
#[doc = include_str!("../../docs/reference/arrays.md")]
#[doc = include_str!("../../docs/reference/cargo-differentiable.md")]
#[doc = include_str!("../../docs/reference/coloring.md")]
#[doc = include_str!("../../docs/reference/limits.md")]
#[doc = include_str!("../../docs/reference/comparison.md")]
mod manual {}

/// So does that of the pages which need features.
#[cfg(all(doctest, feature = "diffsol", feature = "nalgebra", feature = "ndarray"))]
#[doc = include_str!("../../docs/solve.md")]
#[doc = include_str!("../../docs/integrate.md")]
#[doc = include_str!("../../docs/fit.md")]
#[doc = include_str!("../../docs/reference/interop.md")]
#[doc = include_str!("../../docs/reference/solvers.md")]
mod interop_manual {}

#[cfg(all(doctest, feature = "ipopt"))]
#[doc = include_str!("../../docs/optimize.md")]
#[doc = include_str!("../../docs/reference/nlp.md")]
mod nlp_manual {}

#[cfg(all(doctest, feature = "cuda"))]
#[doc = include_str!("../../docs/reference/gpu.md")]
mod cuda_manual {}
