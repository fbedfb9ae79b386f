//! What the prepared forms promise: no allocation, clear errors, and no stale results.

use num_complex::Complex32;
use sparse_jacobian::prelude::*;
use sparse_jacobian::{Error, Options};

use crate::allocations::allocations;
use crate::oracle::*;

/// Its path depends on the values, and it fails for a NaN.
#[sparse_jacobian(parameters(width))]
fn huber(x: &[f64], width: f64) -> Option<f64> {
    let mut sum = 0.0;
    for pair in x.windows(2) {
        let gap = (pair[1] - pair[0]).abs();
        sum += if gap < width { 0.5 * gap * gap } else { width * (gap - 0.5 * width) };
    }
    if sum.is_nan() { None } else { Some(sum) }
}

#[test]
fn nothing_allocates_on_any_path() {
    let (f, start, v) = (huber::bind(0.5), (0..40).map(f64::from).collect::<Vec<_>>(), [1.0; 40]);
    let (mut linear, mut hvp) = (f.linearize(&start).unwrap(), f.prepare_hvp(&start).unwrap());
    let (mut hessian, weights) = (f.prepare_hessian(&start).unwrap(), f.jacobian(&start).unwrap());
    let mut pullback = f.pullback(&start, weights.view()).unwrap();
    for x in points(5, 40, 0.0, 1.0) {
        let count = allocations(|| {
            linear.evaluate(&f, &x).unwrap();
            linear.gradient().unwrap();
            linear.jvp(&v).unwrap();
            hvp.evaluate(&f, &x).unwrap();
            hvp.hvp(&v).unwrap();
            hessian.evaluate(&f, &x).unwrap();
            pullback.evaluate(&f, &x, weights.data()).unwrap();
        });
        assert_eq!(count, 0);
        assert_close(
            &[linear.gradient().unwrap()],
            &differences(&|x| vec![huber(x, 0.5).unwrap()], &x),
            1e-8,
        );
    }
}

#[test]
fn a_failure_leaves_nans_and_a_usable_plan() {
    let (f, good, bad) = (huber::bind(2.0), [0.0, 1.0], [f64::NAN, 1.0]);
    let (mut linear, mut hvp) = (f.linearize(&good).unwrap(), f.prepare_hvp(&good).unwrap());
    assert!(matches!(linear.evaluate(&f, &bad), Err(Error::Function { .. })));
    assert!(matches!(hvp.evaluate(&f, &bad), Err(Error::Function { .. })));
    assert!(linear.gradient().unwrap().iter().chain(hvp.hvp(&good).unwrap()).all(|number| number.is_nan()));
    linear.evaluate(&f, &good).unwrap();
    hvp.evaluate(&f, &good).unwrap();
    assert_eq!((linear.gradient().unwrap(), hvp.hvp(&good).unwrap()), (&[-1.0, 1.0][..], &[-1.0, 1.0][..]));
    assert!(matches!(linear.evaluate(&f, &[1.0]), Err(Error::InputLength { expected: 2, found: 1, .. })));
}

#[sparse_jacobian]
fn squares(x: &[f64]) -> Vec<f64> {
    x.iter().map(|x| x * x).collect()
}

#[test]
fn lengths_that_do_not_fit_are_named() {
    let (f, x) = (squares::bind(), [1.0, 2.0]);
    assert!(matches!(f.gradient(&x), Err(Error::NotScalar { outputs: 2, .. })));
    assert!(matches!(f.hessian(&x), Err(Error::NotScalar { outputs: 2, .. })));
    let weights = f.jacobian(&[1.0]).unwrap();
    let errors = [
        f.jvp(&x, &[1.0]).unwrap_err(),
        f.vjp(&x, &[1.0]).unwrap_err(),
        f.prepare_lagrangian(&x, &[1.0], Options::default()).unwrap_err(),
        f.pullback(&x, weights.view()).unwrap_err(),
    ];
    assert!(
        errors.iter().all(|error| matches!(error, Error::VectorLength { expected: 2, found: 1, .. })),
        "{errors:?}"
    );
    assert_eq!(f.vjp(&[], &[]), Ok(vec![]));
    assert_eq!(huber::bind(1.0).hessian(&[]).unwrap().shape(), (0, 0));
}

#[sparse_jacobian(wrt = (z, gain))]
fn power(z: &[Complex32], gain: &[f32]) -> f32 {
    gain[0] * z[0].norm_sqr()
}

#[test]
fn a_complex_gradient_points_uphill() {
    let gradient: Vec<f32> = power::bind().gradient((&[Complex32::new(1.0, -2.0)], &[3.0])).unwrap();
    assert_eq!(gradient, [6.0, -12.0, 5.0]);
}

#[test]
fn plans_are_send() {
    let (f, x) = (huber::bind(2.0), [0.0, 1.0]);
    let (mut linear, mut hessian) = (f.linearize(&x).unwrap(), f.prepare_hessian(&x).unwrap());
    let elsewhere = std::thread::spawn(move || {
        hessian.evaluate(&f, &x).unwrap();
        (linear.gradient().unwrap().to_vec(), hessian.hessian().data().to_vec())
    });
    assert_eq!(elsewhere.join().unwrap(), (vec![-1.0, 1.0], vec![1.0, -1.0, -1.0, 1.0]));
}
