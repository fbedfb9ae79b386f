use sparse_jacobian::prelude::*;

#[sparse_jacobian]
fn f(x: &[f64]) -> Vec<Vec<f64>> {
    vec![x.to_vec()]
}

fn main() {}
