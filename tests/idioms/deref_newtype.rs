//! A vector newtype with Deref, FromIterator and operators on references.
use sparse_jacobian::prelude::*;

use crate::oracle::*;

use std::ops::{Add, Deref, Mul};
#[differentiable]
#[derive(Clone, Debug)]
struct Vector(Vec<f64>);
#[differentiable]
impl Deref for Vector {
    type Target = [f64];
    fn deref(&self) -> &[f64] {
        &self.0
    }
}
#[differentiable]
impl FromIterator<f64> for Vector {
    fn from_iter<I: IntoIterator<Item = f64>>(it: I) -> Self {
        Vector(it.into_iter().collect())
    }
}
#[differentiable]
impl Add<&Vector> for &Vector {
    type Output = Vector;
    fn add(self, o: &Vector) -> Vector {
        self.iter().zip(o.iter()).map(|(a, b)| a + b).collect()
    }
}
#[differentiable]
impl Mul<f64> for &Vector {
    type Output = Vector;
    fn mul(self, s: f64) -> Vector {
        self.iter().map(|a| a * s).collect()
    }
}
#[sparse_jacobian]
fn drift(x: &[f64], wind: &Vector) -> Vec<f64> {
    let v = Vector(x.to_vec());
    let gust = wind * x[0];
    (&(&(&v * 2.0) + wind) + &gust).to_vec()
}
#[test]
fn matches_differences() {
    let w = Vector(vec![1.0, 2.0]);
    let f = drift::bind(&w);
    covers!(agrees, f, |u: &[f64]| drift(u, &w), points(3, 2, 0.1, 1.0), 3);
}
