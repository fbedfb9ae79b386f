use sparse_jacobian::prelude::*;

#[sparse_jacobian]
fn f(x: &[f64]) -> f64 {
    x[0]
}

#[sparse_jacobian]
fn g(x: &[f64]) -> f64 {
    -x[0]
}

fn main() {
    let mut plan = f::bind().prepare(&[1.0]).unwrap();
    let _ = plan.evaluate(&g::bind(), &[2.0]);
}
