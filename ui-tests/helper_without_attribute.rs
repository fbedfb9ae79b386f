use sparse_jacobian::prelude::*;

fn square(v: f64) -> f64 {
    v * v
}

#[sparse_jacobian]
fn f(x: &[f64]) -> f64 {
    square(x[0])
}

fn main() {}
