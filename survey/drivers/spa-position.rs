use chrono::DateTime;
use spa::{StdFloatOps, solar_position};
use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[48.1, 11.6]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    let time = DateTime::from_timestamp(1_718_962_200, 0).unwrap();
    let position = solar_position::<StdFloatOps>(time, x[0], x[1]).unwrap();
    vec![position.azimuth, position.zenith_angle]
}
