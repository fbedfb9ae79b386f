use sparse_jacobian::prelude::*;

#[sparse_jacobian]
unsafe fn f(x: &[f64]) -> f64 {
    x[0]
}

fn main() {}
