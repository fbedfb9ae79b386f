use polylog::{Li2, Li3};
use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[0.3], &[-2.5]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    vec![x[0].li2(), x[0].li3()]
}
