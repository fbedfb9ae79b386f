use sparse_jacobian::prelude::*;

#[differentiable]
async fn square(v: f64) -> f64 {
    v * v
}

fn main() {}
