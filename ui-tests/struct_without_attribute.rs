use sparse_jacobian::prelude::*;

struct Point {
    x: f64,
    y: f64,
}

#[sparse_jacobian]
fn f(u: &[f64]) -> f64 {
    let p = Point { x: u[0], y: u[1] };
    p.x * p.y
}

fn main() {}
