use geoutils::Location;
use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[52.518611, 13.408056, 55.751667, 37.617778]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    let (start, end) = (Location::new(x[0], x[1]), Location::new(x[2], x[3]));
    vec![start.distance_to(&end).unwrap().meters()]
}
