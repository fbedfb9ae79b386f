use sparse_jacobian::prelude::*;

#[sparse_jacobian]
struct Point {
    x: f64,
}

fn main() {}
