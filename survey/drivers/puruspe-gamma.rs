use puruspe::{gamma, gammp, ln_gamma};
use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[2.5, 1.2], &[1.7, 6.1]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    vec![ln_gamma(x[0]), gamma(x[0]), gammp(x[0], x[1])]
}
