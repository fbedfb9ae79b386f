use sparse_jacobian::prelude::*;

#[sparse_jacobian]
fn f(x: Vec<f64>) -> f64 {
    x[0]
}

fn main() {}
