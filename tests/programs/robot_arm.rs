//! Inverse kinematics with quaternions: a generic struct with no attribute, and `successors`.

use num_traits::Float;
use sparse_jacobian::prelude::*;

use crate::oracle::*;

#[derive(Clone, Copy)]
struct Quaternion<T> {
    w: T,
    v: [T; 3],
}

impl<T: Float> Quaternion<T> {
    fn about(axis: usize, angle: T) -> Self {
        let (sin, w) = (angle / T::from(2).unwrap()).sin_cos();
        Self { w, v: std::array::from_fn(|k| if k == axis { sin } else { T::zero() }) }
    }

    fn then(self, other: Self) -> Self {
        let (a, b) = (self.v, other.v);
        let cross = |k: usize| a[(k + 1) % 3] * b[(k + 2) % 3] - a[(k + 2) % 3] * b[(k + 1) % 3];
        let w = (0..3).fold(self.w * other.w, |w, k| w - a[k] * b[k]);
        Self { w, v: std::array::from_fn(|k| self.w * b[k] + other.w * a[k] + cross(k)) }
    }

    fn rotate(&self, v: [T; 3]) -> [T; 3] {
        self.then(Self { w: T::zero(), v }).then(Self { w: self.w, v: self.v.map(T::neg) }).v
    }
}

fn distance<T: Float>(a: &[T], b: &[T]) -> T {
    a.iter().zip(b).fold(T::zero(), |sum, (&a, &b)| sum.hypot(a - b))
}

struct Joint {
    axis: usize,
    link: [f64; 3],
    limit: Option<std::ops::RangeInclusive<f64>>,
}

#[sparse_jacobian]
fn reach(angles: &[f64], joints: &[Joint], target: [f64; 3]) -> Vec<f64> {
    let mut orientation = Quaternion::about(0, 0.0);
    let mut tip = [0.0_f64; 3];
    let mut penalties = Vec::with_capacity(joints.len());
    for (Joint { axis, link, limit }, &angle) in joints.iter().zip(angles) {
        orientation = orientation.then(Quaternion::about(*axis, angle));
        for (tip, step) in tip.iter_mut().zip(orientation.rotate(*link)) {
            *tip += step;
        }
        penalties.push(
            if let Some(limit) = limit
                && !limit.contains(&angle)
            {
                angle - angle.clamp(*limit.start(), *limit.end())
            } else {
                0.0
            },
        );
    }
    [vec![distance(&target, &tip)], penalties].concat()
}

#[test]
fn robot_arm() {
    let joints = [0, 1, 2, 1].map(|axis| Joint {
        axis,
        link: [0.5, 0.1, 0.2],
        limit: (axis == 1).then_some(-0.5..=0.5),
    });
    let target = [0.4, 0.9, 0.3];
    agrees(&reach::bind(&joints, target), |x| reach(x, &joints, target), &points(4, 4, -1.5, 1.5));
}
