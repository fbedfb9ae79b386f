use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[130.0, 70.0, 55.0], &[280.0, 40.0, 30.0]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    let (red, green, blue) = hsluv::hsluv_to_rgb(x[0], x[1], x[2]);
    vec![red, green, blue]
}
