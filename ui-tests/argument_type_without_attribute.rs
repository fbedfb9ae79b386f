use sparse_jacobian::prelude::*;

#[derive(Default)]
struct Point {
    x: f64,
}

#[differentiable]
fn shift(p: &mut Point, by: f64) {
    p.x += by;
}

#[sparse_jacobian]
fn f(u: &[f64]) -> f64 {
    let mut p = Point::default();
    shift(&mut p, u[0]);
    p.x
}

fn main() {}
