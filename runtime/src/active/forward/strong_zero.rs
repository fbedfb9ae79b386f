//! The fallback arithmetic for duals: zero times infinity or NaN is zero, and partials never overflow or underflow.

use super::dual::{DualTangent, Duals, LaneArithmetic, add_lanes};
use crate::active::Mode;
use crate::ops::{BLOCK, Real};

/// Each lane stands for its partial times two to the power of its exponent, which is 0 while the range suffices.
///
/// Scaling by a zero partial clears the tags.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub(crate) struct StrongZero;

type Wide<T, const N: usize> = DualTangent<T, N, StrongZero>;

impl<T: Real, const N: usize> Wide<T, N> {
    #[inline]
    fn lanes(&mut self) -> impl Iterator<Item = (&mut T, &mut i32)> {
        const { assert!(N == 1, "there are exponents for one block") };
        bytemuck::must_cast_slice_mut(&mut self.partials).iter_mut().zip(&mut self.exponents)
    }
}

/// The same number with a mantissa between ½ and 1 in size, if it is finite and not zero.
fn normalized<T: Real>(mantissa: T, exponent: i32) -> (T, i32) {
    let (mantissa, shift) = libm::frexp(mantissa.widened());
    (T::of(mantissa), exponent.saturating_add(shift))
}

fn shifted<T: Real>(mantissa: T, exponent: i32) -> T {
    T::of(libm::scalbn(mantissa.widened(), exponent))
}

#[cold]
fn wide_product<T: Real>((mantissa, exponent): (T, i32), factor: T) -> (T, i32) {
    let (a, exponent) = normalized(mantissa, exponent);
    let (b, exponent) = normalized(factor, exponent);
    (a * b, exponent)
}

#[cold]
fn wide_sum<T: Real>(a: (T, i32), b: (T, i32)) -> (T, i32) {
    if a.0.is_zero() || b.0.is_zero() {
        return if a.0.is_zero() { b } else { a };
    }
    let ((a, i), (b, j)) = (normalized(a.0, a.1), normalized(b.0, b.1));
    let top = i.max(j);
    (shifted(a, i.saturating_sub(top)) + shifted(b, j.saturating_sub(top)), top)
}

impl LaneArithmetic for StrongZero {
    type Exponents = [i32; BLOCK];

    const COMPACT: bool = true;
    const KEEPS_RANGE: bool = true;

    #[inline]
    fn scale<T: Real, const N: usize>(dual: &mut Wide<T, N>, factor: T) {
        if factor.is_zero() {
            return *dual = Duals::<N, Self>::zero();
        }
        for (partial, exponent) in dual.lanes().filter(|(partial, _)| !partial.is_zero()) {
            (*partial, *exponent) = match *partial * factor {
                product if product.is_normal() => (product, *exponent),
                _ => wide_product((*partial, *exponent), factor),
            };
        }
    }

    #[inline]
    fn add<T: Real, const N: usize>(sum: &mut Wide<T, N>, term: &Wide<T, N>) {
        let (mut a, mut b) = (*sum, *term);
        add_lanes(sum, term);
        for ((partial, exponent), (a, b)) in sum.lanes().zip(a.lanes().zip(b.lanes())) {
            if a.1 != b.1 || partial.is_infinite() {
                (*partial, *exponent) = wide_sum((*a.0, *a.1), (*b.0, *b.1));
            }
        }
    }

    fn normalize<T: Real, const N: usize>(dual: &mut Wide<T, N>) {
        dual.lanes().for_each(|(partial, exponent)| (*partial, *exponent) = normalized(*partial, *exponent));
    }

    #[inline]
    fn round<T: Real, const N: usize>(dual: &mut Wide<T, N>) {
        for (partial, exponent) in dual.lanes().filter(|(_, exponent)| **exponent != 0) {
            *partial = shifted(*partial, std::mem::take(exponent));
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn vectorize<R>(body: impl FnOnce() -> R) -> R {
        body()
    }
}
