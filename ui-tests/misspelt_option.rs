use sparse_jacobian::prelude::*;

#[sparse_jacobian(wtr = x)]
fn f(x: &[f64], weights: &[f64]) -> f64 {
    x[0] * weights[0]
}

fn main() {
    let _ = f::bind(&[2.0]).jacobian(&[1.0]);
}
