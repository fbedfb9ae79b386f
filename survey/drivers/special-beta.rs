use sparse_jacobian::sparse_jacobian;
use special::{Beta, Gamma};

const POINTS: &[&[f64]] = &[&[0.4, 2.2, 3.1]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    vec![x[0].inc_beta(x[1], x[2], x[1].ln_beta(x[2])), x[1].digamma()]
}
