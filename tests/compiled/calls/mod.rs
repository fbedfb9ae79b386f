//! Helpers that decide on values become calls, so one plan holds at distant points.

mod constants;
mod failures;
mod parameters;
mod refusals;
mod shapes;

use sparse_jacobian::prelude::*;
use sparse_jacobian::{Compiled, Cpu, Error, Signature};

use crate::every_mode::is_right_when_compiled;
use crate::oracle::{Dense, Real, assert_close, differences, points};

/// The names of the helpers that a plan's summary lists as calls.
fn calls<S: Signature>(plan: &Compiled<S, Cpu>) -> Vec<String> {
    let name = |line: &str| Some(line.strip_prefix("call ")?.split('`').nth(1)?.to_owned());
    plan.to_string().lines().filter_map(name).collect()
}

/// Plans from the first point record no decision, and have the right first and second derivatives at all points.
#[track_caller]
fn is_followed<S: Real<Real = f64>>(
    f: &impl Function<S>,
    plain: impl Fn(&[f64]) -> Vec<f64>,
    points: &Dense,
) -> Result<Compiled<S, Cpu>, Error> {
    let plan = f.compile(&Cpu::default(), &points[0])?;
    assert!(plan.value_dependent_lines().is_empty(), "{plan}");
    for cpu in [Cpu::default(), Cpu::default().interpreted()] {
        is_right_when_compiled(&cpu, f, &plain, points)?;
    }
    Ok(plan)
}

/// Newton's method for `z + z³ = a`, whose count of rounds depends on `a`.
#[differentiable]
fn root(a: f64) -> f64 {
    let mut z = 0.0;
    for _ in 0..100 {
        let step = (z + z * z * z - a) / (1.0 + 3.0 * z * z);
        z -= step;
        if step.abs() < 1e-15 {
            break;
        }
    }
    z
}

#[differentiable]
fn smooth(a: f64) -> f64 {
    if a > 0.0 { root(a) * a.exp() } else { a.sin() }
}

#[sparse_jacobian]
fn chain(x: &[f64]) -> Vec<f64> {
    x.windows(2).map(|pair| root(pair[0] * root(pair[1])) + smooth(pair[0]) - root(pair[0])).collect()
}

#[test]
fn only_the_innermost_helper_that_decides_becomes_a_call() -> Result<(), Error> {
    let plan = is_followed(&chain::bind(), chain, &points(3, 41, -3.0, 3.0))?;
    assert_eq!((calls(&plan), plan.jacobian().to_sprs()?.nnz()), (vec!["root".to_owned()], 80));
    assert!(plan.to_string().contains(&format!("`root` at {}", file!())), "{plan}");
    Ok(())
}

#[test]
fn every_product_passes_through_a_call() -> Result<(), Error> {
    let ([start, x, v], cpu, f) =
        (<[_; 3]>::try_from(points(3, 9, -3.0, 3.0)).unwrap(), Cpu::default(), chain::bind());
    let (rows, w) = (differences(&chain, &x), &v[1..]);
    let mut values = f.compile_value(&cpu, &start)?;
    values.evaluate(&x)?;
    assert_close(&[values.value().to_vec()?], &[chain(&x)], 1e-14);
    assert!(!values.source().contains("/d"), "a value needs no partial");

    let mut forward = f.compile_jvp(&cpu, &start, &v)?;
    forward.evaluate(&x, &v)?;
    let expected: Vec<f64> = rows.iter().map(|row| row.iter().zip(&v).map(|(a, b)| a * b).sum()).collect();
    assert_close(&[forward.product().to_vec()?], &[expected], 1e-7);
    assert!(forward.source().contains("/d0") && !forward.source().contains("/d0/d"), "nor this a second one");

    let mut reverse = f.compile_vjp(&cpu, &start, w)?;
    reverse.evaluate(&x, w)?;
    let expected: Vec<f64> = (0..9).map(|k| rows.iter().zip(w).map(|(row, w)| row[k] * w).sum()).collect();
    assert_close(&[reverse.product().to_vec()?], &[expected], 1e-7);
    Ok(())
}

#[test]
fn threads_share_the_rows_and_give_the_same_bits() -> Result<(), Error> {
    let x = points(2, 3000, -3.0, 3.0);
    let mut plans = [1, 2].map(|threads| chain::bind().compile(&Cpu::with_threads(threads), &x[0]).unwrap());
    plans.iter_mut().try_for_each(|plan| plan.evaluate(&x[1]))?;
    assert_close(&[plans[0].value().as_slice()], &[chain(&x[1])], 1e-14);
    assert_eq!(plans[0].jacobian().to_sprs()?, plans[1].jacobian().to_sprs()?);
    assert_eq!(crate::allocations::allocations(|| plans[0].evaluate(&x[0]).unwrap()), 0);
    Ok(())
}

#[differentiable]
fn wrapped(mut angle: f64, weight: f64) -> f64 {
    while angle > 1.0 {
        angle -= 1.0;
    }
    angle * angle + (weight * angle).sqrt() * weight
}

#[sparse_jacobian(parameters(weight))]
fn weighed(x: &[f64], weight: f64) -> f64 {
    wrapped(x[0], weight)
}

#[test]
fn a_zero_factor_wins_inside_a_call() -> Result<(), Error> {
    let mut plan = weighed::bind(2.0).compile(&Cpu::default(), &[0.5])?;
    plan.set_parameters(0.0)?;
    plan.evaluate(&[3.25])?;
    assert_eq!(plan.jacobian().values().as_slice(), [0.5]);
    Ok(())
}

#[test]
fn a_parameter_is_an_operand_with_a_derivative() -> Result<(), Error> {
    let mut plan =
        weighed::bind(2.0).compile_parameter_jacobian(&Cpu::default(), &[0.5], Default::default())?;
    plan.set_parameters(4.0)?;
    plan.evaluate(&[3.25])?;
    assert_close(&[plan.jacobian().values().as_slice()], &[[1.5]], 1e-14);
    Ok(())
}

#[differentiable]
fn halved(x: f32) -> f32 {
    let mut wide = f64::from(x);
    while wide > 1.0 {
        wide /= 2.0;
    }
    (wide * wide) as f32
}

#[sparse_jacobian]
fn single(x: &[f32]) -> Vec<f32> {
    x.iter().map(|&x| 3.0 * halved(x)).collect()
}

#[test]
fn a_call_in_single_precision_may_compute_in_double() -> Result<(), Error> {
    let mut plan = single::bind().compile(&Cpu::default(), &[0.5; 40])?;
    plan.evaluate(&[3.0; 40])?;
    assert_eq!(
        (plan.value().as_slice(), plan.jacobian().values().as_slice()),
        (&[1.6875; 40][..], &[1.125; 40][..])
    );
    Ok(())
}

fn foreign_root(x: f64) -> f64 {
    x.sqrt()
}

#[differentiable(slope(x) = 0.5 * scale / foreign_root(x))]
fn stated(x: f64, scale: f64) -> f64 {
    scale * foreign_root(x)
}

#[sparse_jacobian]
fn foreign(x: &[f64]) -> Vec<f64> {
    vec![stated(x[0], 2.0), x[0] * stated(x[1], 3.0)]
}

#[test]
fn foreign_code_with_stated_slopes_becomes_a_call() -> Result<(), Error> {
    let mut plan = foreign::bind().compile(&Cpu::default(), &[1.0, 1.0])?;
    crate::is_right(&mut plan, foreign, &[4.0, 9.0])?;
    plan.evaluate(&[0.0, 4.0])?;
    assert_eq!(plan.jacobian().values().as_slice(), [f64::INFINITY, 6.0, 0.0]);
    let second =
        foreign::bind().compile_lagrangian(&Cpu::default(), &[1.0; 2], &[1.0; 2], Default::default());
    assert!(matches!(second, Err(Error::NoSecondDerivative { .. })));
    Ok(())
}
