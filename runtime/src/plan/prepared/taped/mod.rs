//! The plans that sweep a linear tape.
//!
//! `recorder` runs the twin and leaves the tape. `linearization` (`J v`, `wᵀ J`) and `hvp` (`H v`) sweep it for one
//! product at a time. `compression` reads a sparse matrix from products with color seeds, for `bicolored` (Jacobians),
//! `hessian` and `pullback`. `strict` is the extra run of a strict plan.

pub(crate) mod bicolored;
mod compression;
pub(crate) mod hessian;
pub(crate) mod hvp;
pub(crate) mod linearization;
pub(crate) mod pullback;
pub(super) mod recorder;
pub(super) mod strict;
