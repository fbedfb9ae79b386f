use sparse_jacobian::prelude::*;

#[differentiable]
struct Tile(f64);

#[differentiable]
impl Tile {
    #[differentiable(skip)]
    fn area(&self) -> f64 {
        self.0 * self.0
    }
}

#[sparse_jacobian]
fn model(x: &[f64]) -> f64 {
    2.0 * Tile(x[0]).area().sqrt()
}

fn main() {}
