//! The methods of `f64` and `f32` on active numbers.

#![allow(missing_docs, reason = "each method is that of the floats")]

use std::cmp::Ordering;
use std::num::FpCategory;

use crate::active::{Active, Callee, Mode};
use crate::ops::table::{binary_table, unary_table};
use crate::ops::{Op, Real, Term, table};

macro_rules! unary_methods {
    (|$x:ident, $y:ident| $($name:ident => $partial:expr;)* --- $($rest:tt)*) => {$(
        #[cfg_attr(not(debug_assertions), inline(always))]
        #[track_caller]
        pub fn $name(self) -> Self {
            self.unary::<table::$name>()
        }
    )*};
}

macro_rules! binary_methods {
    (|$a:ident, $b:ident, $y:ident| $($name:ident => $left:expr, $right:expr;)* --- $($rest:tt)*) => {$(
        #[cfg_attr(not(debug_assertions), inline(always))]
        #[track_caller]
        pub fn $name(self, other: Self) -> Self {
            self.binary_or_constant::<table::$name>(other)
        }
    )*};
}

/// Each row has the predicate as a test, for the modes that tape.
macro_rules! predicates {
    (|$x:ident| $($name:ident => $test:expr;)*) => {$(
        #[cfg_attr(not(debug_assertions), inline(always))]
        #[track_caller]
        pub fn $name(self) -> bool {
            let $x = Term(self);
            if M::TAPES { $test.decided() } else { self.observed().$name() }
        }
    )*};
}

/// The special functions take no `self`, so that they shadow no method of the user's traits.
macro_rules! special_functions {
    ($($name:ident)*) => {$(
        #[cfg_attr(not(debug_assertions), inline(always))]
        #[track_caller]
        pub fn $name(x: Self) -> Self {
            x.unary::<table::$name>()
        }
    )*};
}

impl<T: Real, M: Mode> Active<T, M> {
    special_functions!(erf erfc lgamma tgamma);
    unary_table!(unary_methods);
    binary_table!(binary_methods);
    predicates! { |x|
        is_nan => x.equals(x).not();
        is_infinite => x.abs().equals(f64::INFINITY);
        is_finite => x.abs().less(f64::INFINITY);
        is_normal => x.abs().less(f64::INFINITY) * x.abs().less(T::min_positive_value().widened()).not();
        is_subnormal => x.abs().less(T::min_positive_value().widened()) * x.equals(0.0).not();
        is_sign_positive => x.is_sign_negative().not();
        is_sign_negative => x.is_sign_negative();
    }

    #[track_caller]
    pub fn classify(self) -> FpCategory {
        match () {
            () if self.is_normal() => FpCategory::Normal,
            () if self.is_nan() => FpCategory::Nan,
            () if self.is_infinite() => FpCategory::Infinite,
            () if self.is_subnormal() => FpCategory::Subnormal,
            () => FpCategory::Zero,
        }
    }

    /// Skips the partial by a constant `other`, which may be costly, or NaN as in `(-x).powf(3.0)`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    fn binary_or_constant<R: table::Binary>(self, other: Self) -> Self {
        if !M::EXPLORES && !M::TAPES && M::is_constant::<T>(&other.tangent) {
            self.with_constant_right::<R>(other.value)
        } else {
            self.binary::<R>(other)
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub fn powi(self, n: i32) -> Self {
        Self::is_strict_here();
        if M::TAPES {
            return Term(self).powi(n).0;
        }
        let x = M::read(self);
        let value = x.value.powi(n);
        Self { value, tangent: x.term(Some(table::powi_partial(x.value, n, value))) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn sin_cos(self) -> (Self, Self) {
        (self.sin(), self.cos())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub fn mul_add(self, factor: Self, term: Self) -> Self {
        if M::TAPES {
            return M::apply(Op::MulAdd, [self, factor, term]);
        }
        let value = self.peek().mul_add(factor.peek(), term.peek());
        Self { value, ..self * factor + term }
    }

    /// A bound has a partial only where `self` lies beyond it, so the derivative by `self` at either bound is 1.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub fn clamp(self, min: Self, max: Self) -> Self {
        let (x, low, high) = (self.peek(), min.peek(), max.peek());
        let is_ordered = if M::TAPES { min <= max } else { low <= high };
        assert!(is_ordered, "min > max, or either was NaN. min = {low:?}, max = {high:?}");
        if M::TAPES {
            let (x, min, max) = (Term(self), Term(min), Term(max));
            return x.less(min).select(|| min, || max.less(x).select(|| max, || x)).0;
        }
        let (below, above) = (x < low, x > high);
        let value = if below {
            low
        } else if above {
            high
        } else {
            x
        };
        if Self::is_strict_here() {
            return [self, min, max][usize::from(below) + 2 * usize::from(above)];
        }
        let partial = |counts| if counts { T::one() } else { T::zero() };
        Self::with_slopes(
            value,
            [(self, partial(!below && !above)), (min, partial(below)), (max, partial(above))],
        )
    }

    pub fn abs_sub(self, other: Self) -> Self {
        let difference = self - other;
        if M::TAPES {
            return Term(difference)
                .equals(Term(difference))
                .select(|| Term(difference).max(0.0), || Term(difference))
                .0;
        }
        let value = self.peek().abs_sub(other.peek());
        Self { value, ..difference.max(Self::default()) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub fn total_cmp(&self, other: &Self) -> Ordering {
        if M::TAPES
            && let Some(order) = Term(*self).order(Term(*other), true)
        {
            return order;
        }
        self.observed().widened().total_cmp(&other.observed().widened())
    }
}

macro_rules! bit_methods {
    ($float:ty: $($name:ident -> $output:ty),*) => {
        impl<M: Mode> Active<$float, M> {$(
            #[track_caller]
            pub fn $name(self) -> $output {
                self.lowered(Callee::named(stringify!($name))).$name()
            }
        )*}
    };
}

bit_methods!(f64: to_bits -> u64, to_le_bytes -> [u8; 8], to_be_bytes -> [u8; 8], to_ne_bytes -> [u8; 8]);
bit_methods!(f32: to_bits -> u32, to_le_bytes -> [u8; 4], to_be_bytes -> [u8; 4], to_ne_bytes -> [u8; 4]);
