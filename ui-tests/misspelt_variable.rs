use sparse_jacobian::prelude::*;

#[sparse_jacobian]
fn f(x: &[f64], stiffness: f64) -> f64 {
    stifness * x[0]
}

fn main() {}
