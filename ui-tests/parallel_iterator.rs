use sparse_jacobian::prelude::*;

trait Parallel {
    fn par_iter(&self) -> std::slice::Iter<'_, f64>;
}

impl Parallel for [f64] {
    fn par_iter(&self) -> std::slice::Iter<'_, f64> {
        self.iter()
    }
}

#[sparse_jacobian]
fn f(x: &[f64]) -> f64 {
    x.par_split(|v| *v > 0.0).sum()
}

fn main() {}
