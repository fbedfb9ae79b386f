//! Optional constant slices and arrays passed to a helper, unwrapped to the unknowns.
use sparse_jacobian::prelude::*;

use crate::oracle::*;

#[differentiable]
fn weighted(v: &[f64], w: Option<&[f64]>) -> f64 {
    match w {
        Some(w) => v.iter().zip(w).map(|(a, b)| a * b).sum(),
        None => v.iter().sum(),
    }
}
#[sparse_jacobian(wrt = x)]
fn means(x: &[f64], w: Option<&[f64]>, prior: &Option<Vec<f64>>) -> Vec<f64> {
    let centre = prior.as_deref().unwrap_or(x);
    vec![
        weighted(x, w),
        weighted(x, None),
        weighted(centre, Some(x)),
        weighted(&[1.0, 2.0], prior.as_deref()),
    ]
}
#[test]
fn matches_differences() {
    let w = [0.3, 0.7];
    for prior in [None, Some(vec![2.0, 3.0])] {
        let f = means::bind(Some(&w), &prior);
        covers!(agrees, f, |u: &[f64]| means(u, Some(&w), &prior), points(3, 2, 0.1, 1.0), 6);
    }
}
