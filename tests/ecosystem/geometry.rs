//! nalgebra's points, rotations and poses.

use nalgebra::{
    Isometry2, Isometry3, Point2, Point3, Rotation2, Rotation3, Unit, UnitQuaternion, Vector2, Vector3,
};
use sparse_jacobian::prelude::*;

use crate::oracle::{agrees, assert_close, dense, differences, points};

#[sparse_jacobian]
fn turns(x: &[f64], mount: &Isometry3<f64>, mark: Point3<f64>) -> Vec<f64> {
    let vector = Vector3::new(x[0], x[1], x[2]);
    let pose = mount * Isometry3::new(Vector3::new(x[3], 0.0, 1.0), vector);
    let results = [
        (pose * mark).coords,
        mount.inverse_transform_point(&(mark + vector)) - Point3::origin(),
        Rotation3::new(vector) * mark.coords,
        Rotation3::from_axis_angle(&Vector3::y_axis(), x[3]) * mark.coords,
        Rotation3::from_euler_angles(x[0], 0.2, x[3]).transform_vector(&mark.coords),
        UnitQuaternion::from_axis_angle(&Unit::new_normalize(mark.coords + vector), 0.4) * Vector3::x(),
        UnitQuaternion::from_scaled_axis(vector).scaled_axis(),
        Rotation3::from_scaled_axis(vector).scaled_axis(),
    ];
    results.iter().flat_map(|v| v.iter().copied()).collect()
}

#[test]
fn rotations_have_their_derivative_at_the_identity_too() {
    let mount = Isometry3::new(Vector3::new(0.1, 0.2, 0.3), Vector3::new(0.5, -0.4, 0.1));
    let mark = Point3::new(1.0, -2.0, 0.5);
    let f = turns::bind(&mount, mark);
    // nalgebra's logarithm of a rotation matrix is too noisy near the identity for differences.
    let plain = |x: &[f64]| {
        let mut y = turns(x, &mount, mark);
        y[21..].copy_from_slice(&x[..3]);
        y
    };
    let near = [0.01, 0.02, 0.04, 0.07].map(|size| vec![size, -0.5 * size, 0.3 * size, size]);
    agrees(&f, plain, &[&[vec![0.0; 4]], &near[..], &points(2, 4, -1.5, 1.5)].concat());
}

#[sparse_jacobian]
fn odometry(x: &[f64], measured: &[Isometry2<f64>]) -> Vec<f64> {
    let pose = |k: usize| Isometry2::new(Vector2::new(x[3 * k], x[3 * k + 1]), x[3 * k + 2]);
    let mut out = Vec::new();
    for (k, step) in measured.iter().enumerate() {
        let error = step.inverse() * pose(k).inverse() * pose(k + 1);
        let tip = Rotation2::new(x[3 * k]) * Point2::new(1.0, 0.0);
        out.extend([error.translation.x, error.translation.vector.y + tip.y, error.rotation.angle()]);
    }
    out
}

#[test]
fn a_pose_graph_in_the_plane() {
    let measured = [0.1, -0.3].map(|turn| Isometry2::new(Vector2::new(1.0, turn), turn));
    agrees(&odometry::bind(&measured), |x: &[f64]| odometry(x, &measured), &points(2, 9, -1.0, 1.0));
}

#[sparse_jacobian]
fn blends(x: &[f64], start: UnitQuaternion<f64>) -> Vec<f64> {
    let v = Vector3::new(x[0], x[1], x[2]);
    let (turned, t) = (start * UnitQuaternion::new(v), 1.0 + x[0]);
    let results = [
        start.slerp(&turned, t) * Vector3::x(),
        turned.to_rotation_matrix().slerp(&start.to_rotation_matrix(), 0.3) * Vector3::y(),
        Rotation3::rotation_between(&Vector3::x(), &(Vector3::x() + 2.0 * v)).unwrap() * Vector3::z(),
        start.imag().lerp(&v, t),
    ];
    results.iter().flat_map(|v| v.iter().copied()).collect()
}

#[test]
fn interpolation_has_its_derivative_where_nalgebra_takes_a_shortcut() {
    let start = UnitQuaternion::from_euler_angles(0.3, -0.2, 0.9);
    let (f, plain) = (blends::bind(start), |x: &[f64]| blends(x, start));
    for x in [[0.0; 3], [0.1, -0.2, 0.3], [-0.6, 0.5, 0.7]] {
        let plan = f.prepare(&x).unwrap();
        assert_close(&[plan.value()], &[plain(&x)], 1e-13);
        // nalgebra's own values are noisy near the shortcut, so differences are a poor judge.
        assert_close(&dense(plan.jacobian()), &differences(&plain, &x), 1e-5);
    }
}
