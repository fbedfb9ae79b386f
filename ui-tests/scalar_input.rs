use sparse_jacobian::prelude::*;

#[sparse_jacobian(wrt = t)]
fn f(t: f64) -> f64 {
    t * t
}

fn main() {}
