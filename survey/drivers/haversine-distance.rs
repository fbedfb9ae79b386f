use haversine::{Location, Units};
use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[52.5, 13.4, 55.7, 37.6]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    let (start, end) =
        (Location { latitude: x[0], longitude: x[1] }, Location { latitude: x[2], longitude: x[3] });
    vec![haversine::distance(start, end, Units::Kilometers)]
}
