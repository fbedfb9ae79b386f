use sparse_jacobian::prelude::*;

#[differentiable]
struct Disc(f64);

#[differentiable]
impl Disc {
    #[differentiable(skip)]
    fn of_area(area: f64) -> Self {
        Self(area.sqrt())
    }
}

#[sparse_jacobian]
fn model(x: &[f64]) -> f64 {
    Disc::of_area(x[0]).0
}

fn main() {}
