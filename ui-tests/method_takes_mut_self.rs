use sparse_jacobian::prelude::*;

struct Model(f64);

#[differentiable]
impl Model {
    #[sparse_jacobian]
    fn rhs(&mut self, x: &[f64]) -> f64 {
        self.0 * x[0]
    }
}

fn main() {}
