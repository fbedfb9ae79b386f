//! The sine and cosine of one lane.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2};

use super::{LaneResult, Polynomials, ROUNDER, polynomial, select};

/// π/2 as a sum, each term the nearest `f64` to what the earlier ones leave.
const QUARTER_TURN: [f64; 3] = [FRAC_PI_2, 6.123233995736766e-17, -1.4973849048591698e-33];

/// Up to here the last term of [`QUARTER_TURN`] matters only next to a zero, where the polynomial adds no
/// error of its own.
const LIMIT: f64 = (1 << 28) as f64;

const SIGN: u64 = 1 << 63;

/// Defers both results for huge and infinite arguments.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn sin_cos<T: Polynomials>(x: T) -> (LaneResult, LaneResult) {
    let x: f64 = x.into();

    // |x| = k π/2 + r with |r| ≤ π/4. The first subtraction is exact.
    let rounded = x.abs().mul_add(FRAC_2_PI, ROUNDER);
    let k = rounded - ROUNDER;
    let r = k.mul_add(-QUARTER_TURN[0], x.abs());
    let r = k.mul_add(-QUARTER_TURN[1], r);
    let r = if T::FULL { k.mul_add(-QUARTER_TURN[2], r) } else { r };

    let square = r * r;
    let sin = polynomial(T::SIN, square).mul_add(square * r, r);
    let cos = polynomial(T::COS, square).mul_add(square, 1.0);

    // A quarter turn takes (sin, cos) to (cos, -sin), and a half turn negates both.
    let (quarter, half) = (rounded.to_bits() << 63, rounded.to_bits() << 62);
    let (sin, cos) = (select(quarter == 0, sin, cos), select(quarter == 0, cos, sin));
    let sin = negate_if(sin, half ^ x.to_bits());
    let cos = negate_if(cos, half ^ quarter);
    let deferred = x.abs() > LIMIT;
    (LaneResult { value: sin, deferred }, LaneResult { value: cos, deferred })
}

/// Negates `x` if the top bit of `condition` is set.
#[cfg_attr(not(debug_assertions), inline(always))]
fn negate_if(x: f64, condition: u64) -> f64 {
    f64::from_bits(x.to_bits() ^ (condition & SIGN))
}
