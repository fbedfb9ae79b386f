use seuif97::{OH, OS, OV, pt};
use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[3.0, 27.0], &[0.1, 420.0], &[60.0, 380.0]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    vec![pt(x[0], x[1], OH), pt(x[0], x[1], OS), pt(x[0], x[1], OV)]
}
