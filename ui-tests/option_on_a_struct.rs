use sparse_jacobian::prelude::*;

#[differentiable(name = Other)]
struct Point {
    x: f64,
}

fn main() {}
