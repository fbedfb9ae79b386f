use sparse_jacobian::prelude::*;

struct Spring(f64);

impl Spring {
    fn force(&self, stretch: f64) -> f64 {
        self.0 * stretch
    }
}

#[sparse_jacobian]
fn f(x: &[f64], spring: &Spring) -> f64 {
    spring.force(x[0])
}

fn main() {}
