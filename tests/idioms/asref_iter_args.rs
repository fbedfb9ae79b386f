//! Helpers that take impl AsRef, IntoIterator, and &Vec, on constants and unknowns.
use sparse_jacobian::prelude::*;

use crate::oracle::*;

#[differentiable]
fn norm(v: impl AsRef<[f64]>) -> f64 {
    v.as_ref().iter().map(|a| a * a).sum::<f64>().sqrt()
}
#[differentiable]
fn total<I: IntoIterator<Item = f64>>(it: I) -> f64 {
    it.into_iter().sum()
}
#[differentiable]
fn gram(rows: &[&[f64]]) -> f64 {
    rows[0].iter().zip(rows[1]).map(|(a, b)| a * b).sum()
}
#[sparse_jacobian(wrt = x)]
fn cosine(x: &[f64], r: &[f64]) -> Vec<f64> {
    vec![
        gram(&[x, r]) / (norm(x) * norm(r)),
        total([x[0], 1.0]),
        total(x.iter().copied()) + total(r.iter().copied()),
        norm([x[1], 2.0]),
    ]
}
#[test]
fn matches_differences() {
    let r = [1.0, 2.0];
    let f = cosine::bind(&r);
    covers!(agrees, f, |u: &[f64]| cosine(u, &r), points(3, 2, 0.1, 1.0), 6);
}
