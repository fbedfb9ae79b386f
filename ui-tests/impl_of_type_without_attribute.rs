use sparse_jacobian::prelude::*;

struct Point {
    x: f64,
}

#[differentiable]
impl Point {
    fn new(x: f64) -> Self {
        Self { x }
    }
}

#[sparse_jacobian]
fn f(u: &[f64]) -> f64 {
    Point::new(u[0]).x
}

fn main() {}
