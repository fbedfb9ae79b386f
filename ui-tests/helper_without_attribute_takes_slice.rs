use sparse_jacobian::prelude::*;

fn total(values: &[f64]) -> f64 {
    values.iter().sum()
}

#[sparse_jacobian]
fn f(x: &[f64]) -> f64 {
    total(x)
}

fn main() {}
