//! The exponential, logarithm and power of one lane.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use super::precision::LN_EXTENDED;
use super::{Lane, LaneResult, Polynomials, ROUNDER, polynomial, select};

/// The rounding error of ln 2 as an `f64`.
const LN_2_LOW: f64 = 2.3190468138462996e-17;
/// The rounding error of 2/3 as an `f64`.
const TWO_THIRDS_LOW: f64 = 3.700743415417188e-17;

const FRACTION_BITS: u8 = f64::MANTISSA_DIGITS as u8 - 1;
const EXPONENT_BIAS: f64 = 1023.0;

/// Defers results that are not normal numbers, or nearly so.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn exp<T: Polynomials, N: Lane>(x: N) -> LaneResult<N> {
    LaneResult { value: exp_unchecked::<T, N>(x), deferred: N::from(T::EXP_LIMIT).is_below(x.magnitude()) }
}

/// Defers positive subnormal and infinite arguments.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn ln<T: Polynomials, N: Lane>(x: N) -> LaneResult<N> {
    let is_positive = N::from(0.0).is_below(x);
    let not_positive = N::select(x.equals(N::from(0.0)), N::from(f64::NEG_INFINITY), N::from(f64::NAN));
    let value = N::select(is_positive, ln_unchecked::<T, N>(x), not_positive);
    LaneResult { value, deferred: N::unless(is_positive, is_ordinary(x)) }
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
        let exponent = b * ln_unchecked::<T, f64>(a.abs());
        (exponent, exp_unchecked::<T, f64>(exponent))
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
fn is_ordinary<N: Lane>(x: N) -> N::Test {
    N::both(N::from(f64::MIN_POSITIVE).is_below(x), x.is_below(N::from(f64::MAX)))
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn is_integer(x: f64) -> bool {
    x.trunc() == x
}

/// The integer `k` nearest to `x / ln 2`, and `2ᵏ`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn nearest_octave<N: Lane>(x: N) -> (N, N) {
    let rounded = x.fma(LOG2_E, ROUNDER + EXPONENT_BIAS);
    (rounded - N::from(ROUNDER + EXPONENT_BIAS), rounded.shifted_left(FRACTION_BITS))
}

/// `exp(x) = 2ᵏ exp(r)`, where `r = x - k ln 2`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn exp_unchecked<T: Polynomials, N: Lane>(x: N) -> N {
    let (k, scale) = nearest_octave(x);
    let r = k.fma(-LN_2, x);
    let r = if T::FULL { k.fma(-LN_2_LOW, r) } else { r };
    polynomial(T::EXP, r).fma(r * r, r).fma(scale, scale)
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
fn split_octave<N: Lane>(x: N) -> (N, N) {
    let start = FRAC_1_SQRT_2.to_bits();
    // The offset carries into the exponent field just when the significand is √2 or more.
    let bits = x.plus_bits(1f64.to_bits() - start);
    // AVX2 has no conversion from 64-bit integers.
    let k = bits.shifted_right(FRACTION_BITS).xor(N::from(ROUNDER)) - N::from(ROUNDER + EXPONENT_BIAS);
    (k, bits.and((1 << FRACTION_BITS) - 1).plus_bits(start))
}

/// `ln(x) = k ln 2 + 2 atanh(s)`, where `s = (m - 1) / (m + 1)`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn ln_unchecked<T: Polynomials, N: Lane>(x: N) -> N {
    let (k, m) = split_octave(x);
    let f = m - N::from(1.0);
    let s = f / (m + N::from(1.0));
    // The leading term 2s is written f - sf: f is exact, and the error of s reaches only the smaller part.
    let correction = polynomial(T::LN, s * s).fma(s * s, f.xor(N::from(-0.0)));
    if T::FULL {
        k.fma(LN_2, f + s.fma(correction, k * N::from(LN_2_LOW)))
    } else {
        k.fma(LN_2, s.fma(correction, f))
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
