//! A decision on values is followed, or is refused by its line. It is never stale.

use sparse_jacobian::prelude::*;
use sparse_jacobian::{Cpu, Device, Error};

use crate::oracle::points;
use crate::{is_right, on_every_device};

on_every_device!(branches_become_selects, a_flipped_decision_is_refused_and_the_plan_lives_on);

#[differentiable]
fn is_wet(depth: f64, floor: f64) -> bool {
    depth > floor && depth.is_finite()
}

#[sparse_jacobian]
#[allow(clippy::needless_late_init, reason = "it is under test")]
fn branches(x: &[f64]) -> Vec<f64> {
    let (a, b, c) = (x[0], x[1], x[2]);
    let is_uphill = a > b;
    let late;
    if !is_uphill || c < 0.0 {
        late = a * c
    } else {
        late = b
    }
    let (mut p, mut q, mut sum) = (a, b, 1.0);
    if p < q {
        std::mem::swap(&mut p, &mut q);
    }
    for &v in x {
        if v < -0.5 {
            continue;
        }
        if v > 0.0 { sum += v * v } else { sum -= v.sin() }
    }
    let ordered = match a.partial_cmp(&c).unwrap() {
        std::cmp::Ordering::Less => a.exp(),
        std::cmp::Ordering::Equal => 0.0,
        std::cmp::Ordering::Greater => c * b,
    };
    let (wet, inside) =
        (if is_wet(a, 0.1) { a.sqrt() } else { b }, if (-0.3..0.4).contains(&b) { b * c } else { 2.0 });
    vec![late, p - 2.0 * q, sum, ordered, wet, inside, if c.is_sign_negative() { -c } else { c.powi(3) }]
}

fn branches_become_selects(device: &impl Device) -> Result<(), Error> {
    let points = points(24, 3, -1.0, 1.0);
    for start in &points[..3] {
        let mut plan = branches::bind().compile(device, start)?;
        points.iter().try_for_each(|x| is_right(&mut plan, branches, x))?;
    }
    Ok(())
}

#[sparse_jacobian]
#[allow(clippy::needless_late_init, reason = "it is under test")]
fn late_reference(x: &[f64], is_first: bool) -> Vec<f64> {
    let mut y = x.to_vec();
    if x[0] > 0.0 {
        let chosen;
        if is_first {
            chosen = &mut y[0];
        } else {
            chosen = &mut y[1];
        }
        *chosen *= x[2];
    }
    if x[1] > 0.9 {
        let chosen;
        if x[2] > 0.0 {
            chosen = &mut y[1];
        } else {
            chosen = &mut y[2];
        }
        *chosen *= x[0];
    }
    y
}

#[test]
fn a_reference_that_is_set_late_fixes_no_branch_around_its_declaration() -> Result<(), Error> {
    for (start, is_first) in [([0.5, 1.0, 0.5], true), ([-0.5, 0.0, 0.5], false)] {
        let plain = |x: &[f64]| late_reference(x, is_first);
        let mut plan = late_reference::bind(is_first).compile(&Cpu::default(), &start)?;
        points(24, 3, -1.0, 0.8).iter().try_for_each(|x| is_right(&mut plan, plain, x))?;
        is_right(&mut plan, plain, &[-0.3, 1.5, 0.7])?;
        assert!(matches!(plan.evaluate(&[0.3, 1.5, -0.7]), Err(Error::NotCompilable { .. })));
    }
    Ok(())
}

#[sparse_jacobian]
#[allow(clippy::blocks_in_conditions, reason = "it is under test")]
fn summing_scrutinee(x: &[f64]) -> Vec<f64> {
    match {
        let mut sum = 0.0;
        for part in x {
            sum += part;
        }
        sum > 0.0
    } {
        true => vec![x[0] * x[1]],
        false => vec![x[2].sin()],
    }
}

#[test]
fn a_scrutinee_may_change_its_own_variables() -> Result<(), Error> {
    let mut plan = summing_scrutinee::bind().compile(&Cpu::default(), &[1.0; 3])?;
    points(24, 3, -1.0, 1.0).iter().try_for_each(|x| is_right(&mut plan, summing_scrutinee, x))
}

#[sparse_jacobian]
fn compares_tests(x: &[f64]) -> Vec<f64> {
    let is_alike = matches!(x[0].partial_cmp(&0.0), Some(std::cmp::Ordering::Greater)) == is_wet(x[1], x[2]);
    vec![if is_alike { x[0] * x[1] } else { x[2].sin() }]
}

#[test]
fn a_match_that_yields_a_boolean_can_be_compared() -> Result<(), Error> {
    let mut plan = compares_tests::bind().compile(&Cpu::default(), &[1.0, 0.5, 0.2])?;
    points(24, 3, -1.0, 1.0).iter().try_for_each(|x| is_right(&mut plan, compares_tests, x))
}

const FIRST_LINE: u32 = line!();
#[sparse_jacobian(wrt = x)]
fn fixed(x: &[f64], table: &[f64; 3]) -> Vec<f64> {
    let looked_up = table[x[0] as usize] * x[0];
    let mut halved = x[1];
    while halved > 1.0 {
        halved /= 2.0;
    }
    assert!(x[2] > 0.0);
    if x[3] < 0.0 {
        assert!(x[2] < 5.0);
    }
    if x[3] > 9.0 {
        panic!("too large");
    }
    vec![looked_up, halved, 3.0 * x[2], x[3]]
}

fn a_flipped_decision_is_refused_and_the_plan_lives_on(device: &impl Device) -> Result<(), Error> {
    let table = [2.0, 3.0, 5.0];
    let plain = |x: &[f64]| fixed(x, &table);
    let mut plan = fixed::bind(&table).compile(device, &[1.5, 3.0, 1.0, 1.0])?;
    let flips = [
        ([2.5, 3.0, 1.0, 1.0], 3),
        ([1.5, 5.0, 1.0, 1.0], 5),
        ([1.5, 3.0, -1.0, 1.0], 8),
        ([1.5, 3.0, 6.0, -1.0], 10),
        ([1.5, 3.0, 1.0, 10.0], 12),
    ];
    for (x, line) in flips {
        let Err(Error::NotCompilable { location, .. }) = plan.evaluate(&x) else {
            panic!("{x:?} was accepted")
        };
        assert_eq!((location.file(), location.line() - FIRST_LINE), (file!(), line), "at {x:?}");
        assert!(plan.value().to_vec()?.iter().chain(&plan.jacobian().values().to_vec()?).all(|v| v.is_nan()));
        is_right(&mut plan, plain, &[1.2, 2.5, 6.0, 2.0])?;
    }
    is_right(&mut plan, plain, &[1.9, 3.9, 4.0, -2.0])
}

/// With a pointer for an argument, it cannot become a call.
#[differentiable(slope(x) = 2.0 * x)]
fn foreign(x: f64, square: fn(f64) -> f64) -> f64 {
    square(x)
}

const SQUARE: fn(f64) -> f64 = |x| x * x;

#[sparse_jacobian]
fn calls_foreign(x: &[f64]) -> f64 {
    foreign(x[0], SQUARE)
}

#[sparse_jacobian]
fn widens(x: &[f32]) -> f32 {
    (x[0] as f64 * 0.1) as f32
}

#[test]
fn what_no_kernel_can_do_is_refused_at_once() {
    let errors = [
        calls_foreign::bind().compile(&Cpu::default(), &[1.0]).unwrap_err(),
        widens::bind().compile(&Cpu::default(), &[1.0]).unwrap_err(),
    ];
    for (error, cause) in errors.iter().zip(["only the slopes", "computes in `f64`"]) {
        assert!(
            matches!(error, Error::NotCompilable { location, .. } if location.file() == file!()),
            "{error}"
        );
        assert!(error.to_string().contains(cause), "{error}");
    }
}
