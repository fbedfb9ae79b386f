//! The sine and cosine of one lane.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2};

use super::lane::SIGN;
use super::{Lane, LaneResult, Polynomials, ROUNDER, polynomial};

/// π/2 as a sum, each term the nearest `f64` to what the earlier ones leave.
const QUARTER_TURN: [f64; 3] = [FRAC_PI_2, 6.123233995736766e-17, -1.4973849048591698e-33];

/// Up to here the last term of [`QUARTER_TURN`] matters only next to a zero, where the polynomial adds no
/// error of its own.
const LIMIT: f64 = (1 << 28) as f64;

/// Defers both results for huge and infinite arguments.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn sin_cos<T: Polynomials, N: Lane>(x: N) -> (LaneResult<N>, LaneResult<N>) {
    // |x| = k π/2 + r with |r| ≤ π/4. The first subtraction is exact.
    let rounded = x.magnitude().fma(FRAC_2_PI, ROUNDER);
    let k = rounded - N::from(ROUNDER);
    let r = k.fma(-QUARTER_TURN[0], x.magnitude());
    let r = k.fma(-QUARTER_TURN[1], r);
    let r = if T::FULL { k.fma(-QUARTER_TURN[2], r) } else { r };

    let square = r * r;
    let sin = polynomial(T::SIN, square).fma(square * r, r);
    let cos = polynomial(T::COS, square).fma(square, 1.0);

    // A quarter turn takes (sin, cos) to (cos, -sin), and a half turn negates both.
    let (quarter, half) = (rounded.shifted_left(63), rounded.shifted_left(62));
    let is_odd = quarter.has_sign_bit();
    let (sin, cos) = (N::select(is_odd, cos, sin), N::select(is_odd, sin, cos));
    let sin = sin.xor(half.xor(x).and(SIGN));
    let cos = cos.xor(half.xor(quarter).and(SIGN));
    let deferred = N::from(LIMIT).is_below(x.magnitude());
    (LaneResult { value: sin, deferred }, LaneResult { value: cos, deferred })
}
