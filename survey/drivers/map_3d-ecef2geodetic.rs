use map_3d::{Ellipsoid, ecef2geodetic};
use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[4200000.0, 1100000.0, 4800000.0]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    let (latitude, longitude, altitude) = ecef2geodetic(x[0], x[1], x[2], Ellipsoid::WGS84);
    vec![latitude, longitude, altitude]
}
