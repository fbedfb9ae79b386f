use sparse_jacobian::prelude::*;

#[sparse_jacobian]
fn f(x: &[f64; 2]) -> f64 {
    let pair: (f64, f64) = unsafe { std::mem::transmute(*x) };
    pair.0
}

fn main() {}
