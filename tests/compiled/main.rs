//! Compiled plans. Every suite that judges a prepared plan judges a compiled one too; the rest is here.

#![allow(clippy::needless_range_loop, reason = "numerical code is often written so")]

#[path = "../support/allocations.rs"]
mod allocations;
#[path = "../support/cuda.rs"]
mod cuda;
#[path = "../support/oracle.rs"]
mod oracle;
#[path = "../support/random.rs"]
mod random;

mod calls;
mod chains;
mod decisions;
mod derivatives;
mod engines;
mod evaluators;
mod every_mode;
mod fusion;
mod grouping;
mod growth;
mod named;
mod networks;
mod numbers;
mod options;
mod parameters;
mod roots;
mod slopes;
mod staleness;
mod structure;
mod tables;

use sparse_jacobian::{Compiled, Device, Error};

/// Runs each of these functions of a device on the CPU and on CUDA.
macro_rules! on_every_device {
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            #[test]
            fn cpu() -> Result<(), sparse_jacobian::Error> {
                super::$name(&sparse_jacobian::Cpu::default())
            }

            crate::cuda::cuda_test!(cuda, super::$name);
        }
    )*};
}

pub(crate) use on_every_device;

/// Evaluates at `x`, and compares with the plain function and its differences.
#[track_caller]
fn is_right<S: oracle::Real, D: Device>(
    plan: &mut Compiled<S, D>,
    plain: impl Fn(&[f64]) -> Vec<f64>,
    x: &[f64],
) -> Result<(), Error> {
    is_right_over(oracle::STEP, plan, plain, x)
}

/// The same with another step.
#[track_caller]
fn is_right_over<S: oracle::Real, D: Device>(
    step: f64,
    plan: &mut Compiled<S, D>,
    plain: impl Fn(&[f64]) -> Vec<f64>,
    x: &[f64],
) -> Result<(), Error> {
    plan.evaluate(x)?;
    oracle::assert_close(&[plan.value().to_vec()?], &[plain(x)], 1e-12);
    oracle::assert_close(
        &oracle::dense(plan.jacobian().to_sprs()?.view()),
        &oracle::differences_over(step, &plain, x),
        1e-6,
    );
    Ok(())
}
