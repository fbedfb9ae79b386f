use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[0.8, 0.4], &[2.1, 1.7]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    vec![owens_t::owens_t(x[0], x[1])]
}
