use sparse_jacobian::prelude::*;

#[sparse_jacobian]
fn f(x: &[f64]) -> f64 {
    let copy = x.to_vec();
    let moved = copy;
    copy[0] * moved[1]
}

fn main() {}
