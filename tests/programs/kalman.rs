//! Innovations of a Kalman filter as functions of its tuning: a const-generic matrix with `Index`.

use std::ops::{Add, Index, IndexMut, Mul};

use sparse_jacobian::prelude::*;

use crate::oracle::*;

#[differentiable]
#[derive(Clone, Copy)]
struct Matrix<const R: usize, const C: usize>([[f64; C]; R]);

#[differentiable]
impl<const R: usize, const C: usize> Index<(usize, usize)> for Matrix<R, C> {
    type Output = f64;
    fn index(&self, (i, j): (usize, usize)) -> &f64 {
        &self.0[i][j]
    }
}

#[differentiable]
impl<const R: usize, const C: usize> IndexMut<(usize, usize)> for Matrix<R, C> {
    fn index_mut(&mut self, (i, j): (usize, usize)) -> &mut f64 {
        &mut self.0[i][j]
    }
}

#[differentiable]
impl<const R: usize, const K: usize, const C: usize> Mul<Matrix<K, C>> for Matrix<R, K> {
    type Output = Matrix<R, C>;
    fn mul(self, other: Matrix<K, C>) -> Matrix<R, C> {
        let mut product = Matrix([[0.0; C]; R]);
        for i in 0..R {
            for j in 0..C {
                for k in 0..K {
                    product[(i, j)] += self[(i, k)] * other[(k, j)];
                }
            }
        }
        product
    }
}

#[differentiable]
impl<const R: usize, const C: usize> Add for Matrix<R, C> {
    type Output = Self;
    fn add(mut self, other: Self) -> Self {
        self.0.iter_mut().flatten().zip(other.0.iter().flatten()).for_each(|(a, b)| *a += b);
        self
    }
}

#[differentiable]
impl<const R: usize, const C: usize> Matrix<R, C> {
    fn transposed(&self) -> Matrix<C, R> {
        Matrix(std::array::from_fn(|j| std::array::from_fn(|i| self[(i, j)])))
    }
}

#[sparse_jacobian(wrt = tuning)]
fn innovations(tuning: &[f64; 3], seen: &[f64], dt: f64) -> Vec<f64> {
    let [q, r, start] = tuning.map(f64::exp);
    let step = Matrix([[1.0, dt], [0.0, 1.0]]);
    let noise = Matrix([[q * dt.powi(3) / 3.0, 0.0], [0.0, q * dt]]);
    let (mut x, mut p) = (Matrix([[0.0], [0.0]]), Matrix([[start, 0.0], [0.0, start]]));
    seen.iter()
        .map(|z| {
            (x, p) = (step * x, step * p * step.transposed() + noise);
            let (miss, variance) = (z - x[(0, 0)], p[(0, 0)] + r);
            let gain = Matrix([[p[(0, 0)] / variance], [p[(1, 0)] / variance]]);
            x = x + gain * Matrix([[miss]]);
            p = p + gain * Matrix([[-variance]]) * gain.transposed();
            miss / variance.sqrt()
        })
        .collect()
}

#[test]
fn kalman() {
    let seen = [0.1, 0.35, 0.5, 0.9, 1.1];
    let plain = |x: &[f64]| innovations(x.try_into().unwrap(), &seen, 0.5);
    agrees(&innovations::bind(&seen, 0.5), plain, &points(2, 3, -1.0, 1.0));
}
