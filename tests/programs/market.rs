//! Option prices under a volatility smile: a stated slope for `erf`, `dyn Fn`, `BTreeMap`, sorting by value.

use std::collections::BTreeMap;
use std::f64::consts::{FRAC_2_SQRT_PI, SQRT_2};

use sparse_jacobian::prelude::*;

use crate::oracle::*;

unsafe extern "C" {
    #[link_name = "erf"]
    safe fn c_erf(x: f64) -> f64;
}

#[differentiable(slope(x) = FRAC_2_SQRT_PI * (-x * x).exp())]
fn erf(x: f64) -> f64 {
    c_erf(x)
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Call,
    Put,
}

#[differentiable]
fn price(kind: Kind, strike: f64, years: f64, smile: &dyn Fn(f64) -> f64) -> f64 {
    let normal = |d: f64| 0.5 * (1.0 + erf(d / SQRT_2));
    let spread = smile(strike.ln()) * years.sqrt();
    let d = -strike.ln() / spread + spread / 2.0;
    let call = normal(d) - strike * normal(d - spread);
    if kind == Kind::Call { call } else { call - 1.0 + strike }
}

#[sparse_jacobian]
fn misprices(smiles: &[f64], quotes: &[(usize, Kind, f64, f64)]) -> Vec<f64> {
    let mut by_expiry: BTreeMap<usize, f64> = BTreeMap::new();
    let mut errors: Vec<f64> = vec![];
    for &(expiry, kind, strike, quoted) in quotes {
        let c = &smiles[3 * expiry..][..3];
        let error = price(kind, strike, 1.0 + expiry as f64, &|k| c[0] + k * (c[1] + k * c[2])) - quoted;
        *by_expiry.entry(expiry).or_insert(0.0) += error * error;
        errors.push(error);
    }
    errors.sort_by(|a, b| a.abs().total_cmp(&b.abs()));
    errors.truncate(3);
    errors.into_iter().chain(by_expiry.into_values()).collect()
}

#[test]
fn market() {
    let quotes = [
        (0, Kind::Call, 0.9, 0.2),
        (0, Kind::Put, 1.1, 0.1),
        (1, Kind::Call, 1.2, 0.15),
        (1, Kind::Put, 0.8, 0.05),
    ];
    agrees_growing(&misprices::bind(&quotes), |x| misprices(x, &quotes), &points(4, 6, 0.1, 0.5));
}
