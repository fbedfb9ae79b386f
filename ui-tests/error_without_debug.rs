use sparse_jacobian::prelude::*;

struct Negative;

#[sparse_jacobian]
fn f(x: &[f64]) -> Result<f64, Negative> {
    if x[0] < 0.0 { Err(Negative) } else { Ok(x[0].sqrt()) }
}

fn main() {}
