use sparse_jacobian::prelude::*;

#[differentiable]
struct Disc(f64);

#[differentiable(definition = crate::Square)]
impl Disc {}

#[differentiable(definition = crate::Disc)]
struct Square(f64);

fn main() {}
