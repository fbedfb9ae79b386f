//! Power spectrum: recursive complex FFT, unzip, concat, Complex::from.
use sparse_jacobian::prelude::*;

use crate::oracle::*;
use num_complex::Complex64;
use std::f64::consts::PI;

#[differentiable]
fn fft(a: &[Complex64]) -> Vec<Complex64> {
    let n = a.len();
    if n == 1 {
        return a.to_vec();
    }
    let (even, odd): (Vec<_>, Vec<_>) = a.chunks(2).map(|p| (p[0], p[1])).unzip();
    let (lo, hi): (Vec<Complex64>, Vec<Complex64>) = fft(&even)
        .into_iter()
        .zip(fft(&odd))
        .enumerate()
        .map(|(k, (e, o))| {
            let t = Complex64::new(0.0, -2.0 * PI * k as f64 / n as f64).exp() * o;
            (e + t, e - t)
        })
        .unzip();
    [lo, hi].concat()
}

#[sparse_jacobian]
fn spectrum(x: &[f64]) -> Vec<f64> {
    let signal: Vec<_> = x.iter().map(Complex64::from).collect();
    fft(&signal).iter().take(3).map(Complex64::norm_sqr).collect()
}

#[test]
fn matches_differences() {
    covers!(agrees, spectrum::bind(), spectrum, points(3, 4, -1.0, 1.0), 12);
}
