//! Judges one function in every mode, by differences of the plain function.

use sparse_jacobian::coloring::Scheme;
use sparse_jacobian::prelude::*;
use sparse_jacobian::{Cpu, Device, Error, Options};

use crate::is_right;
use crate::oracle::{Dense, Real, assert_close, dense, differences, points};

/// Jacobians by each scheme and Hessians, from plans that are made at the first point.
#[track_caller]
pub fn is_right_when_prepared<S: Real<Real = f64>>(
    f: &impl Function<S>,
    plain: impl Fn(&[f64]) -> Vec<f64>,
    at: &Dense,
) {
    for scheme in [Scheme::Columns, Scheme::Rows, Scheme::Bicolor] {
        let mut plan = f.prepare_with(&at[0], Options::default().scheme(scheme)).unwrap();
        for x in at {
            plan.evaluate(f, x).unwrap();
            assert_close(&[plan.value()], &[plain(x)], 1e-13);
            assert_close(&dense(plan.jacobian()), &differences(&plain, x), 1e-7);
        }
    }
    let mut plan = f.prepare_lagrangian(&at[0], &vec![0.0; plain(&at[0]).len()], Options::default()).unwrap();
    for x in at {
        let (multipliers, expected) = lagrangian(f, x);
        plan.evaluate_lagrangian(f, x, &multipliers).unwrap();
        assert_close(&dense(plan.hessian()), &expected, 1e-6);
    }
}

/// Some multipliers, and their Hessian by differences of the gradient, which the other checks judge.
fn lagrangian<S: Real<Real = f64>>(f: &impl Function<S>, x: &[f64]) -> (Vec<f64>, Dense) {
    let multipliers = points(1, f.jacobian(x).unwrap().rows(), -1.0, 1.0).remove(0);
    let hessian = differences(&|x| f.vjp(x, &multipliers).unwrap(), x);
    (multipliers, hessian)
}

/// One compiled Jacobian and one compiled Hessian follow all points.
#[track_caller]
pub fn is_right_when_compiled<S: Real<Real = f64>>(
    device: &impl Device,
    f: &impl Function<S>,
    plain: impl Fn(&[f64]) -> Vec<f64>,
    at: &Dense,
) -> Result<(), Error> {
    let mut plan = f.compile(device, &at[0])?;
    let mut second =
        f.compile_lagrangian(device, &at[0], &vec![0.0; plain(&at[0]).len()], Options::default())?;
    for x in at {
        is_right(&mut plan, &plain, x)?;
        let (multipliers, expected) = lagrangian(f, x);
        second.evaluate_lagrangian(&x[..], &multipliers[..])?;
        assert_close(&dense(second.hessian().to_sprs()?.view()), &expected, 1e-6);
    }
    Ok(())
}

/// All of the above, on the CPU.
#[track_caller]
pub fn is_right_in_every_mode<S: Real<Real = f64>>(
    f: &impl Function<S>,
    plain: impl Fn(&[f64]) -> Vec<f64>,
    at: &Dense,
) {
    is_right_when_prepared(f, &plain, at);
    for cpu in [Cpu::default(), Cpu::default().interpreted()] {
        is_right_when_compiled(&cpu, f, &plain, at).unwrap();
    }
}
