use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[0.37]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    let (point, distance) = astro::lunar::geocent_ecl_pos(2_448_724.5 + 100.0 * x[0]);
    vec![point.long, point.lat, distance]
}
