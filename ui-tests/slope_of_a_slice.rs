use sparse_jacobian::prelude::*;

#[differentiable(slope(values) = 1.0)]
fn total(values: &[f64]) -> f64 {
    values.iter().sum()
}

fn main() {}
