use sparse_jacobian::prelude::*;

struct Point {
    x: f64,
}

#[differentiable]
struct Body {
    position: Point,
}

#[sparse_jacobian]
fn f(u: &[f64]) -> f64 {
    let body = Body { position: Point { x: u[0] } };
    body.position.x
}

fn main() {}
