//! Crank-Nicolson in complex numbers: constant complex bands, Zero, sums, real in and out.
#![allow(clippy::ptr_arg, reason = "the idiom is a `&mut Vec` of scratch space")]

use sparse_jacobian::prelude::*;

use crate::oracle::*;

use num_complex::Complex64 as C;
use num_traits::Zero;
#[differentiable]
fn sweep(off: C, diag: &mut [C], rhs: &mut Vec<C>) {
    for i in 1..rhs.len() {
        let w = off / diag[i - 1];
        diag[i] -= w * off;
        rhs[i] = rhs[i] - w * rhs[i - 1];
    }
    let mut next = C::zero();
    for (r, d) in rhs.iter_mut().zip(diag.iter()).rev() {
        *r = (*r - off * next) / d;
        next = *r;
    }
}
#[sparse_jacobian(wrt = v)]
fn density(v: &[f64], psi: &[C]) -> Vec<f64> {
    let mut diag: Vec<_> = v.iter().map(|&p| 1.0 + C::i() * (2.0 + p)).collect();
    let mut rhs = psi.to_vec();
    sweep(-C::i(), &mut diag, &mut rhs);
    rhs.iter().map(C::norm_sqr).collect()
}
#[test]
fn matches_differences() {
    let p = [C::new(1.0, 0.2), C::new(0.3, -0.5), C::new(0.1, 0.9)];
    let f = density::bind(&p);
    covers!(agrees, f, |u: &[f64]| density(u, &p), points(3, 3, 0.1, 1.0), 9);
}
