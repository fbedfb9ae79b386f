use sparse_jacobian::prelude::*;

#[differentiable]
trait System {
    fn rhs(&self, x: &[f64]) -> f64;
}

struct Model(f64);

#[differentiable]
impl System for Model {
    #[sparse_jacobian]
    fn rhs(&self, x: &[f64]) -> f64 {
        self.0 * x[0]
    }
}

fn main() {}
