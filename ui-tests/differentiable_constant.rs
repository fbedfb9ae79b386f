use sparse_jacobian::prelude::*;

#[differentiable]
const GRAVITY: f64 = 9.81;

fn main() {}
