//! Arithmetic and comparison between active numbers, floats, and references to either.

use std::cmp::Ordering;
use std::iter::{Product, Sum};
use std::ops::*;
use std::panic::Location;

use crate::active::{Active, Mode};
use crate::ops::{Real, Term, table};

/// Implements an operator for both operands by value and by reference.
macro_rules! operator {
    ([$($generics:tt)*] $op:ident::$method:ident, |$a:ident: $left:ty, $b:ident: $right:ty| -> $output:ty $body:block) => {
        impl<$($generics)*> $op<$right> for $left {
            type Output = $output;
            #[cfg_attr(not(debug_assertions), inline(always))]
            #[track_caller]
            fn $method(self, $b: $right) -> $output {
                let $a = self;
                $body
            }
        }
        impl<$($generics)*> $op<&$right> for $left {
            type Output = $output;
            #[cfg_attr(not(debug_assertions), inline(always))]
            #[track_caller]
            fn $method(self, other: &$right) -> $output {
                $op::$method(self, *other)
            }
        }
        impl<$($generics)*> $op<$right> for &$left {
            type Output = $output;
            #[cfg_attr(not(debug_assertions), inline(always))]
            #[track_caller]
            fn $method(self, other: $right) -> $output {
                $op::$method(*self, other)
            }
        }
        impl<$($generics)*> $op<&$right> for &$left {
            type Output = $output;
            #[cfg_attr(not(debug_assertions), inline(always))]
            #[track_caller]
            fn $method(self, other: &$right) -> $output {
                $op::$method(*self, *other)
            }
        }
    };
}

/// Implements a compound assignment from its operator, for each of the given right operands.
macro_rules! assignment {
    ($op:ident::$method:ident = $operator:tt, $left:ty: $($right:ty),*) => {$(
        impl<T: Real, M: Mode> $op<$right> for $left {
            #[cfg_attr(not(debug_assertions), inline(always))]
            #[track_caller]
            fn $method(&mut self, other: $right) {
                self.overwrite(*self $operator other);
            }
        }
        impl<T: Real, M: Mode> $op<&$right> for $left {
            #[cfg_attr(not(debug_assertions), inline(always))]
            #[track_caller]
            fn $method(&mut self, other: &$right) {
                self.overwrite(*self $operator *other);
            }
        }
    )*};
}

pub(crate) use {assignment, operator};

macro_rules! arithmetic {
    ($($op:ident::$method:ident, $assign:ident::$assign_method:ident = $operator:tt;)*) => {$(
        operator!([T: Real, M: Mode] $op::$method, |a: Active<T, M>, b: Active<T, M>| -> Active<T, M> {
            a.binary::<table::$method>(b)
        });
        operator!([T: Real, M: Mode] $op::$method, |a: Active<T, M>, b: T| -> Active<T, M> {
            a.with_constant_right::<table::$method>(b)
        });
        operator!([M: Mode] $op::$method, |a: f64, b: Active<f64, M>| -> Active<f64, M> {
            b.with_constant_left::<table::$method>(a)
        });
        operator!([M: Mode] $op::$method, |a: f32, b: Active<f32, M>| -> Active<f32, M> {
            b.with_constant_left::<table::$method>(a)
        });
        assignment!($assign::$assign_method = $operator, Active<T, M>: Active<T, M>, T);
    )*};
}

arithmetic! {
    Add::add, AddAssign::add_assign = +;
    Sub::sub, SubAssign::sub_assign = -;
    Mul::mul, MulAssign::mul_assign = *;
    Div::div, DivAssign::div_assign = /;
    Rem::rem, RemAssign::rem_assign = %;
}

impl<T: Real, M: Mode> Active<T, M> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn overwrite(&mut self, new: Self) {
        *self = M::overwrite(*self, new);
    }
}

impl<T: Real, M: Mode> Neg for Active<T, M> {
    type Output = Self;
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn neg(self) -> Self {
        self.unary::<table::neg>()
    }
}

impl<T: Real, M: Mode> Neg for &Active<T, M> {
    type Output = Active<T, M>;
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn neg(self) -> Active<T, M> {
        -*self
    }
}

// A float on the left is missing on purpose: a second `PartialEq` for `f64` would break type
// inference in all code that depends on this crate.
macro_rules! comparisons {
    ($($right:ty: |$other:ident| $value:expr, $number:expr;)*) => {$(
        #[allow(clippy::partialeq_ne_impl, reason = "a tape must hear of the test that is asked")]
        impl<T: Real, M: Mode> PartialEq<$right> for Active<T, M> {
            comparisons!(@methods $right, |$other| $value, $number, |a, b|
                eq -> bool = a.equals(b).decided();
                ne -> bool = a.equals(b).not().decided();
            );
        }
        impl<T: Real, M: Mode> PartialOrd<$right> for Active<T, M> {
            comparisons!(@methods $right, |$other| $value, $number, |a, b|
                partial_cmp -> Option<Ordering> = a.order(b, false);
                lt -> bool = a.less(b).decided();
                le -> bool = a.at_most(b).decided();
                gt -> bool = b.less(a).decided();
                ge -> bool = b.at_most(a).decided();
            );
        }
    )*};
    (@methods $right:ty, |$other:ident| $value:expr, $number:expr, |$a:ident, $b:ident|
        $($method:ident -> $output:ty = $taped:expr;)*) => {$(
        #[cfg_attr(not(debug_assertions), inline(always))]
        #[track_caller]
        fn $method(&self, $other: &$right) -> $output {
            #[cfg(feature = "nalgebra")]
            self.check_comparison(stringify!($method), $number);
            if M::CAN_BE_STRICT {
                M::compare([*self, $number], matches!(stringify!($method), "eq" | "ne"), Location::caller());
            }
            if M::TAPES {
                let ($a, $b) = (Term(*self), Term($number));
                return $taped;
            }
            self.observed().$method(&$value)
        }
    )*};
}

comparisons! {
    Active<T, M>: |other| other.observed(), *other;
    T: |other| *other, Self::constant(*other);
}

impl<T: Real, M: Mode, Summand> Sum<Summand> for Active<T, M>
where
    Self: Add<Summand, Output = Self>,
{
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn sum<I: Iterator<Item = Summand>>(terms: I) -> Self {
        // The standard library's sums start from -0, too.
        M::vectorize(|| terms.fold(Self::constant(T::neg_zero()), |sum, term| M::accumulate(sum, sum + term)))
    }
}

impl<T: Real, M: Mode, Factor> Product<Factor> for Active<T, M>
where
    Self: Mul<Factor, Output = Self>,
{
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn product<I: Iterator<Item = Factor>>(factors: I) -> Self {
        M::vectorize(|| factors.fold(Self::constant(T::one()), Mul::mul))
    }
}

macro_rules! lossless_conversions {
    ($float:ty: $($source:ty),*) => {$(
        impl<M: Mode> From<$source> for Active<$float, M> {
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn from(value: $source) -> Self {
                Self::constant(value.into())
            }
        }
    )*};
}

lossless_conversions!(f64: f64, f32, i32, u32, i16, u16, i8, u8, bool);
lossless_conversions!(f32: f32, i16, u16, i8, u8, bool);

impl<M: Mode> From<Active<f32, M>> for Active<f64, M> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    fn from(number: Active<f32, M>) -> Self {
        number.converted()
    }
}
