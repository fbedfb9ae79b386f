use sparse_jacobian::prelude::*;

#[sparse_jacobian(wrt = u)]
fn f(x: &[f64], k: f64) -> f64 {
    k * x[0]
}

fn main() {}
