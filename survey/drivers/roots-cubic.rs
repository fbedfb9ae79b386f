use roots::find_roots_cubic;
use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[1.1, -10.2, 26.0, -16.0]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    find_roots_cubic(x[0], x[1], x[2], x[3]).as_ref().to_vec()
}
