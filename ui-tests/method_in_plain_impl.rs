use sparse_jacobian::prelude::*;

struct Model(f64);

impl Model {
    #[sparse_jacobian]
    fn rhs(&self, x: &[f64]) -> f64 {
        self.0 * x[0]
    }
}

fn main() {}
