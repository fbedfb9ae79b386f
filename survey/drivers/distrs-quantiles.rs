use distrs::{Normal, StudentsT};
use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[0.8, 1.5, 2.0]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    vec![Normal::cdf(x[0], x[1], x[2]), Normal::ppf(x[0], x[1], x[2]), StudentsT::cdf(x[1], 5)]
}
