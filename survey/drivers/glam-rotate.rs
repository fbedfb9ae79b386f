use glam::{DQuat, DVec3};
use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[0.3, -0.5, 0.8, 1.1, 1.0, 2.0, 3.0]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    let rotation = DQuat::from_axis_angle(DVec3::new(x[0], x[1], x[2]).normalize(), x[3]);
    let moved = rotation * DVec3::new(x[4], x[5], x[6]);
    vec![moved.x, moved.y, moved.z]
}
