//! Nonlinear programs, and with the features `ipopt` and `pounce` their solution.

#![allow(clippy::needless_range_loop, reason = "numerical code is often written so")]

#[path = "../support/allocations.rs"]
mod allocations;
#[path = "../support/cuda.rs"]
mod cuda;
#[path = "../../examples/formats/mod.rs"]
mod formats;
#[path = "../support/oracle.rs"]
mod oracle;

#[cfg(any(feature = "ipopt", feature = "pounce"))]
mod failures;
#[cfg(any(feature = "ipopt", feature = "pounce"))]
mod grids;
#[cfg(any(feature = "ipopt", feature = "pounce"))]
mod optima;
mod programs;

use sparse_jacobian::Cpu;
use sparse_jacobian::interop::RealSignature;
use sparse_jacobian::nlp::NonlinearProgram;
use sparse_jacobian::prelude::*;

const INFINITY: f64 = f64::INFINITY;

type Outcome = Result<(), Box<dyn std::error::Error>>;

/// The program on each kind of plan.
fn on_each_route<'f, S: RealSignature<f64>>(
    f: impl Function<S> + Copy + 'f,
    start: &[f64],
) -> [NonlinearProgram<'f>; 2] {
    [NonlinearProgram::prepare(f, start), NonlinearProgram::compile(&Cpu::default(), f, start)]
        .map(Result::unwrap)
}

/// Runs each of these functions of an optimizer with each solver.
#[cfg(any(feature = "ipopt", feature = "pounce"))]
macro_rules! with_every_solver {
    ($($(#[$attribute:meta])* $name:ident),* $(,)?) => {$(
        mod $name {
            #[test]
            #[cfg(feature = "ipopt")]
            $(#[$attribute])*
            fn ipopt() -> crate::Outcome {
                super::$name(sparse_jacobian::nlp::Optimizer::ipopt()?)
            }

            #[test]
            #[cfg(feature = "pounce")]
            $(#[$attribute])*
            fn pounce() -> crate::Outcome {
                super::$name(sparse_jacobian::nlp::Optimizer::pounce())
            }
        }
    )*};
}

#[cfg(any(feature = "ipopt", feature = "pounce"))]
use with_every_solver;

/// Hock and Schittkowski's problem 71.
#[sparse_jacobian]
fn hs71(x: &[f64]) -> [f64; 3] {
    [x[0] * x[3] * (x[0] + x[1] + x[2]) + x[2], x.iter().product(), x.iter().map(|x| x * x).sum()]
}

/// The squared distance from `target`, on the line where the two unknowns add up to `total`.
#[sparse_jacobian(parameters(target, total))]
fn projection(x: &[f64], target: [f64; 2], total: f64) -> [f64; 2] {
    [(x[0] - target[0]).powi(2) + (x[1] - target[1]).powi(2), x[0] + x[1] - total]
}

/// Its minimum is at 1, and Newton's first step from 10 leaves its domain.
#[sparse_jacobian]
fn fallible(x: &[f64]) -> Result<f64, &'static str> {
    if x[0] <= 0.0 {
        return Err("not positive");
    }
    Ok(x[0] - x[0].ln())
}

fn foreign_sinh(x: f64) -> f64 {
    x.sinh()
}

/// It has no second derivative.
#[differentiable(slope(x) = foreign_sinh(x))]
fn foreign_cosh(x: f64) -> f64 {
    x.cosh()
}
