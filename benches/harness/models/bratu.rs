//! The Bratu problem on the unit square: `n` by `n` interior points, zero on the boundary.

use sparse_jacobian::prelude::*;

pub const LAMBDA: f64 = 6.0;

/// The residual of `-laplace(u) - LAMBDA * exp(u)`, scaled by the squared spacing.
#[sparse_jacobian]
pub fn bratu(x: &[f64], y: &mut [f64], n: usize) {
    let h = spacing(n);
    for i in 0..n {
        for j in 0..n {
            let k = i * n + j;
            let up = if i > 0 { x[k - n] } else { 0.0 };
            let left = if j > 0 { x[k - 1] } else { 0.0 };
            let right = if j + 1 < n { x[k + 1] } else { 0.0 };
            let down = if i + 1 < n { x[k + n] } else { 0.0 };
            y[k] = 4.0 * x[k] - up - left - right - down - h * h * LAMBDA * x[k].exp();
        }
    }
}

pub fn spacing(n: usize) -> f64 {
    1.0 / (n + 1) as f64
}

/// A dome of about the solution's height.
pub fn input(n: usize) -> Vec<f64> {
    let arch = |i: usize| (std::f64::consts::PI * (i + 1) as f64 * spacing(n)).sin();
    (0..n * n).map(|k| 0.8 * arch(k / n) * arch(k % n)).collect()
}
