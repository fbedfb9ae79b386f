use sparse_jacobian::prelude::*;

#[sparse_jacobian]
fn f(x: &[f64]) -> f64 {
    unsafe { *x.as_ptr() }
}

fn main() {}
