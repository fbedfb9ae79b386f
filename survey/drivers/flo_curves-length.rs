use flo_curves::bezier::{Curve, curve_length};
use flo_curves::{BezierCurve, BezierCurveFactory, Coord2};
use sparse_jacobian::sparse_jacobian;

const POINTS: &[&[f64]] = &[&[1.0, 2.0, 3.0, 2.5, 0.3]];

#[sparse_jacobian]
fn model(x: &[f64]) -> Vec<f64> {
    let curve =
        Curve::from_points(Coord2(0.0, 0.0), (Coord2(x[0], x[1]), Coord2(x[2], x[3])), Coord2(4.0, 1.0));
    let point = curve.point_at_pos(x[4]);
    vec![point.0, point.1, curve_length(&curve, 0.01)]
}
