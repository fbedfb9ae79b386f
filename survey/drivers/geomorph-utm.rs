use geomorph::{Coord, Utm};
use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[-23.0095839, -43.4361816]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    let utm = Utm::from(Coord::new(x[0], x[1]));
    vec![utm.easting, utm.northing]
}
