//! Option prices: a stated slope for an opaque erf, helper on constants and unknowns, tuple constants.
use sparse_jacobian::prelude::*;

use crate::oracle::*;
use std::f64::consts::{FRAC_2_SQRT_PI, SQRT_2};

fn erf_series(x: f64) -> f64 {
    let (mut term, mut sum) = (x, x);
    for n in 1..80 {
        term *= 2.0 * x * x / f64::from(2 * n + 1);
        sum += term;
    }
    FRAC_2_SQRT_PI * (-x * x).exp() * sum
}
#[differentiable(slope(x) = FRAC_2_SQRT_PI * (-x * x).exp())]
fn erf(x: f64) -> f64 {
    erf_series(x)
}

#[sparse_jacobian]
fn calls(vol: &[f64], contracts: &[(f64, f64)], spot: f64, rate: f64) -> Vec<f64> {
    let cdf = |z| 0.5 * (1.0 + erf(z / SQRT_2));
    vol.iter()
        .zip(contracts)
        .map(|(s, &(strike, t))| {
            let d1 = ((spot / strike).ln() + (rate + s * s / 2.0) * t) / (s * t.sqrt());
            spot * cdf(d1) - strike * f64::exp(-rate * t) * cdf(d1 - s * t.sqrt()) + cdf(0.3)
        })
        .collect()
}

#[test]
fn matches_differences() {
    let c = [(0.9, 1.0), (1.0, 0.5), (1.1, 2.0)];
    covers!(
        agrees,
        calls::bind(&c, 1.0, 0.02),
        |v: &[f64]| calls(v, &c, 1.0, 0.02),
        points(3, 3, 0.15, 0.5),
        3
    );
}
