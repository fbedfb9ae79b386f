use sparse_jacobian::prelude::*;

#[sparse_jacobian(parameters(y, a))]
fn f(x: &[f64], y: &mut [f64], a: f64) {
    y[0] = a * x[0];
}

fn main() {}
