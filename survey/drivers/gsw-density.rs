use gsw::volume::{rho, sound_speed};
use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[34.7, 12.0, 500.0]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    vec![rho(x[0], x[1], x[2]).unwrap(), sound_speed(x[0], x[1], x[2]).unwrap()]
}
