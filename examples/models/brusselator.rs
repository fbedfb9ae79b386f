//! Reaction and diffusion of two species on a periodic `n` by `n` grid.

use sparse_jacobian::prelude::*;

pub const A: f64 = 3.4;
pub const B: f64 = 1.0;

/// Time derivatives of the concentrations `x[species * n * n + i * n + j]`.
#[sparse_jacobian]
pub fn brusselator(x: &[f64], y: &mut [f64], n: usize) {
    let alpha = diffusion(n);
    let (u, v) = x.split_at(n * n);
    let (du, dv) = y.split_at_mut(n * n);
    for i in 0..n {
        for j in 0..n {
            let k = i * n + j;
            let reaction = u[k] * u[k] * v[k];
            du[k] = alpha * laplacian(u, i, j, n) + B + reaction - (A + 1.0) * u[k];
            dv[k] = alpha * laplacian(v, i, j, n) + A * u[k] - reaction;
        }
    }
}

#[differentiable]
pub fn laplacian(field: &[f64], i: usize, j: usize, n: usize) -> f64 {
    let (up, down) = neighbors(i, n);
    let (left, right) = neighbors(j, n);
    field[up * n + j] + field[down * n + j] + field[i * n + left] + field[i * n + right]
        - 4.0 * field[i * n + j]
}

/// The indices before and after `i` on a ring of `n`.
pub fn neighbors(i: usize, n: usize) -> (usize, usize) {
    (if i == 0 { n - 1 } else { i - 1 }, if i == n - 1 { 0 } else { i + 1 })
}

pub fn diffusion(n: usize) -> f64 {
    let dx = 1.0 / (n - 1) as f64;
    10.0 / (dx * dx)
}

/// One ridge for each species, at right angles to each other.
pub fn input(n: usize) -> Vec<f64> {
    let ridge = |i: usize| {
        let position = i as f64 / (n - 1) as f64;
        (position * (1.0 - position)).powf(1.5)
    };
    let u = (0..n * n).map(|k| 22.0 * ridge(k % n));
    let v = (0..n * n).map(|k| 27.0 * ridge(k / n));
    u.chain(v).collect()
}
