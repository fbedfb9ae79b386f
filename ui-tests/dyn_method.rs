use sparse_jacobian::prelude::*;

trait Law {
    fn stress(&self, strain: f64) -> f64;
}

#[sparse_jacobian]
fn f(x: &[f64], law: &dyn Law) -> f64 {
    law.stress(x[0])
}

fn main() {}
