use sparse_jacobian::prelude::*;

#[differentiable]
unsafe extern "C" {
    fn viscosity(t: f64) -> f64;
}

fn main() {}
