use sparse_jacobian::prelude::*;

struct Workspace {
    square: f64,
}

#[sparse_jacobian]
fn f(x: &[f64], work: &mut Workspace) -> f64 {
    work.square = x[0] * x[0];
    work.square
}

fn main() {}
