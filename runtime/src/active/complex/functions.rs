//! The methods of `num_complex::Complex` on active numbers. Values are that crate's own.

#![allow(missing_docs, reason = "each method is that of `Complex`")]

use num_complex::Complex;

use super::formulas::Formula;
use crate::active::{Active, ActiveComplex, Mode};
use crate::ops::Real;

/// Each row is a holomorphic function's derivative at `z`, where its value is `w`.
macro_rules! holomorphic {
    (|$z:ident, $w:ident, $one:ident| $($name:ident => $derivative:expr;)*) => {$(
        #[allow(unused_variables)]
        #[track_caller]
        pub fn $name(self) -> Self {
            if M::TAPES {
                return Formula(self).$name();
            }
            let ($z, $one) = (self.peek(), Complex::from(T::one()));
            let $w = $z.$name();
            self.with_derivative($w, $derivative)
        }
    )*};
}

impl<T: Real, M: Mode> ActiveComplex<T, M> {
    // An inverse function's derivative is written in `w`, so that on a cut it is that of the value's side.
    holomorphic! { |z, w, one|
        exp => w;
        exp2 => w * T::LN_2();
        ln => z.finv();
        log2 => z.finv() * T::LOG2_E();
        log10 => z.finv() * T::LOG10_E();
        sqrt => (w + w).finv();
        cbrt => (w * w * T::of(3.0)).finv();
        sin => z.cos();
        cos => -z.sin();
        tan => z.cos().finv().powu(2);
        asin => w.cos().finv();
        acos => -w.sin().finv();
        atan => (one + z * z).finv();
        sinh => z.cosh();
        cosh => z.sinh();
        tanh => z.cosh().finv().powu(2);
        asinh => w.cosh().finv();
        acosh => w.sinh().finv();
        atanh => (one - z * z).finv();
    }

    #[track_caller]
    pub fn inv(&self) -> Self {
        if M::TAPES {
            return Formula(*self).inv();
        }
        let value = self.peek().inv();
        self.with_derivative(value, -value * value)
    }

    #[track_caller]
    pub fn finv(self) -> Self {
        if M::TAPES {
            return Formula(self).finv();
        }
        // The derivative's two factors come one at a time, as their product may be out of range.
        let value = self.peek().finv();
        self.with_derivative(value, value).with_derivative(value, -value)
    }

    #[track_caller]
    pub fn recip(self) -> Self {
        self.finv()
    }

    #[track_caller]
    pub fn fdiv(self, other: Self) -> Self {
        self * other.finv()
    }

    #[track_caller]
    pub fn powi(&self, n: i32) -> Self {
        if M::TAPES {
            return Formula(*self).powi(n.into());
        }
        let z = self.peek();
        let derivative =
            if n == 0 { Complex::default() } else { z.powi(n.saturating_sub(1)) * T::of(n.into()) };
        self.with_derivative(z.powi(n), derivative)
    }

    #[track_caller]
    pub fn powu(&self, n: u32) -> Self {
        if M::TAPES {
            return Formula(*self).powi(n.into());
        }
        let z = self.peek();
        self.with_derivative(z.powu(n), z.powu(n.saturating_sub(1)) * T::of(n.into()))
    }

    #[track_caller]
    pub fn powf(self, exponent: Active<T, M>) -> Self {
        self.power(exponent.into(), self.peek().powf(exponent.peek()))
    }

    #[track_caller]
    pub fn powc(self, exponent: Self) -> Self {
        self.power(exponent, self.peek().powc(exponent.peek()))
    }

    #[track_caller]
    pub fn expf(self, base: Active<T, M>) -> Self {
        Self::from(base).power(self, self.peek().expf(base.peek()))
    }

    #[track_caller]
    fn power(self, exponent: Self, value: Complex<T>) -> Self {
        if M::TAPES {
            return Formula(self).power(exponent);
        }
        let (z, p, zero) = (self.peek(), exponent.peek(), Complex::default());
        let by_base = match z == zero {
            _ if p == zero => zero,
            true if p.im.is_zero() => p * T::zero().powf(p.re - T::one()),
            _ => p * value.fdiv(z),
        };
        let by_exponent = if value == zero { zero } else { value * z.ln() };
        Self::with_derivatives(value, (self, by_base), (exponent, by_exponent))
    }

    #[track_caller]
    pub fn log(self, base: Active<T, M>) -> Self {
        Self::new(self.norm().log(base), self.arg() / base.ln())
    }

    pub fn scale(&self, factor: Active<T, M>) -> Self {
        self * factor
    }

    #[track_caller]
    pub fn unscale(&self, divisor: Active<T, M>) -> Self {
        self / divisor
    }

    pub fn from_polar(radius: Active<T, M>, angle: Active<T, M>) -> Self {
        Self::cis(angle) * radius
    }

    pub fn cis(angle: Active<T, M>) -> Self {
        Self::new(angle.cos(), angle.sin())
    }

    #[track_caller]
    pub fn to_polar(self) -> (Active<T, M>, Active<T, M>) {
        (self.norm(), self.arg())
    }

    pub fn conj(&self) -> Self {
        Self::new(self.re, -self.im)
    }

    pub fn re(self) -> Active<T, M> {
        self.re
    }

    pub fn im(self) -> Active<T, M> {
        self.im
    }

    #[track_caller]
    pub fn norm(self) -> Active<T, M> {
        self.re.hypot(self.im)
    }

    #[track_caller]
    pub fn abs(self) -> Active<T, M> {
        self.norm()
    }

    pub fn norm_sqr(&self) -> Active<T, M> {
        self.re * self.re + self.im * self.im
    }

    pub fn l1_norm(&self) -> Active<T, M> {
        self.re.abs() + self.im.abs()
    }

    #[track_caller]
    pub fn arg(self) -> Active<T, M> {
        self.im.atan2(self.re)
    }

    // Each predicate is a single test, so that a branch on it can become a select.

    #[track_caller]
    pub fn is_nan(self) -> bool {
        (self.re.abs() + self.im.abs()).is_nan()
    }

    #[track_caller]
    pub fn is_finite(self) -> bool {
        (self.re * T::zero() + self.im * T::zero()).is_finite()
    }

    #[track_caller]
    pub fn is_infinite(self) -> bool {
        (self.re.abs() * T::of(0.5) + self.im.abs() * T::of(0.5)).is_infinite()
    }
}
