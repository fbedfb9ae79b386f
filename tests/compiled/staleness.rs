//! Code that might leave a trace of the recorded point in a compiled plan, and must not.

use std::cell::Cell;
use std::fmt::Write;

use sparse_jacobian::prelude::*;
use sparse_jacobian::{Cpu, Error};

use crate::is_right;
use crate::oracle::Real;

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

macro_rules! set {
    ($place:expr, $value:expr) => {
        $place = $value
    };
}

#[differentiable]
struct Out<'a> {
    values: &'a mut [f64],
}

#[differentiable]
#[allow(unused_mut, reason = "it makes the argument look like the helper's own")]
fn put(mut out: Out<'_>, value: f64) {
    out.values[0] = value;
}

#[differentiable]
fn drain(items: impl Iterator<Item = usize>, value: f64) -> f64 {
    items.count() as f64 * value
}

#[differentiable]
fn is_positive(value: f64) -> bool {
    value > 0.0
}

#[differentiable(slope(x) = 2.0 * x)]
fn stated(x: f64) -> f64 {
    std::hint::black_box(x * x)
}

/// Each row is the body of a function of `x`, and a test.
macro_rules! never_stale {
    (|$x:ident| $($name:ident $body:block)*) => {$(
        mod $name {
            use super::*;

            #[sparse_jacobian]
            #[allow(clippy::diverging_sub_expression, clippy::needless_late_init, reason = "it is under test")]
            fn f($x: &[f64]) -> f64 $body

            #[test]
            fn is_right_or_refused() {
                is_never_stale(&f::bind(), |x| vec![f(x)]);
            }
        }
    )*};
}

never_stale! { |x|
    a_late_variable_that_its_arm_updates {
        let mut y;
        if x[0] > 0.0 { y = x[1]; y *= 3.0 } else { y = x[0] }
        y
    }
    a_guard_that_an_earlier_round_has_changed {
        let mut sum = 0.0;
        for &v in x {
            match v {
                _ if sum > 0.5 => sum *= 2.0,
                v if v > 0.0 => sum += v,
                v => sum -= v * v,
            }
        }
        sum
    }
    errors_that_differ {
        let outcome: Result<f64, i32> = if x[0] > 0.0 { Err(1) } else { Err(2) };
        outcome.unwrap_or_else(|code| x[1] * f64::from(code))
    }
    text_written_in_an_arm {
        let mut text = String::new();
        if x[0] > 0.0 { write!(text, "ab").unwrap() }
        x[1] * text.len() as f64
    }
    an_outer_macro_that_assigns {
        let mut y = x[1];
        if x[0] > 0.0 { set!(y, x[0]); }
        y
    }
    an_iterator_advanced_by_a_method {
        let mut items = x.iter();
        let first = if x[0] > 0.0 { (&mut items).take(1).sum::<f64>() } else { 0.0 };
        first + 2.0 * items.next().unwrap()
    }
    an_iterator_advanced_by_a_helper {
        let mut items = 0..3;
        let first = if x[0] > 0.0 { drain(&mut items, x[0]) } else { 0.0 };
        first + x[1] * items.len() as f64
    }
    a_struct_that_borrows {
        let mut y = [x[1], 2.0];
        if x[0] > 0.0 { put(Out { values: &mut y[..] }, x[0]) }
        y[0] * y[1]
    }
    a_helper_called_before_on_an_unknown {
        let chosen = usize::from(is_positive(x[0]));
        if is_positive(1.0) && x[1] > 0.0 { 3.0 * x[0] } else { x[chosen] }
    }
    a_jump_in_a_test {
        let is_large = x[0] > 0.0 || return x[1];
        if is_large { x[0] * x[1] } else { x[0] }
    }
}

/// Being generic, it cannot become a call.
#[differentiable(slope(x) = 2.0 * x)]
fn stated_for<Unit>(x: f64, _unit: Unit) -> f64 {
    std::hint::black_box(x * x)
}

#[sparse_jacobian]
fn stated_in_an_arm(x: &[f64]) -> f64 {
    if x[0] > 0.0 { stated_for(x[1], ()) } else { x[0] }
}

#[test]
fn opaque_code_in_an_arm_holds_only_for_the_recorded_argument() {
    let mut plan = stated_in_an_arm::bind().compile(&Cpu::default(), &[-1.0, 2.0]).unwrap();
    plan.evaluate(&[1.0, 2.0]).unwrap();
    assert_eq!(plan.value().as_slice(), [4.0]);
    assert_eq!(plan.jacobian().values().as_slice(), [0.0, 4.0]);
    assert!(matches!(plan.evaluate(&[1.0, 3.0]), Err(Error::NotCompilable { .. })));
}
