use kurbo::{Affine, CubicBez, ParamCurve, Point};
use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[1.0, 2.0, 3.0, 2.5, 0.3, 0.7]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    let curve = CubicBez::new(
        Point::new(0.0, 0.0),
        Point::new(x[0], x[1]),
        Point::new(x[2], x[3]),
        Point::new(4.0, 1.0),
    );
    let point = (Affine::rotate(x[5]) * curve).eval(x[4]);
    vec![point.x, point.y]
}
