//! A library whose items another crate differentiates through.

#![no_std]
#![forbid(unsafe_code, dead_code, unused_imports, unused_mut, unused_variables, non_camel_case_types)]
#![deny(missing_docs, missing_debug_implementations)]

extern crate alloc;

use alloc::vec::Vec;

use ad::prelude::*;

/// A vector in the plane.
#[differentiable]
#[derive(Clone, Copy, Debug)]
pub struct Vector {
    /// To the right.
    pub x: f64,
    /// Upwards.
    pub y: f64,
}

#[differentiable]
impl Vector {
    /// The vector with these parts.
    #[must_use]
    pub fn new(x: f64, y: f64) -> Self {
        Self { x, y }
    }

    /// The scalar product.
    #[must_use]
    pub fn dot(self, other: Self) -> f64 {
        self.x * other.x + self.y * other.y
    }
}

#[differentiable]
impl core::ops::Add for Vector {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y)
    }
}

/// How a material answers a strain.
#[differentiable]
pub trait Law {
    /// The stress under tension.
    fn stress(&self, strain: f64) -> f64;

    /// The stress of a member that takes no compression.
    fn cable(&self, strain: f64) -> f64 {
        if strain > 0.0 { self.stress(strain) } else { 0.0 }
    }
}

/// A stiffening spring.
#[derive(Debug)]
pub struct Cubic(pub f64);

#[differentiable]
impl Law for Cubic {
    fn stress(&self, strain: f64) -> f64 {
        self.0 * strain * strain * strain
    }
}

#[differentiable]
impl Cubic {
    /// The tension between neighbors.
    #[sparse_jacobian]
    pub fn chain(&self, x: &[f64], tension: &mut [f64]) {
        for (tension, pair) in tension.iter_mut().zip(x.windows(2)) {
            *tension = self.cable(pair[1] - pair[0]);
        }
    }
}

/// Scalar helpers.
#[differentiable]
pub mod shapes {
    /// The positive part.
    #[must_use]
    pub fn ramp(v: f64) -> f64 {
        if v > 0.0 { v } else { 0.0 }
    }
}

/// A product whose slopes are stated.
#[differentiable(name = Area, slope(width) = height, slope(height) = width)]
#[must_use]
pub fn area(width: f64, height: f64) -> f64 {
    width * height
}

/// Decay of the second order.
#[sparse_jacobian]
#[must_use]
pub fn decay(x: &[f64], rate: f64) -> Vec<f64> {
    x.iter().map(|v| -rate * v * v).collect()
}
