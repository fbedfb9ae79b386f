//! Complex functions as real operations with no branch, for the modes that write tapes.
//!
//! Each formula is smooth wherever its function is, so its own derivatives are the function's.

use std::f64::consts::{LN_2, LN_10};

use crate::active::{Active, ActiveComplex, Mode};
use crate::ops::{Real, Term};

/// A complex number whose methods are the formulas.
#[derive(Clone, Copy)]
pub(super) struct Formula<T: Real, M: Mode>(pub(super) ActiveComplex<T, M>);

type RealTerm<T, M> = Term<Active<T, M>>;

impl<T: Real, M: Mode> Formula<T, M> {
    fn parts(self) -> (RealTerm<T, M>, RealTerm<T, M>) {
        (Term(self.0.re), Term(self.0.im))
    }

    fn of(re: RealTerm<T, M>, im: RealTerm<T, M>) -> ActiveComplex<T, M> {
        ActiveComplex::new(re.0, im.0)
    }

    fn select(
        test: RealTerm<T, M>,
        yes: ActiveComplex<T, M>,
        no: ActiveComplex<T, M>,
    ) -> ActiveComplex<T, M> {
        let part = |yes, no| test.select(|| Term(yes), || Term(no));
        Self::of(part(yes.re, no.re), part(yes.im, no.im))
    }

    fn times_i(z: ActiveComplex<T, M>) -> ActiveComplex<T, M> {
        ActiveComplex::new(-z.im, z.re)
    }

    fn over_i(z: ActiveComplex<T, M>) -> ActiveComplex<T, M> {
        ActiveComplex::new(z.im, -z.re)
    }

    fn one() -> ActiveComplex<T, M> {
        T::one().into()
    }

    pub(super) fn mul(self, other: ActiveComplex<T, M>) -> ActiveComplex<T, M> {
        let ((a, b), (c, d)) = (self.parts(), Self(other).parts());
        Self::of(a * c - b * d, a * d + b * c)
    }

    pub(super) fn div(self, other: ActiveComplex<T, M>) -> ActiveComplex<T, M> {
        self.mul(other.conj()) / other.norm_sqr()
    }

    pub(super) fn inv(self) -> ActiveComplex<T, M> {
        self.0.conj() / self.0.norm_sqr()
    }

    pub(super) fn finv(self) -> ActiveComplex<T, M> {
        self.0.conj() / self.0.norm() / self.0.norm()
    }

    pub(super) fn powi(self, exponent: i64) -> ActiveComplex<T, M> {
        match exponent {
            ..0 => Self(self.inv()).powi(-exponent),
            0 => Self::one(),
            1 => self.0,
            _ if exponent % 2 == 0 => Self(self.0 * self.0).powi(exponent / 2),
            _ => Self(self.0 * self.0).powi(exponent / 2) * self.0,
        }
    }

    pub(super) fn power(self, exponent: ActiveComplex<T, M>) -> ActiveComplex<T, M> {
        let ((x, y), (p, q)) = (self.parts(), Self(exponent).parts());
        // At 0 the logarithm fails. There, `z * 0^(p - 1)` has the value and the derivative of the power.
        let derivative = Term(Active::constant(T::zero())).powf(Term(p.0.frozen()) - 1.0);
        let at_zero = Self::select(
            p.equals(2.0),
            self.0 * self.0,
            Self::of(x.strong_mul(derivative), y.strong_mul(derivative)),
        );
        let at_zero = Self::select(p.equals(0.0) * q.equals(0.0), Self::one(), at_zero);
        Self::select(x.equals(0.0) * y.equals(0.0), at_zero, (exponent * self.ln()).exp())
    }

    pub(super) fn exp(self) -> ActiveComplex<T, M> {
        let (x, y) = self.parts();
        Self::of(x.exp() * y.cos(), x.exp().strong_mul(y.sin()))
    }

    pub(super) fn exp2(self) -> ActiveComplex<T, M> {
        let (x, y) = self.parts();
        ActiveComplex::from_polar(x.exp2().0, (y * LN_2).0)
    }

    pub(super) fn ln(self) -> ActiveComplex<T, M> {
        ActiveComplex::new(self.0.norm().ln(), self.0.arg())
    }

    pub(super) fn log2(self) -> ActiveComplex<T, M> {
        self.ln() / T::of(LN_2)
    }

    pub(super) fn log10(self) -> ActiveComplex<T, M> {
        self.ln() / T::of(LN_10)
    }

    pub(super) fn sqrt(self) -> ActiveComplex<T, M> {
        let (x, y) = self.parts();
        let (is_left, sign) = (x.less(0.0), Term::from(1.0).copysign(y));
        let large = (x.hypot(y) * 0.5 + is_left.select(|| -x, || x) * 0.5).sqrt();
        let small = y.strong_mul(large.recip()) * 0.5;
        // `hypot` has zero partials at 0, which would hide the root's infinite derivative.
        let steep = Self::of(x.strong_mul(f64::INFINITY), y.strong_mul(f64::INFINITY));
        let root = Self::select(is_left, Self::of(small * sign, large * sign), Self::of(large, small));
        Self::select(large.equals(0.0), steep, root)
    }

    pub(super) fn cbrt(self) -> ActiveComplex<T, M> {
        ActiveComplex::from_polar(self.0.norm().cbrt(), self.0.arg() / T::of(3.0))
    }

    pub(super) fn sin(self) -> ActiveComplex<T, M> {
        let (x, y) = self.parts();
        Self::of(x.sin() * y.cosh(), x.cos() * y.sinh())
    }

    pub(super) fn cos(self) -> ActiveComplex<T, M> {
        let (x, y) = self.parts();
        Self::of(x.cos() * y.cosh(), -x.sin() * y.sinh())
    }

    pub(super) fn tan(self) -> ActiveComplex<T, M> {
        let (x, y) = Self(self.0 + self.0).parts();
        let near = Self::of(x.sin(), y.sinh()) / (x.cos() + y.cosh()).0;
        // Far from the axis, that quotient's derivatives cancel. There `tan z = ±i (1 - 2 q / (1 + q))` with a small `q`.
        let sign = Term::from(1.0).copysign(y);
        let q = Self::of(-y * sign, x * sign).exp();
        let far = Self::times_i(Self::one() - (q + q) / (Self::one() + q)) * sign.0;
        Self::select(y.abs().less(2.0), near, far)
    }

    pub(super) fn sinh(self) -> ActiveComplex<T, M> {
        Self::over_i(Self::times_i(self.0).sin())
    }

    pub(super) fn cosh(self) -> ActiveComplex<T, M> {
        Self::times_i(self.0).cos()
    }

    pub(super) fn tanh(self) -> ActiveComplex<T, M> {
        Self::over_i(Self::times_i(self.0).tan())
    }

    // The inverses are the formulas of `num_complex`, so that on a cut they take the same side.

    pub(super) fn asin(self) -> ActiveComplex<T, M> {
        Self::over_i(Self::ln_of_sum((Self::one() - self.0 * self.0).sqrt(), Self::times_i(self.0)))
    }

    pub(super) fn acos(self) -> ActiveComplex<T, M> {
        let i = num_complex::Complex::<T>::i();
        Self::over_i(Self::ln_of_sum(self.0, i * (Self::one() - self.0 * self.0).sqrt()))
    }

    pub(super) fn atan(self) -> ActiveComplex<T, M> {
        Self::over_i(Self::times_i(self.0).atanh())
    }

    pub(super) fn asinh(self) -> ActiveComplex<T, M> {
        Self::ln_of_sum((Self::one() + self.0 * self.0).sqrt(), self.0)
    }

    pub(super) fn acosh(self) -> ActiveComplex<T, M> {
        let two = Self::one() + Self::one();
        (((self.0 + Self::one()) / two).sqrt() + ((self.0 - Self::one()) / two).sqrt()).ln() * T::of(2.0)
    }

    pub(super) fn atanh(self) -> ActiveComplex<T, M> {
        let direct = |z: ActiveComplex<T, M>| ((Self::one() + z).ln() - (Self::one() - z).ln()) * T::of(0.5);
        // Far out, the derivatives of the logarithms cancel. `atanh(1 / z)` differs by a constant.
        let nearer = Self::select(Term(self.0.l1_norm()).less(4.0), self.0, self.finv());
        Self(direct(self.0)).with_derivatives_of(direct(nearer))
    }

    /// `ln(a + b)` where `a² - b² = 1`. If the sum cancels, its derivatives are those of `-ln(a - b)`.
    fn ln_of_sum(a: ActiveComplex<T, M>, b: ActiveComplex<T, M>) -> ActiveComplex<T, M> {
        let direct = (a + b).ln();
        let cancels = Term(direct.re).less(-1.0);
        Self(direct).with_derivatives_of(Self::select(cancels, -(a - b).ln(), direct))
    }

    fn with_derivatives_of(self, other: ActiveComplex<T, M>) -> ActiveComplex<T, M> {
        let ((a, b), (c, d)) = (self.parts(), Self(other).parts());
        Self::of(a.with_derivatives_of(c), b.with_derivatives_of(d))
    }
}
