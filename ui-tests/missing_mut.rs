use sparse_jacobian::prelude::*;

#[sparse_jacobian]
fn f(x: &[f64]) -> f64 {
    let total = x[0];
    total += x[1];
    total
}

fn main() {}
