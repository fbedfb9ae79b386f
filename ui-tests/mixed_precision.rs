use sparse_jacobian::prelude::*;

#[sparse_jacobian]
fn f(x: &[f32], y: &mut [f64]) {
    y[0] = f64::from(x[0]);
}

fn main() {}
