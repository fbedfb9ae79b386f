use sparse_jacobian::prelude::*;

#[sparse_jacobian]
fn f(x: &[f64], weights: &[f64]) -> f64 {
    x[0] * weights[0]
}

fn main() {
    let j = f::bind(&[2.0]).jacobian(&[1.0]).unwrap();
    println!("{j:?}");
}
