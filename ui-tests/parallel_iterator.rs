use rayon::prelude::*;
use sparse_jacobian::prelude::*;

#[sparse_jacobian]
fn f(x: &[f64]) -> f64 {
    x.par_split(|v| *v > 0.0).map(|run| run[0]).sum()
}

fn main() {}
