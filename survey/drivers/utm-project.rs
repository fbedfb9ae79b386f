use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[60.9, 17.1]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    let (northing, easting, convergence) = utm::to_utm_wgs84(x[0], x[1], 33);
    vec![northing, easting, convergence]
}
