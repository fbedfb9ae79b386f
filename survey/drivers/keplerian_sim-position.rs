use keplerian_sim::{Orbit, OrbitTrait};
use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] =
    &[&[0.3, 2.0, 0.4, 0.9, 1.3, 0.2, 1.5, 2.2], &[1.4, 2.0, 0.4, 0.9, 1.3, 0.2, 1.5, 2.2]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    let position = Orbit::new(x[0], x[1], x[2], x[3], x[4], x[5], x[6]).get_position_at_time(x[7]);
    vec![position.x, position.y, position.z]
}
