use sparse_jacobian::prelude::*;

#[differentiable(slope(v) = v.cos())]
fn both(v: f64) -> (f64, f64) {
    v.sin_cos()
}

fn main() {}
