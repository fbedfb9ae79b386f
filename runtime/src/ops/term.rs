//! The arithmetic in which the table's partials are written, so that one formula serves floats and IR nodes.

use std::ops::{Add, Div, Mul, Neg, Sub};

use super::table::{self, Binary, Unary, binary_table, unary_table};
use super::{Op, Real};

/// Anything that operations can be applied to.
pub trait Scalar: Copy {
    fn literal(value: f64) -> Self;

    /// Arguments beyond the operation's arity are ignored.
    fn apply(op: Op, arguments: [Self; 3]) -> Self;

    fn apply_unary<R: Unary>(self) -> Self {
        Self::apply(R::OP, [self; 3])
    }

    fn apply_binary<R: Binary>(self, other: Self) -> Self {
        Self::apply(R::OP, [self, other, other])
    }

    fn select(self, yes: impl FnOnce() -> Self, no: impl FnOnce() -> Self) -> Self {
        Self::apply(Op::Select, [self, yes(), no()])
    }

    /// Whether it is known to be so near zero that its reciprocal may overflow.
    fn is_tiny(self) -> bool {
        false
    }
}

impl<T: Real> Scalar for T {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn literal(value: f64) -> T {
        T::of(value)
    }

    #[inline]
    fn apply(op: Op, arguments: [T; 3]) -> T {
        op.value(arguments)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn apply_unary<R: Unary>(self) -> T {
        R::value(self)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn apply_binary<R: Binary>(self, other: T) -> T {
        R::value(self, other)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn select(self, yes: impl FnOnce() -> T, no: impl FnOnce() -> T) -> T {
        if self.is_zero() { no() } else { yes() }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn is_tiny(self) -> bool {
        self.is_subnormal()
    }
}

/// A [`Scalar`] with the operators and methods of a float. A test is 1 or 0.
#[derive(Clone, Copy)]
pub struct Term<S>(pub S);

impl<S: Scalar> From<f64> for Term<S> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn from(value: f64) -> Self {
        Self(S::literal(value))
    }
}

macro_rules! unary_methods {
    (|$x:ident, $y:ident| $($name:ident => $partial:expr;)* --- $($rest:tt)*) => {$(
        #[cfg_attr(not(debug_assertions), inline(always))]
        pub fn $name(self) -> Self {
            Self(self.0.apply_unary::<table::$name>())
        }
    )*};
}

macro_rules! binary_methods {
    (|$a:ident, $b:ident, $y:ident| $($name:ident => $left:expr, $right:expr;)* --- $($rest:tt)*) => {
        binary_methods!($($name)*);
    };
    ($($name:ident)*) => {$(
        #[cfg_attr(not(debug_assertions), inline(always))]
        pub fn $name(self, other: impl Into<Self>) -> Self {
            Self(self.0.apply_binary::<table::$name>(other.into().0))
        }
    )*};
}

#[allow(dead_code, reason = "not every row is used in a slope")]
impl<S: Scalar> Term<S> {
    unary_table!(unary_methods);
    binary_table!(binary_methods);
    binary_methods!(less at_most equals strong_mul polygamma);

    /// `yes` where this test holds, and else `no`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn select<A: Into<Self>, B: Into<Self>>(
        self,
        yes: impl FnOnce() -> A,
        no: impl FnOnce() -> B,
    ) -> Self {
        Self(self.0.select(|| yes().into().0, || no().into().0))
    }

    /// This value, with the derivatives of `other`.
    pub fn with_derivatives_of(self, other: Self) -> Self {
        let frozen = |term: Self| Self(term.0.apply_unary::<table::freeze>());
        // The first arm keeps an infinity from becoming NaN.
        self.equals(other).select(|| other, || frozen(self) + (other - frozen(other)))
    }

    /// By squaring and multiplying, as the floats do it.
    pub fn powi(self, exponent: i32) -> Self {
        let mut base = if exponent < 0 { self.recip() } else { self };
        let (mut left, mut power) = (exponent.unsigned_abs(), None);
        while left > 0 {
            if left % 2 == 1 {
                power = Some(power.map_or(base, |power| power * base));
            }
            left /= 2;
            if left > 0 {
                base = base * base;
            }
        }
        power.unwrap_or(1.0.into())
    }
}

macro_rules! operators {
    ($($op:ident::$method:ident),*) => {$(
        impl<S: Scalar, Other: Into<Self>> $op<Other> for Term<S> {
            type Output = Self;
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn $method(self, other: Other) -> Self {
                Self(self.0.apply_binary::<table::$method>(other.into().0))
            }
        }
    )*};
}

operators!(Add::add, Sub::sub, Mul::mul, Div::div);

impl<S: Scalar> Neg for Term<S> {
    type Output = Self;
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn neg(self) -> Self {
        Self(self.0.apply_unary::<table::neg>())
    }
}
