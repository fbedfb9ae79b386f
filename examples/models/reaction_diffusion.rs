//! The Brusselator in the style of arrays: two species that react and diffuse on a periodic `n` by `n` grid.

use sparse_jacobian::Device;
use sparse_jacobian::array::{Array, zip};
use sparse_jacobian::prelude::*;

pub const A: f64 = 3.4;
pub const B: f64 = 1.0;

/// Time derivatives of the concentrations `x[species * n * n + i * n + j]`.
#[sparse_jacobian]
pub fn reaction_diffusion<D: Device>(x: &Array<f64, D>, n: usize) -> Array<f64, D> {
    let species = x.reshape([2, n, n]);
    let (u, v) = (species.slice(0, ..1), species.slice(0, 1..));
    let reaction = zip((&u, &v)).map(|(u, v)| u * u * v);
    let du = diffusion(n) * laplacian(&u) + B + &reaction - (A + 1.0) * &u;
    let dv = diffusion(n) * laplacian(&v) + A * &u - &reaction;
    du.concat(0, [dv]).flatten()
}

fn laplacian<D: Device>(field: &Array<f64, D>) -> Array<f64, D> {
    field.roll(1, 1) + field.roll(1, -1) + field.roll(2, 1) + field.roll(2, -1) - 4.0 * field
}

pub fn diffusion(n: usize) -> f64 {
    let dx = 1.0 / (n - 1) as f64;
    10.0 / (dx * dx)
}
