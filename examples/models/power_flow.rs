//! Power injections of an AC grid in polar form. All quantities are per unit.

use sparse_jacobian::prelude::*;

use crate::formats::grid::{self, Case};

/// Conductance and susceptance.
pub type Admittance = (f64, f64);

/// A line or transformer: `y_ft` relates the current at `from` to the voltage at `to`, and so on.
pub struct Branch {
    pub from: usize,
    pub to: usize,
    pub y_ff: Admittance,
    pub y_ft: Admittance,
    pub y_tf: Admittance,
    pub y_tt: Admittance,
}

pub struct Grid {
    /// One for each bus.
    pub shunts: Vec<Admittance>,
    pub branches: Vec<Branch>,
}

/// Active then reactive injections, from voltage angles then magnitudes.
#[sparse_jacobian]
pub fn power_flow(x: &[f64], y: &mut [f64], grid: &Grid) {
    let (angle, magnitude) = x.split_at(grid.shunts.len());
    let (p, q) = y.split_at_mut(grid.shunts.len());
    for (bus, &(g, b)) in grid.shunts.iter().enumerate() {
        let squared = magnitude[bus] * magnitude[bus];
        p[bus] = g * squared;
        q[bus] = -b * squared;
    }
    for branch in &grid.branches {
        let (from, to) = (branch.from, branch.to);
        let (sin, cos) = (angle[from] - angle[to]).sin_cos();
        let (p_from, q_from) = flow(branch.y_ff, branch.y_ft, magnitude[from], magnitude[to], sin, cos);
        let (p_to, q_to) = flow(branch.y_tt, branch.y_tf, magnitude[to], magnitude[from], -sin, cos);
        p[from] += p_from;
        q[from] += q_from;
        p[to] += p_to;
        q[to] += q_to;
    }
}

/// The power entering a branch at its near end; `sin` and `cos` are of near minus far angle.
#[differentiable]
pub fn flow(own: Admittance, mutual: Admittance, near: f64, far: f64, sin: f64, cos: f64) -> (f64, f64) {
    let (g, b) = mutual;
    let p = near * (near * own.0 + far * (g * cos + b * sin));
    let q = near * (far * (g * sin - b * cos) - near * own.1);
    (p, q)
}

/// The stored voltages of a case, and its admittances.
pub fn input(case: &Case) -> (Vec<f64>, Grid) {
    let angles = case.buses.iter().map(|bus| bus.angle);
    let magnitudes = case.buses.iter().map(|bus| bus.magnitude);
    let shunts = case.buses.iter().map(|bus| bus.shunt).collect();
    (
        angles.chain(magnitudes).collect(),
        Grid { shunts, branches: case.branches.iter().map(admittances).collect() },
    )
}

fn admittances(
    &grid::Branch { from, to, resistance: r, reactance: x, charging, tap, shift }: &grid::Branch,
) -> Branch {
    let (g, b) = (r / (r * r + x * x), -x / (r * r + x * x));
    let own_b = b + charging / 2.0;
    let mutual = |shift: f64| {
        let (sin, cos) = shift.sin_cos();
        ((b * sin - g * cos) / tap, -(g * sin + b * cos) / tap)
    };
    let y_ff = (g / (tap * tap), own_b / (tap * tap));
    Branch { from, to, y_ff, y_ft: mutual(shift), y_tf: mutual(-shift), y_tt: (g, own_b) }
}
