use sparse_jacobian::prelude::*;

#[sparse_jacobian]
fn f(x: &[f64], y: &mut [f64]) {
    y[0] = x[0];
}

fn main() {
    let mut plan = f::bind().outputs(1).prepare(&[1.0]).unwrap();
    let _ = plan.evaluate(&f::bind(), &[2.0]);
}
