//! A delayed dose in three compartments: a `VecDeque` of history, a table with early returns, scratch space.

use std::collections::VecDeque;

use sparse_jacobian::prelude::*;

use crate::oracle::*;

const EFFECT: [(f64, f64); 4] = [(0.2, 0.0), (0.4, 0.3), (0.6, 0.9), (0.8, 1.0)];

#[differentiable]
fn effect(level: f64) -> f64 {
    if level <= EFFECT[0].0 {
        return EFFECT[0].1;
    }
    for pair in EFFECT.windows(2) {
        let ((x0, y0), (x1, y1)) = (pair[0], pair[1]);
        if level < x1 {
            return y0 + (y1 - y0) * (level - x0) / (x1 - x0);
        }
    }
    1.0
}

#[sparse_jacobian]
fn course(rates: &[f64], seen: &mut [f64], amounts: &mut Vec<f64>, doses: &[(usize, f64)]) {
    amounts.clear();
    amounts.resize(3, 0.0);
    let mut history: VecDeque<f64> = VecDeque::from(vec![0.0; 2]);
    let mut doses = doses.iter().peekable();
    for (hour, seen) in seen.iter_mut().enumerate() {
        while let Some((_, dose)) = doses.next_if(|(at, _)| *at == hour) {
            amounts[0] += dose;
        }
        history.push_back(rates[0] * amounts[0]);
        amounts[0] -= history.back().unwrap();
        let absorbed = history.pop_front().unwrap_or_default();
        let exchange = rates[1] * (amounts[1] - amounts[2]);
        amounts[1] += absorbed - exchange - rates[2] * amounts[1];
        amounts[2] += exchange;
        *seen = effect(amounts[1]);
    }
}

#[test]
fn pharmacokinetics() {
    let doses = [(0, 2.0), (3, 1.0)];
    let plain = in_place(8, |x, y| course(x, y, &mut Vec::new(), &doses));
    let amounts = Vec::new();
    let f = course::bind(&amounts, &doses).outputs(8);
    agrees(&f, plain, &[[0.01, 0.1, 0.1], [0.31, 0.2, 0.1], [0.9, 0.05, 0.02]]);
}
