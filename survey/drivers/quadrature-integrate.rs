use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[0.7, 0.2, 1.9]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    vec![quadrature::integrate(|t| (-x[0] * t * t).exp(), x[1], x[2], 1e-10).integral]
}
