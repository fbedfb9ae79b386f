use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[48.1, 9.3]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    let position = sun::pos(1_362_474_000_000, x[0], x[1]);
    vec![position.azimuth, position.altitude]
}
