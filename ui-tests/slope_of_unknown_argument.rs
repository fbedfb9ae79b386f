use sparse_jacobian::prelude::*;

#[differentiable(slope(x) = 2.0 * v)]
fn square(v: f64) -> f64 {
    v * v
}

fn main() {}
