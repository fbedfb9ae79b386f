//! Tests that are more than one comparison, and exits from blocks. Every kind of plan must cover each arm.

use sparse_jacobian::prelude::*;
use sparse_jacobian::{Cpu, Error};

use crate::oracle::{Real, agrees_or_refuses, assert_close, dense, differences};

const POINTS: [[f64; 2]; 4] = [[0.7, 0.4], [-0.7, 0.4], [0.7, -0.4], [-0.7, -0.4]];

/// The plans from each point serve every point. A compiled one may refuse only unless it `compiles`.
#[track_caller]
fn covers<S: Real<Real = f64>>(f: &impl Function<S>, plain: impl Fn(&[f64]) -> f64, compiles: bool) {
    agrees_or_refuses(f, |x| vec![plain(x)], &POINTS);
    let gradient = |x: &[f64]| differences(&|x| vec![plain(x)], x).remove(0);
    for start in &POINTS {
        let mut second = f.prepare_hessian(start).unwrap();
        let mut compiled = f.compile(&Cpu::default(), start).unwrap();
        for x in &POINTS {
            second.evaluate(f, x).unwrap();
            assert_close(&dense(second.hessian()), &differences(&gradient, x), 1e-4);
            match compiled.evaluate(x) {
                Err(Error::NotCompilable { .. }) if !compiles => {}
                outcome => outcome.unwrap(),
            }
        }
    }
}

#[differentiable]
fn in_quadrant(a: f64, b: f64) -> bool {
    if a < 0.0 {
        return false;
    }
    b > 0.0
}

macro_rules! refuse_if {
    ($test:expr) => {
        if $test {
            return false;
        }
    };
}

#[differentiable]
fn is_not_negative(a: f64) -> bool {
    refuse_if!(a < 0.0);
    a > -1.0
}

#[differentiable]
struct Line {
    slope: f64,
}

#[differentiable]
impl Line {
    fn new(slope: f64) -> Self {
        Self { slope }
    }

    fn get(&self, at: f64) -> f64 {
        self.slope * at
    }

    fn next(&self, from: f64) -> f64 {
        self.slope + from
    }
}

/// Each row is a test, whether a compiled plan follows it, and the body of a function of `x`.
macro_rules! covered {
    (|$x:ident| $($name:ident $compiles:literal $body:block)*) => {$(
        mod $name {
            use super::*;

            #[sparse_jacobian]
            #[allow(clippy::blocks_in_conditions, clippy::needless_late_init, reason = "they are under test")]
            fn f($x: &[f64]) -> f64 $body

            #[test]
            fn is_covered() {
                covers(&f::bind(), f, $compiles);
            }
        }
    )*};
}

covered! { |x|
    operators true {
        let (a, b) = (x[0] > 0.0, x[1] > 0.0);
        let first = if a & (x[1] > 0.0) { x[0].powi(3) } else { 0.0 };
        first + if (a ^ b) | (a == (x[1] < 0.0)) { x[1].powi(3) } else { x[0] * x[1] }
    }
    booleans_that_are_renamed_or_never_tested true {
        let inside = in_quadrant(x[0], x[1]);
        let (same, _unused) = (inside, (0.0..1.0).contains(&x[1]));
        let again = same;
        let _other = inside;
        if again { x[0].powi(3) } else { x[1].exp() }
    }
    an_assignment_within_a_test true {
        let mut v = x[1];
        if x[0] > 0.0 && { v = x[0]; v > 0.5 } { v.exp() } else { v * v }
    }
    a_branch_as_a_test true {
        if if x[0] > 0.0 { x[1] > 0.0 } else { matches!(x[1], ..-0.1) } { x[0].powi(3) } else { x[1].exp() }
    }
    a_helper_with_an_early_answer true {
        if in_quadrant(x[0], x[1]) { x[0].powi(3) } else { x[1].exp() }
    }
    a_closure_with_the_name_of_a_helper false {
        let in_quadrant = |a: f64, b: f64| !in_quadrant(a, b);
        if in_quadrant(x[0], x[1]) { x[0].powi(3) } else { x[1].exp() }
    }
    an_answer_hidden_in_a_macro false {
        if is_not_negative(x[0]) { x[0].powi(3) } else { x[1].exp() }
    }
    a_test_that_no_tape_can_follow false {
        if x.iter().all(|v| *v > 0.0) { x[0].powi(3) } else { x[1].exp() }
    }
    a_break_from_a_labeled_block true {
        let inner = 'found: {
            if x[0] < 0.0 {
                break 'found x[0];
            }
            x[1]
        };
        inner.exp()
    }
    a_continue_in_a_block true {
        let mut sum = 0.0;
        for &v in x {
            {
                let shifted = v - 0.1;
                if shifted < 0.0 {
                    continue;
                }
            }
            sum += v.exp();
        }
        sum
    }
    a_mutable_complex_constant_read_in_an_arm true {
        let mut z = num_complex::Complex::new(0.6_f64, 0.8);
        z.re += 1.0;
        if x[0] > 0.0 { z.l1_norm() * x[0].exp() } else { z.norm() * x[1].exp() }
    }
    a_mutable_complex_number_read_in_a_guard true {
        let mut z = num_complex::Complex::new(x[0], 0.1);
        z.re += 1.0;
        match x[1] { v if z.norm() > 1.0 => v.exp(), _ => x[0].exp() }
    }
    a_late_reference_to_a_constant true {
        let (mut varying, mut constant) = (x[0], 1.5);
        let chosen;
        if x.len() > 2 { chosen = &mut varying; } else { chosen = &mut constant; }
        *chosen *= x[1];
        (varying * constant).exp()
    }
    a_box_that_starts_as_a_constant true {
        let mut sum = Box::new(2.0_f64.sqrt());
        if x[0] > 0.0 {
            *sum -= x[1].exp();
        }
        *sum * x[0]
    }
    a_name_used_before_and_after_an_exit true {
        let mut sum = 0.0;
        for &v in x {
            if v > -0.5 {
                let term = v * v;
                if v > 0.5 {
                    continue;
                }
                sum += term;
            }
            let term = v.exp();
            sum += term;
        }
        sum
    }
    methods_with_standard_names true {
        Line::new(2.0).get(x[0]) * Line::new(3.0).next(x[1])
    }
}

#[sparse_jacobian]
fn counted_guard(x: &[f64]) -> f64 {
    let mut calls = 1.0;
    match x[0] {
        v if {
            calls += 1.0;
            v > 0.0
        } =>
        {
            v * calls
        }
        v => v * x[1] * calls,
    }
}

#[test]
fn a_guard_with_an_effect_runs_once() {
    crate::oracle::agrees_growing(&counted_guard::bind(), |x| vec![counted_guard(x)], &POINTS);
}

#[sparse_jacobian]
fn early_vector(x: &[f64]) -> Option<Vec<f64>> {
    let mut y = vec![x[0], 1.0];
    if x[0] < 0.0 {
        return Some(y);
    }
    y[1] = x[1] * x[0];
    Some(y)
}

#[test]
fn arms_may_return_the_same_vector() {
    let plan = crate::oracle::agrees(&early_vector::bind(), |x| early_vector(x).unwrap(), &POINTS);
    assert!(plan.value_dependent_lines().is_empty());
}

#[sparse_jacobian]
fn first_negative(x: &[f64]) -> f64 {
    for &v in x {
        if v < 0.0 {
            return v.exp();
        }
    }
    0.0
}

#[test]
fn a_hessian_covers_returns_from_a_loop_that_are_not_taken() {
    let plan = first_negative::bind().prepare_hessian(&POINTS[0]).unwrap();
    assert_eq!(plan.hessian().indices(), [0, 1]);
}

#[sparse_jacobian]
fn borrowers(x: &[f64]) -> Vec<f64> {
    let mut y = x.to_vec();
    let last = y.last().unwrap();
    if x[0] > 0.0 {
        y[0] = last * x[0];
    }
    let first = &mut y[0];
    if x[1] > 0.0 {
        *first *= x[1];
    } else {
        y[1] *= x[0];
    }
    let twice = |i: usize| 2.0 * y[i];
    if x[0] > x[1] + 0.1 {
        y[1] = twice(0);
    }
    y
}

#[test]
fn an_arm_may_use_a_reference_and_then_change_what_it_borrowed() {
    crate::oracle::agrees_growing(&borrowers::bind(), borrowers, &POINTS);
}

#[sparse_jacobian]
fn first_of_many(x: &[f64]) -> Vec<f64> {
    let i = 0;
    vec![if i > 0 && x[i - 1] > 0.0 { x[i - 1] } else { x[i] * x[1] }]
}

#[test]
fn a_constant_test_still_guards_an_overflow() {
    assert_eq!(first_of_many::bind().jacobian(&[2.0, 3.0]).unwrap().data(), [3.0, 2.0]);
}
