//! Kernel regression: a helper returning impl Fn, fn pointers in an array, a constant callback.
use sparse_jacobian::prelude::*;

use crate::oracle::*;

#[differentiable]
fn gaussian(width: f64) -> impl Fn(f64) -> f64 {
    move |r| (-(r / width).powi(2)).exp()
}

#[sparse_jacobian(wrt = theta)]
fn fit(theta: &[f64], times: &[f64], signal: fn(f64) -> f64) -> Vec<f64> {
    let basis: [fn(f64) -> f64; 2] = [f64::sin, |v| v * v];
    let (bump, window) = (gaussian(theta[0]), gaussian(2.0));
    times
        .iter()
        .map(|&t| {
            let trend: f64 = basis.iter().zip(&theta[2..]).map(|(phi, w)| phi(w * t)).sum();
            window(t) * (bump(t - theta[1]) + trend - signal(t))
        })
        .collect()
}

#[test]
fn matches_differences() {
    let t = [0.1, 0.6, 1.3];
    covers!(agrees, fit::bind(&t, f64::cos), |x: &[f64]| fit(x, &t, f64::cos), points(3, 4, 0.5, 1.5), 12);
}
