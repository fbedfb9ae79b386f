//! Compiled plans of functions of slices.
//!
//! `pipeline.rs` drives the compiler, and `transforms.rs` says which transforms make each derivative. Every plan is a
//! [`Runner`](runner::Runner) with accessors for its own results.

mod hessian;
mod jacobian;
mod pipeline;
mod point;
mod products;
mod pullback;
mod recorded;
mod runner;
mod storage;
mod transforms;

pub use hessian::{CompiledHessian, CompiledHvp};
pub use jacobian::{Compiled, CompiledParameterJacobian};
pub use point::Point;
pub(crate) use point::Sources;
pub use products::{CompiledGradient, CompiledProduct, CompiledValue};
pub use pullback::CompiledPullback;
