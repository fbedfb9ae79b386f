//! Elementary functions on several lanes at once, within 2 ULP and with the special values of std.
//!
//! Each function is a formula for one lane, free of branches, in a loop that the compiler turns into vector
//! instructions. The caller must have FMA enabled: without it every `mul_add` is a library call. A formula
//! defers arguments outside its range, and those lanes take std's result. So a lane's result never
//! depends on its neighbors.

mod exponential;
mod lane;
mod precision;
#[cfg(test)]
mod tests;
mod trigonometric;

// The optimizer may keep an `if` as a branch, and then the lanes stay scalar.
use std::hint::select_unpredictable as select;

pub(super) use exponential::{exp, ln};
pub(super) use lane::Lane;
use precision::Polynomials;
pub(super) use trigonometric::sin_cos;

/// How many values one call takes.
pub(super) const LANES: usize = 8;

/// Adding this rounds a number below 2⁵¹ to an integer, which the low bits of the sum then hold.
const ROUNDER: f64 = (3u64 << 51) as f64;

/// The functions of std by the same names, lane by lane.
pub trait Math: Copy {
    /// `e` to the power `x`.
    fn exp_lanes(x: [Self; LANES]) -> [Self; LANES];
    /// The natural logarithm.
    fn ln_lanes(x: [Self; LANES]) -> [Self; LANES];
    /// The sine, in the same bits as [`Math::sin_cos_lanes`].
    fn sin_lanes(x: [Self; LANES]) -> [Self; LANES];
    /// The cosine, in the same bits as [`Math::sin_cos_lanes`].
    fn cos_lanes(x: [Self; LANES]) -> [Self; LANES];
    /// The sine and the cosine, for little more than the cost of one.
    fn sin_cos_lanes(x: [Self; LANES]) -> ([Self; LANES], [Self; LANES]);
    /// `a` to the power `b`.
    fn powf_lanes(a: [Self; LANES], b: [Self; LANES]) -> [Self; LANES];
}

/// What a formula makes of one lane.
pub struct LaneResult<N: Lane = f64> {
    pub(super) value: N,
    /// The argument is out of the formula's range, and `value` means nothing.
    pub(super) deferred: N::Test,
}

/// Evaluates `$formula` in each lane, and `$fallback` where that defers.
///
/// A closure in place of `$formula` would be compiled without the caller's target features unless it
/// were inlined, which nothing promises.
macro_rules! lanes {
    (|$lane:ident| $formula:expr, $fallback:expr) => {{
        let (mut y, mut deferred) = ([0.0; LANES], [false; LANES]);
        for $lane in 0..LANES {
            let attempt = $formula;
            (y[$lane], deferred[$lane]) = (attempt.value as Self, attempt.deferred);
        }
        if any(deferred) {
            resolve(&mut y, deferred, move |$lane| $fallback);
        }
        y
    }};
}

macro_rules! impl_math {
    ($float:ty) => {
        #[allow(clippy::useless_conversion, reason = "only for one of the types")]
        impl Math for $float {
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn exp_lanes(x: [Self; LANES]) -> [Self; LANES] {
                lanes!(|i| exp::<Self, f64>(x[i].into()), x[i].exp())
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn ln_lanes(x: [Self; LANES]) -> [Self; LANES] {
                lanes!(|i| ln::<Self, f64>(x[i].into()), x[i].ln())
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn sin_lanes(x: [Self; LANES]) -> [Self; LANES] {
                lanes!(|i| sin_cos::<Self, f64>(x[i].into()).0, x[i].sin())
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn cos_lanes(x: [Self; LANES]) -> [Self; LANES] {
                lanes!(|i| sin_cos::<Self, f64>(x[i].into()).1, x[i].cos())
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn sin_cos_lanes(x: [Self; LANES]) -> ([Self; LANES], [Self; LANES]) {
                let (mut sin, mut cos, mut deferred) = ([0.0; LANES], [0.0; LANES], [false; LANES]);
                for i in 0..LANES {
                    let (s, c) = sin_cos::<Self, f64>(x[i].into());
                    (sin[i], cos[i], deferred[i]) = (s.value as Self, c.value as Self, s.deferred);
                }
                if any(deferred) {
                    resolve(&mut sin, deferred, move |i| x[i].sin());
                    resolve(&mut cos, deferred, move |i| x[i].cos());
                }
                (sin, cos)
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn powf_lanes(a: [Self; LANES], b: [Self; LANES]) -> [Self; LANES] {
                lanes!(|i| exponential::powf(a[i], b[i]), a[i].powf(b[i]))
            }
        }
    };
}

impl_math!(f64);
impl_math!(f32);

/// Unlike [`Iterator::any`], this has no early exit, which would test the lanes one by one.
#[cfg_attr(not(debug_assertions), inline(always))]
fn any(flags: [bool; LANES]) -> bool {
    let mut any = false;
    for flag in flags {
        any |= flag;
    }
    any
}

/// Replaces the deferred lanes. Handing `y` to the cold function would keep it in memory on the hot path.
#[cfg_attr(not(debug_assertions), inline(always))]
fn resolve<T: Copy>(y: &mut [T; LANES], deferred: [bool; LANES], fallback: impl Fn(usize) -> T) {
    #[cold]
    #[inline(never)]
    fn lane_by_lane<T>(fallback: impl Fn(usize) -> T) -> [T; LANES] {
        std::array::from_fn(fallback)
    }

    let replacement = lane_by_lane(fallback);
    for i in 0..LANES {
        y[i] = select(deferred[i], replacement[i], y[i]);
    }
}

/// The polynomial with these coefficients, lowest first. Horner's rule on pairs halves the latency.
#[cfg_attr(not(debug_assertions), inline(always))]
fn polynomial<N: Lane>(coefficients: &[f64], x: N) -> N {
    let (mut rest, mut sum) = match coefficients {
        [rest @ .., low, high] if rest.len() % 2 == 0 => (rest, x.fma(*high, *low)),
        [rest @ .., last] => (rest, N::from(*last)),
        [] => return N::from(0.0),
    };
    while let [lower @ .., low, high] = rest {
        sum = sum.fma(x * x, x.fma(*high, *low));
        rest = lower;
    }
    sum
}
