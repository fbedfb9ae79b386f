use sparse_jacobian::prelude::*;

#[sparse_jacobian]
async fn f(x: &[f64]) -> f64 {
    x[0]
}

fn main() {}
