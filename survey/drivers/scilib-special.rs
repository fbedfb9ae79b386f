use scilib::math::basic::{erf, kummer_function};
use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[0.7, 1.9, 0.4]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    vec![kummer_function(x[0], x[1], x[2]), erf(x[2])]
}
