use geographiclib_rs::{Geodesic, InverseGeodesic};
use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[40.6, -73.8, 51.6, -0.5]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    let distance: f64 = Geodesic::wgs84().inverse(x[0], x[1], x[2], x[3]);
    vec![distance]
}
