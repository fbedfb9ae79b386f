use sparse_jacobian::{Device, array::Array, prelude::*};

#[sparse_jacobian]
fn ambiguous<D: Device>(u: &Array<f64, D>, a: &Array<f64, D>) -> Array<f64, D> {
    a.dot(u)
}

#[sparse_jacobian(wrt = k)]
fn by_a_number<D: Device>(u: &Array<f64, D>, k: f64) -> Array<f64, D> {
    k * u
}

#[sparse_jacobian(holomorphic)]
fn no_output<D: Device>(_u: &Array<f64, D>) {}

fn main() {}
