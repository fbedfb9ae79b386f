//! Second derivatives of each operation, and what a Hessian's pattern holds.

use std::cmp::Ordering;

use num_complex::Complex64;
use sparse_jacobian::prelude::*;
use sparse_jacobian::{Error, Options};

use crate::oracle::*;

#[sparse_jacobian]
fn real_operations(x: &[f64]) -> Vec<f64> {
    let (a, b) = (x[0], x[1]);
    let mut y = vec![a.sin(), a.cos(), a.tan(), a.asin(), a.acos(), a.atan(), a.sinh(), a.cosh(), a.tanh()];
    y.extend([
        (4.0 * b).tanh(),
        a.asinh(),
        (1.0 + a).acosh(),
        a.atanh(),
        a.exp(),
        a.exp2(),
        a.exp_m1(),
        a.ln(),
    ]);
    y.extend([a.ln_1p(), a.log2(), a.log10(), a.sqrt(), a.cbrt(), a.recip(), a.powi(-3), a.powi(5), -a * b]);
    y.extend([a.powf(b), a.powf(2.5), 2.0_f64.powf(a), a.log(b), a.hypot(b), a.atan2(b), a / b, 1.0 / b]);
    y.extend([
        (a * a) % b,
        (a * b).abs(),
        (a * b).clamp(0.0, a * a),
        a.mul_add(a, b * b),
        (a * b).copysign(-b),
    ]);
    y
}

#[sparse_jacobian]
fn complex_operations(z: &[Complex64]) -> Vec<Complex64> {
    let (a, b) = (z[0], z[1]);
    let mut y = vec![a * b, a / b, a.exp(), a.ln(), a.sqrt(), a.sin(), a.cos(), a.tan(), a.tanh(), a.powi(3)];
    y.extend([a.asin(), a.atan(), a.acosh(), a.powc(b), a.powf(1.5), a.inv(), a.conj() * b.norm() * b.arg()]);
    y
}

/// The Hessian of each output in turn equals the differences of its gradient.
fn each_output(
    outputs: usize,
    x: &[f64],
    gradient: impl Fn(&[f64], &[f64]) -> Vec<f64>,
    mut hessian: impl FnMut(&[f64]) -> Dense,
) {
    for output in 0..outputs {
        let w: Vec<f64> = (0..outputs).map(|k| f64::from(k == output)).collect();
        println!("output {output}");
        assert_close(&hessian(&w), &differences(&|x| gradient(x, &w), x), 1e-7);
    }
}

#[test]
fn of_each_real_operation() {
    let (f, x) = (real_operations::bind(), [0.4, 0.7]);
    let hessian = |w: &[f64]| dense(f.prepare_lagrangian(&x, w, Options::default()).unwrap().hessian());
    each_output(real_operations(&x).len(), &x, |x, w| f.vjp(x, w).unwrap(), hessian);
}

#[test]
fn of_each_complex_operation() {
    let (f, x) = (complex_operations::bind(), [0.4, 0.7, -0.3, 0.9]);
    let z = |x: &[f64]| [Complex64::new(x[0], x[1]), Complex64::new(x[2], x[3])];
    let hessian = |w: &[f64]| dense(f.prepare_lagrangian(&z(&x), w, Options::default()).unwrap().hessian());
    each_output(2 * complex_operations(&z(&x)).len(), &x, |x, w| f.vjp(&z(x), w).unwrap(), hessian);
}

#[sparse_jacobian]
fn terms(x: &[f64]) -> f64 {
    let _unused = x[0] * x[1];
    let linear = 3.0 * x[0] - x[1].abs() / 2.0 + x[0].max(x[2]) + x[0] * x[1].floor() + x[0].powi(1);
    let chosen = if x[0] * x[1] > 0.0 { x[2] * x[3] } else { x[4].exp() };
    linear + chosen + x[5] / x[6]
}

#[test]
fn the_pattern_has_every_arm_and_nothing_linear_or_unused() {
    let mut plan =
        terms::bind().prepare_hessian_with(&[1.5; 7], Options::default().lower_triangle(true)).unwrap();
    let places: Vec<_> = plan.hessian().into_iter().map(|(_, place)| place).collect();
    assert_eq!(places, [(3, 2), (4, 4), (6, 5), (6, 6)]);
    plan.evaluate(&terms::bind(), &[-1.5, 1.5, 1.0, 1.0, 0.0, 1.0, 1.0]).unwrap();
    assert_eq!(plan.hessian().data(), [0.0, 1.0, -1.0, 2.0]);
}

#[sparse_jacobian]
fn ordered_pairs(x: &[f64]) -> f64 {
    match (x[0], x[1]).partial_cmp(&(x[1], x[0])) {
        Some(Ordering::Less) => x[2] * x[2],
        Some(Ordering::Greater) => 2.0 * x[3] * x[3],
        _ => 3.0 * x[4] * x[4],
    }
}

#[test]
fn the_pattern_has_every_arm_of_an_ordering_that_is_no_single_comparison() {
    let f = ordered_pairs::bind();
    let cases = [(1.0, [2.0, 0.0, 0.0]), (3.0, [0.0, 4.0, 0.0]), (2.0, [0.0, 0.0, 6.0])];
    for (start, _) in cases {
        let mut plan = f.prepare_hessian(&[start, 2.0, 1.0, 1.0, 1.0]).unwrap();
        for (first, expected) in cases {
            plan.evaluate(&f, &[first, 2.0, 1.0, 1.0, 1.0]).unwrap();
            assert_eq!(plan.hessian().data(), expected);
        }
    }
}

#[sparse_jacobian]
fn at_zero(x: &[f64]) -> f64 {
    (x[0] * x[0]).exp() + x[1].powf(2.0) + x[2].powi(2) + x[3].max(-1.0).powi(3) + 0.0 * x[4].sqrt()
}

#[test]
fn zeros_hide_nothing_and_spoil_nothing() {
    assert_eq!(at_zero::bind().hessian(&[0.0; 5]).unwrap().data(), [2.0, 2.0, 2.0, 0.0, 0.0]);
}

#[sparse_jacobian]
fn arrow(x: &[f32]) -> f32 {
    x[1..].iter().map(|&other| ((x[0] * other) as f64).powi(2) as f32).sum()
}

#[test]
fn an_arrow_takes_two_colors_in_single_precision_too() {
    let plan = arrow::bind().prepare_hessian(&[2.0; 5000]).unwrap();
    assert_eq!((plan.colors(), plan.hessian().nnz()), (2, 3 * 5000 - 2));
    let entry = |i, j| plan.hessian().get(i, j).copied();
    assert_eq!(
        [entry(0, 0), entry(0, 9), entry(9, 0), entry(9, 9)],
        [8.0 * 4999.0, 16.0, 16.0, 8.0].map(Some)
    );
}

#[sparse_jacobian]
fn indexed(x: &[f64]) -> f64 {
    x[1] * x[x[0] as usize]
}

#[test]
fn structure_that_moves_is_refused_or_grows() {
    let (f, first, second) = (indexed::bind(), [2.0, 1.0, 1.0, 1.0], [3.0, 1.0, 1.0, 1.0]);
    let mut plan = f.prepare_hessian(&first).unwrap();
    assert!(matches!(plan.evaluate(&f, &second), Err(Error::PatternChanged { .. })));
    assert!(matches!(plan.evaluate(&f, &second), Err(Error::PatternChanged { .. })));
    assert!(
        plan.hessian().data().iter().chain(plan.gradient()).chain(plan.value()).all(|number| number.is_nan())
    );
    plan.evaluate(&f, &first).unwrap();
    assert_eq!(plan.hessian().data(), [1.0, 1.0]);

    let mut plan = f.prepare_hessian_with(&first, Options::default().grow(true)).unwrap();
    plan.evaluate(&f, &second).unwrap();
    assert_eq!(plan.hessian().data(), [0.0, 1.0, 0.0, 1.0]);

    // The slope of the entry that is missing is zero here, but that slope's gradient is not.
    let mut pullback = f.pullback(&first, f.jacobian(&first).unwrap().view()).unwrap();
    let outcome = pullback.evaluate(&f, &[3.0, 0.0, 1.0, 1.0], &[1.0; 2]);
    assert!(matches!(outcome, Err(Error::PatternChanged { row: 0, .. })));
}
