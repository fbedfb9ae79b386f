use seuif97::{OS, OT, ph};
use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[3.0, 500.0], &[0.1, 3000.0]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    vec![ph(x[0], x[1], OT), ph(x[0], x[1], OS)]
}
