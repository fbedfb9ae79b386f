use cubic_spline::{Points, SplineOpts};
use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[1.0, 2.0, 3.0, 0.5]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    let points = Points::from(&[(0.0, 0.0), (x[0], x[1]), (x[2], x[3]), (5.0, 1.0)]);
    let spline = points.calc_spline(&SplineOpts::new().num_of_segments(3)).unwrap();
    spline.get_ref().iter().map(|point| point.y).collect()
}
