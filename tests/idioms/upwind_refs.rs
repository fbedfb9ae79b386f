//! Upwinding: arms that yield references to constant and unknown numbers and arrays.
use sparse_jacobian::prelude::*;

use crate::oracle::*;

#[sparse_jacobian(wrt = q)]
fn donor(q: &[f64], inflow: &[f64; 2]) -> Vec<f64> {
    let cells: Vec<[f64; 2]> = q.chunks(2).map(|c| [c[0], c[1]]).collect();
    let mut out = vec![];
    for (i, here) in cells.iter().enumerate() {
        let left = if i == 0 { inflow } else { &cells[i - 1] };
        let up = if here[0] > 0.0 { left } else { here };
        let next = q.get(2 * i + 3).unwrap_or(&0.0);
        out.push(here[0] * up[1] + next);
    }
    out
}
#[test]
fn matches_differences() {
    let f = donor::bind(&[1.0, 2.0]);
    covers!(agrees_growing, f, |u: &[f64]| donor(u, &[1.0, 2.0]), points(6, 6, -1.0, 1.0), 10);
}
