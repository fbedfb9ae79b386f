//! A generic differentiable struct used with numbers and with indices; Vec of tuples.
use sparse_jacobian::prelude::*;

use crate::oracle::*;

#[differentiable]
#[derive(Clone, Copy)]
struct Sides<T> {
    left: T,
    right: T,
}
#[differentiable]
impl<T: Copy> Sides<T> {
    fn map<U>(self, f: impl Fn(T) -> U) -> Sides<U> {
        Sides { left: f(self.left), right: f(self.right) }
    }
}
#[differentiable]
impl Sides<f64> {
    fn jump(self) -> f64 {
        self.right - self.left
    }
}
#[sparse_jacobian]
fn jumps(u: &[f64], faces: &[Sides<usize>]) -> Vec<f64> {
    let mut out: Vec<f64> = faces.iter().map(|f| f.map(|i| u[i] * u[i]).jump()).collect();
    out.push(Sides { left: 1.0, right: u[0] }.jump());
    out
}
#[test]
fn matches_differences() {
    let s = [Sides { left: 0, right: 1 }, Sides { left: 1, right: 2 }];
    let f = jumps::bind(&s);
    covers!(agrees, f, |u: &[f64]| jumps(u, &s), points(3, 3, 0.1, 1.0), 5);
}
