//! The pattern covers every arm, and nothing that only a condition reads.

use sparse_jacobian::prelude::*;

use crate::columns;
use crate::oracle::*;

/// From every combination of signs of `x[0]` and `x[1]`, the pattern is exactly this and is final.
#[track_caller]
fn has_pattern<S: Real>(f: &impl Function<S>, plain: impl Fn(&[f64]) -> Vec<f64>, pattern: &[&[usize]]) {
    let points =
        [[0.4, 0.7], [-0.4, 0.7], [0.4, -0.7], [-0.4, -0.7]].map(|[a, b]| [a, b, 1.1, 1.3, 1.7, 1.9]);
    agrees(f, plain, &points);
    for x in points {
        let plan = f.prepare(&x).unwrap();
        assert_eq!(columns(plan.jacobian()), pattern, "prepared at {x:?}");
        assert!(plan.value_dependent_lines().is_empty(), "{:?}", plan.value_dependent_lines());
    }
}

#[sparse_jacobian]
fn yields(x: &[f64]) -> Vec<f64> {
    let plain = if x[0] > 0.0 { x[2] } else { x[3] * x[3] };
    let one_constant = if x[0] > 0.0 { 0.0 } else { x[4] };
    let two_constants = if x[0] > 0.0 { 1.0 } else { 2.0 };
    let nested = if x[0] > 0.0 {
        if x[1] > 0.0 { x[2] } else { x[3] }
    } else if x[1] > 0.0 {
        x[4]
    } else {
        x[5]
    };
    let combined = if x[0] > 0.0 && x[1] > 0.0 || !x[0].is_sign_positive() { x[2] } else { x[5] };
    vec![plain, one_constant, two_constants, nested, combined]
}

#[test]
fn arms_that_yield() {
    has_pattern(&yields::bind(), yields, &[&[2, 3], &[4], &[], &[2, 3, 4, 5], &[2, 5]]);
}

#[sparse_jacobian]
#[allow(clippy::needless_late_init, reason = "the deferred `let` is under test")]
fn assigns(x: &[f64], y: &mut [f64]) {
    let mut scale = 1.0;
    let deferred;
    y[2] = x[2];
    if x[0] > 0.0 {
        scale = x[2];
        deferred = x[3];
        y[1] += x[4];
    } else {
        deferred = 0.5;
        y[2] *= x[5];
        if x[1] > 0.0 {
            y[3] = x[3];
        }
    }
    y[0] = scale * deferred;
    y[4] = x[2];
    if x[1] > 0.0 {
        y[4] = x[4];
    } else {
        y[4] = x[5];
    }
}

#[test]
fn arms_that_assign() {
    has_pattern(&assigns::bind().outputs(5), in_place(5, assigns), &[&[2, 3], &[4], &[2, 5], &[3], &[4, 5]]);
}

#[differentiable]
fn first_that_applies(a: f64, b: f64, values: &[f64]) -> f64 {
    if a > 0.0 {
        return values[0];
    }
    if b > 0.0 {
        return 0.0;
    }
    values[1] * values[2]
}

#[sparse_jacobian]
fn exits(x: &[f64], y: &mut [f64]) {
    y[0] = first_that_applies(x[0], x[1], &x[2..]);
    for i in 0..2 {
        if x[i] < 0.0 {
            y[1] += x[5];
            continue;
        }
        y[2 + i] = x[2 + i].exp();
    }
    if x[0] > 0.0 {
        return;
    }
    y[4] = x[4];
}

#[test]
fn early_return_and_continue() {
    has_pattern(&exits::bind().outputs(5), in_place(5, exits), &[&[2, 3, 4], &[5], &[2], &[3], &[4]]);
}

#[sparse_jacobian]
fn matches(x: &[f64], mode: u8) -> Vec<f64> {
    let guarded = match x[0] {
        v if v > 0.0 => x[2],
        _ if x[1] > 0.0 => x[3],
        v => v,
    };
    let constant_mode = match mode {
        0 => x[2],
        1 if x[0] > 0.0 => x[3],
        _ => x[4],
    };
    let (left, up) = (x[0] < 0.0, x[1] > 0.0);
    let both = left && up;
    let stored = if both { x[4] } else { x[5] };
    let pair = match (left, up) {
        (true, true) => x[2],
        (true, false) => x[3],
        (false, _) => 1.0,
    };
    vec![guarded, constant_mode, stored, pair]
}

#[test]
fn match_guards_and_stored_booleans() {
    has_pattern(&matches::bind(0), |x| matches(x, 0), &[&[0, 2, 3], &[2], &[4, 5], &[2, 3]]);
    has_pattern(&matches::bind(1), |x| matches(x, 1), &[&[0, 2, 3], &[3, 4], &[4, 5], &[2, 3]]);
}

#[differentiable]
#[derive(Clone, Copy)]
struct State {
    density: f64,
    speed: [f64; 2],
}

#[sparse_jacobian]
fn aggregates(x: &[f64]) -> Vec<f64> {
    let (a, b) = if x[0] > 0.0 { (x[2], 0.0) } else { (x[3], x[4]) };
    let [c, d] = if x[1] > 0.0 { [1.0, x[5]] } else { [x[2], x[5]] };
    let mut state = if x[0] > 0.0 {
        State { density: x[2], speed: [0.0, x[3]] }
    } else {
        State { density: 1.0, speed: [x[4], x[5]] }
    };
    if x[1] > 0.0 {
        state.speed[0] = x[2];
    }
    vec![a, b, c, d, state.density, state.speed[0], state.speed[1]]
}

#[test]
fn tuples_arrays_and_structs_merge_number_by_number() {
    has_pattern(&aggregates::bind(), aggregates, &[&[2, 3], &[4], &[2], &[5], &[2], &[2, 4], &[3, 5]]);
}

#[sparse_jacobian]
fn elementwise(x: &[f64], zero: f64) -> Vec<f64> {
    let ramp = |v: f64| if v > 0.0 { v * v } else { 0.0 };
    let mut y: Vec<_> = x[..2].iter().map(|&v| ramp(v)).collect();
    y.extend([ramp(2.0) * x[2], zero * x[3], x[4].floor() * x[5]]);
    y
}

#[test]
fn a_constant_arm_or_a_zero_factor_hides_no_entry() {
    has_pattern(&elementwise::bind(0.0), |x| elementwise(x, 0.0), &[&[0], &[1], &[2], &[3], &[5]]);
}
