use sparse_jacobian::prelude::*;

#[sparse_jacobian]
fn f(x: &[f64]) -> f64 {
    unsafe { *(&x[0] as *const f64) }
}

fn main() {}
