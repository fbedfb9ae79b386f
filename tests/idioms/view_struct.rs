//! A borrowed pair of slices, one constant and one unknown, in a struct, a tuple and an array.
use sparse_jacobian::prelude::*;

use crate::oracle::*;

#[differentiable]
struct Table<'a> {
    xs: &'a [f64],
    ys: &'a [f64],
}
#[differentiable]
impl<'a> Table<'a> {
    fn new(xs: &'a [f64], ys: &'a [f64]) -> Self {
        Self { xs, ys }
    }
    fn area(&self) -> f64 {
        (1..self.xs.len()).map(|i| (self.xs[i] - self.xs[i - 1]) * self.ys[i]).sum()
    }
}
#[sparse_jacobian(wrt = y)]
fn areas(y: &[f64], grid: &[f64]) -> Vec<f64> {
    let t = Table::new(grid, y);
    let inverse = Table { xs: y, ys: grid };
    let mut out = vec![t.area(), inverse.area()];
    for (s, scale) in [(grid, y[0]), (y, 2.0)] {
        out.push(s[1] * scale);
    }
    out
}
#[test]
fn matches_differences() {
    let g = [0.0, 0.4, 1.0];
    let f = areas::bind(&g);
    covers!(agrees, f, |u: &[f64]| areas(u, &g), points(3, 3, 0.1, 1.0), 7);
}
