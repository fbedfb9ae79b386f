use sparse_jacobian::prelude::*;

#[sparse_jacobian]
fn f(x: &[f64], y: &mut [f64]) {
    y[0] = x[0];
}

fn main() {
    let _ = f::bind().jacobian(&[1.0]);
}
