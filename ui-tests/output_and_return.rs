use sparse_jacobian::prelude::*;

#[sparse_jacobian(output = y)]
fn f(x: &[f64], y: &mut [f64]) -> f64 {
    y[0] = x[0];
    y[0]
}

fn main() {}
