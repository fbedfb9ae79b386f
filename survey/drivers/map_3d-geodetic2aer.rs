use map_3d::{Ellipsoid, geodetic2aer};
use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[0.8, 0.2, 1500.0, 0.79, 0.21, 300.0]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    let (azimuth, elevation, range) = geodetic2aer(x[0], x[1], x[2], x[3], x[4], x[5], Ellipsoid::WGS84);
    vec![azimuth, elevation, range]
}
