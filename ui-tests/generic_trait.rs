use sparse_jacobian::prelude::*;

#[differentiable]
trait Law<Settings> {
    fn stress(&self, strain: f64, settings: Settings) -> f64;
}

fn main() {}
