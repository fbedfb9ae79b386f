use sparse_jacobian::prelude::*;

#[sparse_jacobian]
fn f(x: &[f64], law: fn(f64) -> f64) -> f64 {
    law(x[0])
}

fn main() {}
