use sparse_jacobian::prelude::*;

#[differentiable(slope(a) = b)]
fn product(a: f64, b: f64) -> f64 {
    a * b
}

#[sparse_jacobian]
fn f(x: &[f64]) -> f64 {
    product(x[0], x[1])
}

fn main() {}
