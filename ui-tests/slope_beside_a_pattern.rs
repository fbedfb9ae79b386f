use sparse_jacobian::prelude::*;

#[differentiable(slope(v) = a)]
fn line(v: f64, (a, b): (f64, f64)) -> f64 {
    a * v + b
}

fn main() {}
