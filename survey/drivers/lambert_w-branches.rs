use lambert_w::{lambert_w0, lambert_wm1};
use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[1.3, -0.2], &[250.0, -0.01]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    vec![lambert_w0(x[0]), lambert_wm1(x[1])]
}
