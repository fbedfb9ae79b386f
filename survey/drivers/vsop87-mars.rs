use sparse_jacobian::sparse_jacobian;
use vsop87::KeplerianElements;

const POINTS: &[&[f64]] = &[&[40.0]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    let elements = vsop87::mars(2_451_545.0 + x[0]);
    let kepler = KeplerianElements::from(elements);
    vec![elements.l, kepler.eccentricity()]
}
