use sparse_jacobian::prelude::*;

#[sparse_jacobian]
fn f(x: &[f64]) -> f64 {
    let _later = async { x[0] * 2.0 };
    x[0]
}

fn main() {}
