//! AC optimal power flow in polar form: the cheapest generation that meets all loads within the grid's limits.
//!
//! All quantities are per unit. The model is that of PGLib-OPF.

#[allow(dead_code, reason = "only the branches are shared")]
#[path = "power_flow.rs"]
mod network;

use sparse_jacobian::prelude::*;

use crate::formats::matpower::{Dispatch, Range};
pub use network::Grid;

const FREE: Range = f64::NEG_INFINITY..=f64::INFINITY;
const ZERO: Range = 0.0..=0.0;

/// The cost, and then the constraints. [`Opf::new`] lists the unknowns and the constraints.
#[sparse_jacobian]
pub fn opf(x: &[f64], y: &mut [f64], grid: &Grid, dispatch: &Dispatch) {
    let buses = grid.shunts.len();
    let (angle, x) = x.split_at(buses);
    let (magnitude, x) = x.split_at(buses);
    let (generation, flows) = x.split_at(2 * dispatch.generators.len());
    let (cost, y) = y.split_at_mut(1);
    let (p, y) = y.split_at_mut(buses);
    let (q, y) = y.split_at_mut(buses);
    let (references, branch_rows) = y.split_at_mut(dispatch.references.len());

    for (bus, (&(g, b), demand)) in grid.shunts.iter().zip(&dispatch.demands).enumerate() {
        (p[bus], q[bus]) = demand.load;
        // Most buses have no shunt, and need no entries for one.
        if g != 0.0 {
            p[bus] += g * magnitude[bus].powi(2);
        }
        if b != 0.0 {
            q[bus] -= b * magnitude[bus].powi(2);
        }
    }
    cost[0] = 0.0;
    for (generator, power) in dispatch.generators.iter().zip(generation.chunks(2)) {
        let [constant, linear, quadratic] = generator.cost;
        cost[0] += constant + power[0] * (linear + power[0] * quadratic);
        p[generator.bus] -= power[0];
        q[generator.bus] -= power[1];
    }
    for (row, &bus) in references.iter_mut().zip(&dispatch.references) {
        *row = angle[bus];
    }
    for ((branch, flow), rows) in grid.branches.iter().zip(flows.chunks(4)).zip(branch_rows.chunks_mut(7)) {
        let (from, to) = (branch.from, branch.to);
        let (p_from, q_from, p_to, q_to) = (flow[0], flow[1], flow[2], flow[3]);
        let difference = angle[from] - angle[to];
        let (sin, cos) = difference.sin_cos();
        let at_from = network::flow(branch.y_ff, branch.y_ft, magnitude[from], magnitude[to], sin, cos);
        let at_to = network::flow(branch.y_tt, branch.y_tf, magnitude[to], magnitude[from], -sin, cos);
        rows.copy_from_slice(&[
            at_from.0 - p_from,
            at_from.1 - q_from,
            at_to.0 - p_to,
            at_to.1 - q_to,
            difference,
            p_from * p_from + q_from * q_from,
            p_to * p_to + q_to * q_to,
        ]);
        p[from] += p_from;
        q[from] += q_from;
        p[to] += p_to;
        q[to] += q_to;
    }
}

/// What goes with [`opf`]: `opf::bind(&grid, &dispatch).outputs(1 + constraint_bounds.len())`.
pub struct Opf {
    pub grid: Grid,
    pub start: Vec<f64>,
    pub bounds: Vec<Range>,
    pub constraint_bounds: Vec<Range>,
}

impl Opf {
    pub fn new(dispatch: &Dispatch) -> Self {
        let Dispatch { case, demands, limits, generators, references, .. } = dispatch;
        let buses = demands.len();

        // Each bus's angle, each bus's magnitude, each generator's two powers, and each branch's four flows.
        let mut bounds = vec![FREE; buses];
        bounds.extend(demands.iter().map(|demand| demand.magnitude.clone()));
        bounds.extend(generators.iter().flat_map(|unit| [unit.active.clone(), unit.reactive.clone()]));
        bounds.extend(limits.iter().flat_map(|limit| vec![-limit.rating..=limit.rating; 4]));
        let mut start = vec![0.0; bounds.len()];
        start[buses..2 * buses].fill(1.0);

        // Each bus's active balance, each bus's reactive balance, and the reference angles. Then for each branch
        // the laws of its four flows, the difference of its angles, and the squared power at both ends.
        let mut constraint_bounds = vec![ZERO; 2 * buses + references.len()];
        constraint_bounds.extend(limits.iter().flat_map(|limit| {
            let rated = f64::NEG_INFINITY..=limit.rating.powi(2);
            [ZERO, ZERO, ZERO, ZERO, limit.angle.clone(), rated.clone(), rated]
        }));
        Self { grid: network::input(case).1, start, bounds, constraint_bounds }
    }
}
