use dubins_paths::f64::{DubinsPath, PosRot};
use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[0.3, 5.0, 4.0, 1.1, 1.5]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    let (start, end) = (PosRot::from_floats(0.0, 0.0, x[0]), PosRot::from_floats(x[1], x[2], x[3]));
    vec![DubinsPath::shortest_from(start, end, x[4]).unwrap().length()]
}
