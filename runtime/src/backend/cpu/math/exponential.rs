//! The exponential, logarithm and power of one lane.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use super::precision::LN_EXTENDED;
use super::{LaneResult, Polynomials, ROUNDER, polynomial, select};

/// The rounding error of ln 2 as an `f64`.
const LN_2_LOW: f64 = 2.3190468138462996e-17;
/// The rounding error of 2/3 as an `f64`.
const TWO_THIRDS_LOW: f64 = 3.700743415417188e-17;

const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
const EXPONENT_BIAS: f64 = 1023.0;

/// Defers results that are not normal numbers, or nearly so.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn exp<T: Polynomials>(x: T) -> LaneResult {
    let x: f64 = x.into();
    LaneResult { value: exp_unchecked::<T>(x), deferred: x.abs() > T::EXP_LIMIT }
}

/// Defers positive subnormal and infinite arguments.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn ln<T: Polynomials>(x: T) -> LaneResult {
    let x: f64 = x.into();
    let not_positive = select(x == 0.0, f64::NEG_INFINITY, f64::NAN);
    let value = select(x > 0.0, ln_unchecked::<T>(x), not_positive);
    LaneResult { value, deferred: (x > 0.0) & !is_ordinary(x) }
}

/// Defers zero, subnormal and infinite bases, exponents that are not finite, and the results that [`exp`] does.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn powf<T: Polynomials>(a: T, b: T) -> LaneResult {
    let (a, b): (f64, f64) = (a.into(), b.into());
    let (exponent, magnitude) = if T::FULL {
        // The exponential multiplies the relative error of its argument by up to 708.
        let ln = ln_extended(a.abs());
        let exponent = DoubleDouble::product(b, ln.high).plus_small(b * ln.low);
        (exponent.high, exp_extended(exponent))
    } else {
        let exponent = b * ln_unchecked::<T>(a.abs());
        (exponent, exp_unchecked::<T>(exponent))
    };

    let signed = select(is_integer(0.5 * b), magnitude, -magnitude);
    let not_positive = select((a < 0.0) & is_integer(b), signed, f64::NAN);
    let in_range = is_ordinary(a.abs()) & (exponent.abs() <= T::EXP_LIMIT);
    let stays_nan = a.is_nan() & (b != 0.0);
    LaneResult { value: select(a > 0.0, magnitude, not_positive), deferred: !(in_range | stays_nan) }
}

/// Whether `x` is positive and normal. Both ends are left out, or the optimizer would recognize a test of
/// the float's class, which it does not vectorize.
#[cfg_attr(not(debug_assertions), inline(always))]
fn is_ordinary(x: f64) -> bool {
    (x > f64::MIN_POSITIVE) & (x < f64::MAX)
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn is_integer(x: f64) -> bool {
    x.trunc() == x
}

/// The integer `k` nearest to `x / ln 2`, and `2ᵏ`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn nearest_octave(x: f64) -> (f64, f64) {
    let rounded = x.mul_add(LOG2_E, ROUNDER + EXPONENT_BIAS);
    (rounded - (ROUNDER + EXPONENT_BIAS), f64::from_bits(rounded.to_bits() << FRACTION_BITS))
}

/// `exp(x) = 2ᵏ exp(r)`, where `r = x - k ln 2`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn exp_unchecked<T: Polynomials>(x: f64) -> f64 {
    let (k, scale) = nearest_octave(x);
    let r = k.mul_add(-LN_2, x);
    let r = if T::FULL { k.mul_add(-LN_2_LOW, r) } else { r };
    polynomial(T::EXP, r).mul_add(r * r, r).mul_add(scale, scale)
}

/// [`exp_unchecked`] with only one large rounding, so that a power such as 10² comes out exact.
#[cfg_attr(not(debug_assertions), inline(always))]
fn exp_extended(x: DoubleDouble) -> f64 {
    let (k, scale) = nearest_octave(x.high);
    let r = DoubleDouble::sum(k.mul_add(-LN_2, x.high), k.mul_add(-LN_2_LOW, x.low));
    let linear = DoubleDouble::sum(1.0, r.high);
    let low = r.low.mul_add(linear.high, linear.low);
    (linear.high + polynomial(f64::EXP, r.high).mul_add(r.high * r.high, low)) * scale
}

/// Splits a positive normal number into `(k, m)` with `x = 2ᵏ m` and `√½ ≤ m < √2`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn split_octave(x: f64) -> (f64, f64) {
    let start = FRAC_1_SQRT_2.to_bits();
    // The offset carries into the exponent field just when the significand is √2 or more.
    let bits = x.to_bits().wrapping_add(1f64.to_bits() - start);
    // AVX2 has no conversion from 64-bit integers.
    let k = f64::from_bits(ROUNDER.to_bits() | (bits >> FRACTION_BITS)) - (ROUNDER + EXPONENT_BIAS);
    (k, f64::from_bits((bits & ((1 << FRACTION_BITS) - 1)) + start))
}

/// `ln(x) = k ln 2 + 2 atanh(s)`, where `s = (m - 1) / (m + 1)`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn ln_unchecked<T: Polynomials>(x: f64) -> f64 {
    let (k, m) = split_octave(x);
    let f = m - 1.0;
    let s = f / (m + 1.0);
    // The leading term 2s is written f - sf: f is exact, and the error of s reaches only the smaller part.
    let correction = polynomial(T::LN, s * s).mul_add(s * s, -f);
    if T::FULL {
        k.mul_add(LN_2, f + s.mul_add(correction, k * LN_2_LOW))
    } else {
        k.mul_add(LN_2, s.mul_add(correction, f))
    }
}

/// [`ln_unchecked`] to about 64 bits, as `k ln 2 + 2s + s³ (2/3 + s² P(s²))`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn ln_extended(x: f64) -> DoubleDouble {
    let (k, m) = split_octave(x);
    let f = m - 1.0;
    let divisor = DoubleDouble::sum(2.0, f);
    let reciprocal = 1.0 / divisor.high;
    let s = f * reciprocal;
    let s_low = s.mul_add(-divisor.low, s.mul_add(-divisor.high, f)) * reciprocal;

    let square = DoubleDouble::product(s, s);
    let z = square.high;
    let cube = DoubleDouble::product(z, s).plus_small(square.low * s);
    let factor = DoubleDouble::sum(2.0 / 3.0, z.mul_add(polynomial(LN_EXTENDED, z), TWO_THIRDS_LOW));
    let cubic = DoubleDouble::product(cube.high, factor.high)
        .plus_small(cube.high.mul_add(factor.low, cube.low * factor.high));
    // The low part of s enters through the derivative of 2 atanh(s), which is 2 (1 + s² + s⁴ + …).
    let low = z.mul_add(z, z).mul_add(2.0, 2.0).mul_add(s_low, cubic.low);

    let octaves = DoubleDouble::product(k, LN_2);
    let linear = DoubleDouble::sum(octaves.high, 2.0 * s);
    DoubleDouble::sum(linear.high, cubic.high).plus_small(k.mul_add(LN_2_LOW, octaves.low) + linear.low + low)
}

/// The unevaluated sum of a number and a far smaller one (Dekker, 1971).
#[derive(Clone, Copy)]
struct DoubleDouble {
    high: f64,
    low: f64,
}

impl DoubleDouble {
    /// Exact if `large` is zero or `|large| ≥ |small|`. Otherwise off by at most an ULP of `small`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn sum(large: f64, small: f64) -> Self {
        let high = large + small;
        Self { high, low: (large - high) + small }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn product(a: f64, b: f64) -> Self {
        let high = a * b;
        Self { high, low: a.mul_add(b, -high) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn plus_small(self, small: f64) -> Self {
        Self { high: self.high, low: self.low + small }
    }
}
