use puruspe::{Jn, Yn};
use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[2.5], &[11.3]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    vec![Jn(2, x[0]), Yn(1, x[0])]
}
