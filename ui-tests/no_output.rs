use sparse_jacobian::prelude::*;

#[sparse_jacobian]
fn f(x: &[f64]) {
    println!("{}", x[0]);
}

fn main() {}
