use s2::latlng::LatLng;
use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[52.5, 13.4, 55.7, 37.6]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    let (start, end) = (LatLng::from_degrees(x[0], x[1]), LatLng::from_degrees(x[2], x[3]));
    vec![start.distance(&end).rad()]
}
