//! Turns the rows of the operation table into code.

use super::{Op, Partial, Real, Scalar, Term};

/// An operation on one number.
pub trait Unary {
    const OP: Op;
    fn value<T: Real>(x: T) -> T;
    /// The derivative at `x`, given the result `y`.
    fn partial<S: Scalar>(x: S, y: S) -> Option<Partial<S>>;
}

/// An operation on two numbers.
pub trait Binary {
    const OP: Op;
    fn value<T: Real>(a: T, b: T) -> T;
    /// The partial derivative by `a`, given the result `y`.
    fn left<S: Scalar>(a: S, b: S, y: S) -> Option<Partial<S>>;
    /// The partial derivative by `b`, given the result `y`.
    fn right<S: Scalar>(a: S, b: S, y: S) -> Option<Partial<S>>;
}

/// Stands in the table for a partial that is zero wherever it exists.
#[allow(non_camel_case_types)]
pub(super) struct flat;

pub(super) trait IntoPartial<S> {
    fn into_partial(self) -> Option<Partial<S>>;
}

impl<S> IntoPartial<S> for Partial<S> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn into_partial(self) -> Option<Partial<S>> {
        Some(self)
    }
}

impl<S> IntoPartial<S> for Term<S> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn into_partial(self) -> Option<Partial<S>> {
        Some(self.0.into())
    }
}

impl<S: Scalar> IntoPartial<S> for f64 {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn into_partial(self) -> Option<Partial<S>> {
        Some(S::literal(self).into())
    }
}

impl<S> IntoPartial<S> for flat {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn into_partial(self) -> Option<Partial<S>> {
        None
    }
}

/// Defines a type for each row, for code that knows its operation, and `UnaryOp` for code that does not.
macro_rules! unary_rules {
    (|$x:ident, $y:ident| $($name:ident => $partial:expr; $(---)?)*) => {
        $(#[allow(non_camel_case_types)]
        pub enum $name {}

        #[allow(unused_variables)]
        impl Unary for $name {
            const OP: Op = Op::Unary(UnaryOp::$name);

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn value<T: Real>(x: T) -> T {
                x.$name()
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn partial<S: Scalar>(x: S, y: S) -> Option<Partial<S>> {
                let ($x, $y) = (Term(x), Term(y));
                IntoPartial::into_partial($partial)
            }
        })*

        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum UnaryOp { $($name),* }

        impl UnaryOp {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            #[inline]
            pub(super) fn value<T: Real>(self, x: T) -> T {
                match self { $(Self::$name => $name::value(x)),* }
            }

            #[inline]
            pub(super) fn partial<S: Scalar>(self, x: S, y: S) -> Option<Partial<S>> {
                match self { $(Self::$name => $name::partial(x, y)),* }
            }
        }
    };
}

macro_rules! binary_rules {
    (|$a:ident, $b:ident, $y:ident| $($name:ident => $left:expr, $right:expr; $(---)?)*) => {
        $(#[allow(non_camel_case_types)]
        pub enum $name {}

        #[allow(unused_variables)]
        impl Binary for $name {
            const OP: Op = Op::Binary(BinaryOp::$name);

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn value<T: Real>(a: T, b: T) -> T {
                a.$name(b)
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn left<S: Scalar>(a: S, b: S, y: S) -> Option<Partial<S>> {
                let ($a, $b, $y) = (Term(a), Term(b), Term(y));
                IntoPartial::into_partial($left)
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn right<S: Scalar>(a: S, b: S, y: S) -> Option<Partial<S>> {
                let ($a, $b, $y) = (Term(a), Term(b), Term(y));
                IntoPartial::into_partial($right)
            }
        })*

        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum BinaryOp { $($name),* }

        impl BinaryOp {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            #[inline]
            pub(super) fn value<T: Real>(self, a: T, b: T) -> T {
                match self { $(Self::$name => $name::value(a, b)),* }
            }

            #[inline]
            pub(super) fn partials<S: Scalar>(self, a: S, b: S, y: S) -> [Option<Partial<S>>; 2] {
                match self { $(Self::$name => [$name::left(a, b, y), $name::right(a, b, y)]),* }
            }
        }
    };
}

pub(super) use {binary_rules, unary_rules};
