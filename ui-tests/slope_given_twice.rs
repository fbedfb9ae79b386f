use sparse_jacobian::prelude::*;

#[differentiable(slope(v) = 2.0 * v, slope(v) = v + v)]
fn square(v: f64) -> f64 {
    v * v
}

fn main() {}
