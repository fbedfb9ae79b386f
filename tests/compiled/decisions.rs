//! A decision on values is followed, or is refused by its line. It is never stale.

use std::cell::Cell;

use sparse_jacobian::prelude::*;
use sparse_jacobian::{Cpu, Device, Error};

use crate::oracle::{Real, points};
use crate::{is_right, on_every_device};

on_every_device!(branches_become_selects, a_flipped_decision_is_refused_and_the_plan_lives_on);

#[differentiable]
fn is_wet(depth: f64, floor: f64) -> bool {
    depth > floor && depth.is_finite()
}

#[sparse_jacobian]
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

/// Compiled at each sign of the input, it is right at that one, and at the other is right or refuses.
#[track_caller]
fn is_never_stale<S: Real>(f: &impl Function<S>, plain: impl Fn(&[f64]) -> Vec<f64>) {
    let points = [[1.0, 1.0], [-1.0, 1.0], [1.0, -1.0], [-1.0, -1.0]];
    for start in &points {
        let mut plan = f.compile(&Cpu::default(), start).unwrap();
        for x in &points {
            let outcome = is_right(&mut plan, &plain, x);
            assert!(
                outcome.is_ok() || (x != start && matches!(outcome, Err(Error::NotCompilable { .. }))),
                "{outcome:?}"
            );
        }
    }
}

/// It has the name of a predicate, and is two tests.
fn is_sign_negative<T: num_traits::Float>(values: &[T]) -> bool {
    values.iter().all(|value| value.is_sign_negative())
}

#[differentiable]
fn both(values: &[f64], k: usize) -> bool {
    for _ in 0..1 {
        if k == 0 {
            return both(values, 1) & (values[0] > 0.0) & both(values, 1);
        }
    }
    values[k] > 0.0
}

#[sparse_jacobian]
fn lookalikes(x: &[f64], kind: usize) -> Vec<f64> {
    let y = match kind {
        0 => {
            if is_sign_negative(x) {
                x[0]
            } else {
                2.0 * x[1]
            }
        }
        1 => {
            if [x[0].signum(), x[1].signum()] == [1.0, 1.0] {
                x[0]
            } else {
                2.0 * x[1]
            }
        }
        2 => {
            if (x[0] > 0.0) == (x[1] > 0.0) {
                x[0]
            } else {
                2.0 * x[1]
            }
        }
        3 => {
            if both(x, 0) {
                x[0]
            } else {
                2.0 * x[1]
            }
        }
        4 => {
            if x.iter().any(|v| *v > 0.0) {
                x[0]
            } else {
                2.0 * x[1]
            }
        }
        _ => f64::from(x[0] > 0.0) * x[1],
    };
    vec![y]
}

#[test]
fn a_boolean_of_several_tests_does_not_pass_for_its_last() {
    (0..6).for_each(|kind| is_never_stale(&lookalikes::bind(kind), |x| lookalikes(x, kind)));
}

fn draw(counter: &Cell<f64>) -> f64 {
    counter.replace(counter.get() + 1.0)
}

#[sparse_jacobian]
fn hidden_effect(x: &[f64]) -> Vec<f64> {
    let counter = Cell::new(1.0);
    let first = if x[0] > 0.0 { draw(&counter) * x[0] } else { 0.0 };
    vec![first, draw(&counter) * x[0]]
}

#[test]
fn an_effect_of_an_untaken_arm_that_the_macro_cannot_see_is_caught() {
    let error = hidden_effect::bind().compile(&Cpu::default(), &[-1.0]).unwrap_err();
    assert!(error.to_string().contains("hidden effect"), "{error}");
}

#[differentiable(slope(x) = 2.0 * x)]
fn foreign(x: f64) -> f64 {
    x * x
}

#[sparse_jacobian]
fn calls_foreign(x: &[f64]) -> f64 {
    foreign(x[0])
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
