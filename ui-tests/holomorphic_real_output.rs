use num_complex::Complex64;
use sparse_jacobian::prelude::*;

#[sparse_jacobian(holomorphic)]
fn f(z: &[Complex64], y: &mut [f64]) {
    y[0] = z[0].norm();
}

fn main() {}
