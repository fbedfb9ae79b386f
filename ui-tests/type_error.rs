use sparse_jacobian::prelude::*;

#[sparse_jacobian]
fn f(x: &[f64]) -> f64 {
    let count: usize = "three";
    x[count]
}

fn main() {}
