use sparse_jacobian::prelude::*;

#[sparse_jacobian]
fn f(x: &[f64]) -> f64 {
    f64::from_bits(x[0].to_bits() >> 1)
}

fn main() {}
