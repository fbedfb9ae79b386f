//! The operation table: each operation's value and slopes, stated once for every kind of number.
//!
//! A slope of `flat` marks an argument on which the result depends only in steps. It adds nothing
//! to a pattern. A slope that merely happens to be zero does. Slopes are themselves differentiated
//! for Hessians, so one that selects must be right to first order on both sides. One that could leave
//! the range while the value does not is written as a [quotient](Partial), with `over`.

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, LOG2_E, LOG10_E};

pub use super::rules::{Binary, Unary};
use super::rules::{IntoPartial, binary_rules, flat, unary_rules};
use super::special::Special as _;
use super::{Op, Partial, Real, Scalar, Term};

/// Hands the rows for one number to the macro `$with`: the floats' methods, and after `---` the rest.
macro_rules! unary_table {
    ($with:ident) => {
        $with! { |x, y|
            sin => x.cos();
            cos => -x.sin();
            tan => y * y + 1.0;
            asin => one_minus_square(x).sqrt().recip();
            acos => -one_minus_square(x).sqrt().recip();
            atan => atan_partial(x);
            sinh => x.cosh();
            cosh => x.sinh();
            // Near 1, `y` has lost the digits that the slope is made of.
            tanh => y.abs().less(0.9).select(|| one_minus_square(y), || square(x.cosh().recip()));
            asinh => x.hypot(1.0).recip();
            acosh => ((x - 1.0).sqrt() * (x + 1.0).sqrt()).recip();
            atanh => one_minus_square(x).recip();
            exp => y;
            exp2 => y * LN_2;
            exp_m1 => x.exp();
            ln => c(1.0).over(x);
            ln_1p => (x + 1.0).recip();
            log2 => c(LOG2_E).over(x);
            log10 => c(LOG10_E).over(x);
            // Adding zero makes a root of -0 positive.
            sqrt => c(0.5) / (y + 0.0);
            cbrt => (y * y * 3.0).recip();
            recip => (-y).over(x);
            abs => sign(x);
            fract => 1.0;
            to_degrees => 1.0_f64.to_degrees();
            to_radians => 1.0_f64.to_radians();
            floor => flat;
            ceil => flat;
            round => flat;
            trunc => flat;
            signum => flat;
            next_up => 1.0;
            next_down => 1.0;
            round_ties_even => flat;
            ---
            neg => -1.0;
            freeze => flat;
            narrow => 1.0;
            erf => (-x * x).exp() * FRAC_2_SQRT_PI;
            erfc => (-x * x).exp() * -FRAC_2_SQRT_PI;
            lgamma => x.polygamma(0.0);
            tgamma => y * x.polygamma(0.0);
        }
    };
}

/// Hands the rows for two numbers to the macro `$with`, likewise.
macro_rules! binary_table {
    ($with:ident) => {
        $with! { |a, b, y|
            powf => power_partial(a, b, y), y.strong_mul(a.ln());
            log => b.ln().recip().over(a), (-y / b.ln()).over(b);
            hypot => ratio_or_zero(a, y), ratio_or_zero(b, y);
            atan2 => (b / a.hypot(b)).over(a.hypot(b)), (-a / a.hypot(b)).over(a.hypot(b));
            max => share(a, b, y), share(b, a, y);
            min => share(a, b, y), share(b, a, y);
            copysign => sign(a) * c(1.0).copysign(b), flat;
            midpoint => 0.5, 0.5;
            rem_euclid => 1.0, ((y - a) / b).round();
            div_euclid => flat, flat;
            ---
            add => 1.0, 1.0;
            sub => 1.0, -1.0;
            mul => b, a;
            div => c(1.0).over(b), (-y).over(b);
            rem => 1.0, ((y - a) / b).round();
            strong_mul => b, a;
            less => flat, flat;
            at_most => flat, flat;
            equals => flat, flat;
            polygamma => a.polygamma(b + 1.0), flat;
        }
    };
}

pub(crate) use {binary_table, unary_table};

/// The slope of `x.powi(n)`, whose value is `y`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn powi_partial<T: Real>(x: T, n: i32, y: T) -> Partial<T> {
    match n {
        ..0 => Term(y * T::of(n.into())).over(Term(x)),
        0 => T::zero().into(),
        _ => (x.powi(n - 1) * T::of(n.into())).into(),
    }
}

/// The slope of `a.powf(b)` by `a`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn power_partial<S: Scalar>(a: Term<S>, b: Term<S>, y: Term<S>) -> Partial<S> {
    let falls = b.less(0.0);
    b.strong_mul(falls.select(|| y, || a.powf(b - 1.0))).over(falls.select(|| a, || 1.0))
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn atan_partial<S: Scalar>(x: Term<S>) -> Partial<S> {
    let one_counts = x.abs().less(1e9);
    one_counts.select(|| 1.0, || x.recip()).over(one_counts.select(|| x * x + 1.0, || x))
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn c<S: Scalar>(value: f64) -> Term<S> {
    value.into()
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn square<S: Scalar>(x: Term<S>) -> Term<S> {
    x * x
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn one_minus_square<S: Scalar>(x: Term<S>) -> Term<S> {
    (c(1.0) - x) * (x + 1.0)
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn sign<S: Scalar>(x: Term<S>) -> Term<S> {
    x.equals(0.0).select(|| 0.0, || x.signum())
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn ratio_or_zero<S: Scalar>(part: Term<S>, whole: Term<S>) -> Term<S> {
    whole.equals(0.0).select(|| 0.0, || part / whole)
}

/// The part that `own` has in the winner of `max` or `min`: all, none, or half in a tie. NaN if both are.
#[cfg_attr(not(debug_assertions), inline(always))]
fn share<S: Scalar>(own: Term<S>, other: Term<S>, winner: Term<S>) -> Term<S> {
    let other_wins = other.equals(winner);
    own.equals(winner).select(|| other_wins.select(|| 0.5, || 1.0), || other_wins.select(|| 0.0, || f64::NAN))
}

/// The operations that are no methods of the floats.
trait Extra: Real {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn freeze(self) -> Self {
        self
    }

    /// Rounds to single precision.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn narrow(self) -> Self {
        Self::of((self.widened() as f32).into())
    }

    /// The product of the chain rule, in which zero wins against infinity and NaN.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn strong_mul(self, other: Self) -> Self {
        let product = self * other;
        if product.is_nan() & (self.is_zero() | other.is_zero()) { Self::zero() } else { product }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn less(self, other: Self) -> Self {
        if self < other { Self::one() } else { Self::zero() }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn at_most(self, other: Self) -> Self {
        if self <= other { Self::one() } else { Self::zero() }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn equals(self, other: Self) -> Self {
        if self == other { Self::one() } else { Self::zero() }
    }
}

impl<T: Real> Extra for T {}

unary_table!(unary_rules);
binary_table!(binary_rules);
