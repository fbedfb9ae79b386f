//! A call fails or panics where the function does, and nowhere else.

use std::panic::{AssertUnwindSafe, catch_unwind};

use sparse_jacobian::prelude::*;
use sparse_jacobian::{Cpu, Error};

use crate::is_right;
use crate::oracle::points;

/// It never ends for a number that is not positive.
#[differentiable]
fn mantissa(mut x: f64) -> f64 {
    while x < 1.0 {
        x *= 2.0;
    }
    if x > 100.0 {
        panic!("{x} is too large");
    }
    x * x
}

#[sparse_jacobian]
fn guarded(x: &[f64]) -> Vec<f64> {
    x.iter().map(|&x| if x > 0.0 && x < 50.0 { mantissa(x) } else { x }).collect()
}

#[test]
fn a_call_in_an_arm_that_is_not_taken_does_not_run() -> Result<(), Error> {
    let mut plan = guarded::bind().compile(&Cpu::default(), &[0.3; 40])?;
    points(3, 40, -200.0, 200.0).iter().try_for_each(|x| is_right(&mut plan, guarded, x))
}

#[sparse_jacobian]
fn asserted(x: &[f64]) -> Vec<f64> {
    let mut y = Vec::new();
    for &x in x {
        assert!(x > 0.0);
        y.push(mantissa(x));
    }
    y
}

#[test]
fn a_panic_reaches_the_caller_and_the_plan_lives_on() -> Result<(), Error> {
    let mut x = vec![0.3; 6000];
    for cpu in [Cpu::with_threads(1), Cpu::with_threads(2), Cpu::default().interpreted()] {
        let mut plan = asserted::bind().compile(&cpu, &vec![0.7; 6000])?;
        x[5000] = 128.0;
        let payload = catch_unwind(AssertUnwindSafe(|| plan.evaluate(&x))).unwrap_err();
        assert_eq!(payload.downcast_ref::<String>().unwrap(), "128 is too large");
        assert!(plan.value().as_slice().iter().all(|y| y.is_nan()));
        // The helper would never end here.
        x[5000] = -1.0;
        assert!(plan.evaluate(&x).unwrap_err().to_string().contains("an assertion"));
        x[5000] = 0.1;
        plan.evaluate(&x)?;
        assert_eq!(plan.value().as_slice(), asserted(&x));
    }
    Ok(())
}

#[derive(Debug)]
struct OutOfRange(#[expect(dead_code, reason = "it is printed")] usize);

const LINE: u32 = line!();
#[differentiable]
fn looked_up(t: f64) -> Result<f64, OutOfRange> {
    let k = t as usize;
    Ok([2.0, 3.0].get(k).ok_or(OutOfRange(k))? * t)
}

#[sparse_jacobian]
fn propagates(x: &[f64]) -> Result<f64, OutOfRange> {
    looked_up(x[1])?;
    Ok(looked_up(x[0])?.sin())
}

#[test]
fn an_error_that_the_function_hands_on_is_that_of_a_prepared_plan() -> Result<(), Error> {
    let f = propagates::bind();
    let (mut plan, mut prepared) = (f.compile(&Cpu::default(), &[0.5, 0.5])?, f.prepare(&[0.5, 0.5])?);
    for x in [[7.5, 0.5], [0.5, 3.5]] {
        assert_eq!(plan.evaluate(&x).unwrap_err(), prepared.evaluate(&f, &x).unwrap_err());
        assert!(plan.value().as_slice()[0].is_nan());
        is_right(&mut plan, |x| vec![propagates(x).unwrap()], &[1.5, 1.2])?;
    }
    Ok(())
}

#[differentiable]
fn or_square(t: f64) -> f64 {
    looked_up(t).unwrap_or(t * t)
}

#[sparse_jacobian]
fn recovers(x: &[f64]) -> [f64; 2] {
    [or_square(x[0]), looked_up(x[1]).unwrap_or(x[1])]
}

#[test]
fn another_variant_is_followed_in_a_helper_and_refused_outside() -> Result<(), Error> {
    for start in [[0.5, 0.5], [4.5, 0.5]] {
        let mut plan = recovers::bind().compile(&Cpu::default(), &start)?;
        let Err(Error::NotCompilable { location, reason, .. }) = plan.evaluate(&[0.5, 4.5]) else { panic!() };
        assert!(location.line() == LINE + 2 && reason.contains("another variant"), "{location}: {reason}");
        [[5.5, 1.5], [1.5, 0.5]].iter().try_for_each(|x| is_right(&mut plan, |x| recovers(x).into(), x))?;
    }
    Ok(())
}

fn no_twin(x: f64) -> f64 {
    x * x
}

#[differentiable]
fn drops_far_out(t: f64) -> f64 {
    let own = [t, 1.0][usize::from(t < 2.0)];
    no_twin(own) + t
}

#[sparse_jacobian]
fn drops(x: &[f64]) -> f64 {
    drops_far_out(x[0])
}

#[test]
fn a_dropped_derivative_inside_a_call_is_an_error() -> Result<(), Error> {
    let mut plan = drops::bind().compile(&Cpu::default(), &[0.5])?;
    assert!(matches!(plan.evaluate(&[3.0]), Err(Error::DerivativeDropped { callee: "no_twin", .. })));
    is_right(&mut plan, |x| vec![drops(x)], &[1.5])
}
