//! The operation table: each operation's value and slopes, stated once for every kind of number.
//!
//! A slope of `flat` marks an argument on which the result depends only in steps. It adds nothing
//! to a pattern. A slope that merely happens to be zero does.

use super::Real;

/// An operation on one number.
pub trait Unary {
    fn value<T: Real>(x: T) -> T;
    /// The slope at `x`, where the value is `y`.
    fn slope<T: Real>(x: T, y: T) -> Option<T>;
}

/// An operation on two numbers.
pub trait Binary {
    fn value<T: Real>(a: T, b: T) -> T;
    /// The slope with respect to `a`, where the value is `y`.
    fn left<T: Real>(a: T, b: T, y: T) -> Option<T>;
    /// The slope with respect to `b`, where the value is `y`.
    fn right<T: Real>(a: T, b: T, y: T) -> Option<T>;
}

/// Hands the rows for methods of one number to the macro `$with`.
macro_rules! unary_table {
    ($with:ident) => {
        $with! { |x, y|
            sin => x.cos();
            cos => -x.sin();
            tan => T::one() + y * y;
            asin => one_minus_square(x).sqrt().recip();
            acos => -one_minus_square(x).sqrt().recip();
            atan => (x * x + c(1.0)).recip();
            sinh => x.cosh();
            cosh => x.sinh();
            // Near 1, `y` has lost the digits that the slope is made of.
            tanh => if y.abs() < c(0.9) { one_minus_square(y) } else { x.cosh().recip().powi(2) };
            asinh => x.hypot(c(1.0)).recip();
            acosh => ((x - c(1.0)).sqrt() * (x + c(1.0)).sqrt()).recip();
            atanh => one_minus_square(x).recip();
            exp => y;
            exp2 => y * T::LN_2();
            exp_m1 => x.exp();
            ln => x.recip();
            ln_1p => (x + c(1.0)).recip();
            log2 => T::LOG2_E() / x;
            log10 => T::LOG10_E() / x;
            sqrt => T::of(0.5) / y.abs();
            cbrt => (y * y * c(3.0)).recip();
            recip => -y * y;
            abs => sign(x);
            fract => T::one();
            to_degrees => T::one().to_degrees();
            to_radians => T::one().to_radians();
            floor => flat;
            ceil => flat;
            round => flat;
            trunc => flat;
            signum => flat;
            next_up => T::one();
            next_down => T::one();
            round_ties_even => flat;
        }
    };
}

/// Hands the rows for methods of two numbers to the macro `$with`.
macro_rules! binary_table {
    ($with:ident) => {
        $with! { |a, b, y|
            powf => if b.is_zero() { b } else { b * a.powf(b - c(1.0)) },
                if y.is_zero() { c(0.0) } else { y * a.ln() };
            log => (a * b.ln()).recip(), -y / (b * b.ln());
            hypot => ratio_or_zero(a, y), ratio_or_zero(b, y);
            atan2 => b / a.hypot(b) / a.hypot(b), -a / a.hypot(b) / a.hypot(b);
            max => share(a, b, y), share(b, a, y);
            min => share(a, b, y), share(b, a, y);
            copysign => sign(a) * T::one().copysign(b), flat;
            midpoint => T::of(0.5), T::of(0.5);
            rem_euclid => T::one(), ((y - a) / b).round();
            div_euclid => flat, flat;
        }
    };
}

pub(super) use {binary_table, unary_table};

/// The slope of `x.powi(n)`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn powi_slope<T: Real>(x: T, n: i32) -> T {
    match n {
        0 => c(0.0),
        i32::MIN => x.powi(n) / x * c(n.into()),
        _ => x.powi(n - 1) * c(n.into()),
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn c<T: Real>(value: f64) -> T {
    T::of(value)
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn one_minus_square<T: Real>(x: T) -> T {
    (T::one() - x) * (T::one() + x)
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn sign<T: Real>(x: T) -> T {
    if x.is_zero() { c(0.0) } else { x.signum() }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn ratio_or_zero<T: Real>(part: T, whole: T) -> T {
    if whole.is_zero() { whole } else { part / whole }
}

/// The part that `own` has in the winner of `max` or `min`: all, none, or half in a tie.
#[cfg_attr(not(debug_assertions), inline(always))]
fn share<T: Real>(own: T, other: T, winner: T) -> T {
    match (own == winner, other == winner) {
        (true, true) => c(0.5),
        (true, false) => c(1.0),
        (false, true) => c(0.0),
        (false, false) => winner,
    }
}

/// Stands in the table for a slope that is zero wherever it exists.
#[allow(non_camel_case_types)]
struct flat;

trait Slope<T> {
    fn into_slope(self) -> Option<T>;
}

impl<T: Real> Slope<T> for T {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn into_slope(self) -> Option<T> {
        Some(self)
    }
}

impl<T> Slope<T> for flat {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn into_slope(self) -> Option<T> {
        None
    }
}

macro_rules! unary_rules {
    (|$x:ident, $y:ident| $($name:ident => $slope:expr;)*) => {$(
        #[allow(non_camel_case_types)]
        pub enum $name {}

        #[allow(unused_variables)]
        impl Unary for $name {
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn value<T: Real>(x: T) -> T {
                x.$name()
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn slope<T: Real>($x: T, $y: T) -> Option<T> {
                Slope::into_slope($slope)
            }
        }
    )*};
}

macro_rules! binary_rules {
    (|$a:ident, $b:ident, $y:ident| $($name:ident => $left:expr, $right:expr;)*) => {$(
        #[allow(non_camel_case_types)]
        pub enum $name {}

        #[allow(unused_variables)]
        impl Binary for $name {
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn value<T: Real>(a: T, b: T) -> T {
                a.$name(b)
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn left<T: Real>($a: T, $b: T, $y: T) -> Option<T> {
                Slope::into_slope($left)
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn right<T: Real>($a: T, $b: T, $y: T) -> Option<T> {
                Slope::into_slope($right)
            }
        }
    )*};
}

unary_table!(unary_rules);
binary_table!(binary_rules);

// The operators.
unary_rules! { |x, y| neg => -T::one(); }
binary_rules! { |a, b, y|
    add => T::one(), T::one();
    sub => T::one(), -T::one();
    mul => b, a;
    div => b.recip(), -y * b.recip();
    rem => T::one(), ((y - a) / b).round();
}
