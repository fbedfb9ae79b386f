use num_complex::Complex64;
use sparse_jacobian::prelude::*;

#[sparse_jacobian(holomorphic)]
fn f(z: &[Complex64]) -> Complex64 {
    z[0] * z[1].conj()
}

fn main() {}
