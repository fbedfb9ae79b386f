//! Running extrema: `None` then `Some`, `Vec::new()`, `Default::default()`, map_or.
use sparse_jacobian::prelude::*;

use crate::oracle::*;

#[sparse_jacobian]
fn drawdown(p: &[f64], floor: Option<f64>) -> Vec<f64> {
    let mut previous = None;
    let mut out = Vec::new();
    let mut total: f64 = Default::default();
    for &price in p {
        let change = previous.map_or(0.0, |q: f64| (price / q).ln());
        total += change * change;
        let base = previous.or(floor).unwrap_or_default();
        out.push(total + base * floor.unwrap_or(price));
        previous = Some(price);
    }
    out
}
#[test]
fn matches_differences() {
    for floor in [None, Some(0.3)] {
        let f = drawdown::bind(floor);
        covers!(agrees, f, |u: &[f64]| drawdown(u, floor), points(3, 4, 0.5, 2.0), 10);
    }
}
