use glam::{DMat3, DVec3};
use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[2.0, 0.5, 0.3, 1.7, 0.9]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    let matrix = DMat3::from_cols(DVec3::new(x[0], x[1], 0.2), DVec3::new(x[2], x[3], 0.1), DVec3::Z);
    let solution = matrix.inverse() * DVec3::new(1.0, x[4], 2.0);
    vec![solution.x, solution.y, solution.z]
}
