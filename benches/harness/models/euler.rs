//! The 1-D Euler equations on a periodic grid: MUSCL with a minmod limiter and the Rusanov flux.

use sparse_jacobian::prelude::*;

pub const GAMMA: f64 = 1.4;

/// Density, momentum and total energy.
pub type State = [f64; 3];

/// Time derivatives of the states, which are interleaved cell by cell.
#[sparse_jacobian]
pub fn euler(x: &[f64], y: &mut [f64], dx: f64) {
    let n = x.len() / 3;
    y.fill(0.0);
    for i in 0..n {
        let next = (i + 1) % n;
        let (a, b) = (state(x, (i + n - 1) % n), state(x, i));
        let (c, d) = (state(x, next), state(x, (i + 2) % n));
        let mut left = [0.0; 3];
        let mut right = [0.0; 3];
        for k in 0..3 {
            left[k] = b[k] + 0.5 * minmod(b[k] - a[k], c[k] - b[k]);
            right[k] = c[k] - 0.5 * minmod(c[k] - b[k], d[k] - c[k]);
        }
        let flux = rusanov(left, right);
        for k in 0..3 {
            y[3 * i + k] -= flux[k] / dx;
            y[3 * next + k] += flux[k] / dx;
        }
    }
}

#[differentiable]
fn state(x: &[f64], cell: usize) -> State {
    [x[3 * cell], x[3 * cell + 1], x[3 * cell + 2]]
}

#[differentiable]
fn minmod(a: f64, b: f64) -> f64 {
    if a * b <= 0.0 {
        0.0
    } else if a.abs() < b.abs() {
        a
    } else {
        b
    }
}

#[differentiable]
fn rusanov(left: State, right: State) -> State {
    let (flux_left, speed_left) = flux_and_speed(left);
    let (flux_right, speed_right) = flux_and_speed(right);
    let speed = speed_left.max(speed_right);
    let mut flux = [0.0; 3];
    for k in 0..3 {
        flux[k] = 0.5 * (flux_left[k] + flux_right[k] - speed * (right[k] - left[k]));
    }
    flux
}

/// The physical flux and the fastest wave speed.
#[differentiable]
fn flux_and_speed([density, momentum, energy]: State) -> (State, f64) {
    let velocity = momentum / density;
    let pressure = (GAMMA - 1.0) * (energy - 0.5 * momentum * velocity);
    let sound = (GAMMA * pressure / density).sqrt();
    let flux = [momentum, momentum * velocity + pressure, (energy + pressure) * velocity];
    (flux, velocity.abs() + sound)
}

/// Waves of unrelated lengths and one jump, so that every branch is taken and none is tied.
pub fn input(cells: usize) -> Vec<f64> {
    let cell = |i: usize| {
        let wave = |frequency: f64| (frequency * i as f64 + 1.0).sin();
        let jump = if i < cells / 2 { 1.0 } else { 0.5 };
        let density = jump + 0.2 * wave(0.031);
        let velocity = 0.5 * wave(0.047);
        let pressure = jump + 0.3 * wave(0.023);
        let momentum = density * velocity;
        [density, momentum, pressure / (GAMMA - 1.0) + 0.5 * momentum * velocity]
    };
    (0..cells).flat_map(cell).collect()
}
