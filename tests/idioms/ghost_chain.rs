//! Dirichlet ghosts: constant slices chained, concatenated and extended with unknowns.
use sparse_jacobian::prelude::*;

use crate::oracle::*;

#[sparse_jacobian(wrt = u)]
fn rod(u: &[f64], left: &[f64], right: &[f64]) -> Vec<f64> {
    let a: Vec<f64> = left.iter().chain(u).chain(right.iter()).copied().collect();
    let b = [left, u, right].concat();
    let mut c = left.to_vec();
    c.extend_from_slice(u);
    c.extend(right);
    (1..a.len() - 1).map(|i| a[i - 1] * b[i] - c[i + 1].sin()).collect()
}
#[test]
fn matches_differences() {
    let (l, r) = ([1.0], [2.0]);
    let f = rod::bind(&l, &r);
    covers!(agrees, f, |u: &[f64]| rod(u, &l, &r), points(3, 5, 0.1, 1.0), 13);
}
