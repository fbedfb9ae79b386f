use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[5.0, 4.5, 0.05, 0.3, 1.2]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    vec![black_scholes::call(x[0], x[1], x[2], x[3], x[4])]
}
