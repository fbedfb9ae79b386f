//! A controller: &mut self methods, mem::replace, successors, Range::contains.
use sparse_jacobian::prelude::*;

use crate::oracle::*;

#[differentiable]
struct Pid {
    gains: (f64, f64, f64),
    integral: f64,
    last: Option<f64>,
}
#[differentiable]
impl Pid {
    fn update(&mut self, error: f64, dt: f64) -> f64 {
        let (kp, ki, kd) = self.gains;
        let slope = self.last.replace(error).map_or(0.0, |old| (error - old) / dt);
        let u = kp * error + ki * self.integral + kd * slope;
        if (-1.0..=1.0).contains(&u) {
            self.integral += error * dt;
            u
        } else {
            u.signum()
        }
    }
}

#[sparse_jacobian]
fn step_response(k: &[f64], dt: f64) -> Vec<f64> {
    let mut pid = Pid { gains: (k[0], k[1], k[2] * 0.1), integral: 0.0, last: None };
    std::iter::successors(Some(0.0), |&y| Some(y + dt * (pid.update(1.0 - y, dt) - y)))
        .skip(1)
        .take(5)
        .collect()
}

#[test]
fn matches_differences() {
    let points = [[0.5, 0.3, 0.2], [1.4, 0.6, 0.1], [0.8, 1.7, 0.9]];
    covers!(agrees, step_response::bind(0.2), |k: &[f64]| step_response(k, 0.2), points, 15);
}
