//! The number that stands for a complex float in a twin, and its arithmetic.
//!
//! It is a type of our own because `num_complex` takes shortcuts on the axes that hide the derivative, and because
//! `f64 * Complex<Active>` could not be implemented.

use std::fmt;
use std::iter::{Product, Sum};
use std::ops::*;

use num_complex::Complex;

use super::formulas::Formula;
use crate::active::number::operators::{assignment, operator};
use crate::active::{Active, Mode};
use crate::ops::Real;

/// A complex number with active parts.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct ActiveComplex<T: Real, M: Mode> {
    /// The real part.
    pub re: Active<T, M>,
    /// The imaginary part.
    pub im: Active<T, M>,
}

impl<T: Real, M: Mode> ActiveComplex<T, M> {
    /// The number with these parts.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn new(re: Active<T, M>, im: Active<T, M>) -> Self {
        Self { re, im }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn constant(z: Complex<T>) -> Self {
        Self::new(Active::constant(z.re), Active::constant(z.im))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn peek(self) -> Complex<T> {
        Complex::new(self.re.peek(), self.im.peek())
    }

    /// The chain rule for a holomorphic function. It meets the Cauchy-Riemann equations to the bit.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub(super) fn with_derivative(self, value: Complex<T>, derivative: Complex<T>) -> Self {
        Self::new(
            Active::with_slopes(value.re, [(self.re, derivative.re), (self.im, -derivative.im)]),
            Active::with_slopes(value.im, [(self.re, derivative.im), (self.im, derivative.re)]),
        )
    }

    /// The chain rule for a holomorphic function of two arguments.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub(super) fn with_derivatives(value: Complex<T>, a: (Self, Complex<T>), b: (Self, Complex<T>)) -> Self {
        let sum = a.0.with_derivative(value, a.1) + b.0.with_derivative(value, b.1);
        Self::new(Active { value: value.re, ..sum.re }, Active { value: value.im, ..sum.im })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn overwrite(&mut self, new: Self) {
        self.re.overwrite(new.re);
        self.im.overwrite(new.im);
    }
}

type Z<T, M> = ActiveComplex<T, M>;

macro_rules! between_complex_numbers {
    ($($op:ident::$method:ident, |$a:ident, $b:ident| $body:expr;)*) => {$(
        operator!([T: Real, M: Mode] $op::$method, |$a: Z<T, M>, $b: Z<T, M>| -> Z<T, M> { $body });
        operator!([T: Real, M: Mode] $op::$method, |a: Z<T, M>, b: Complex<T>| -> Z<T, M> {
            $op::$method(a, Z::constant(b))
        });
        operator!([T: Real, M: Mode] $op::$method, |a: Complex<T>, b: Z<T, M>| -> Z<T, M> {
            $op::$method(Z::constant(a), b)
        });
    )*};
}

between_complex_numbers! {
    Add::add, |a, b| Z::new(a.re + b.re, a.im + b.im);
    Sub::sub, |a, b| Z::new(a.re - b.re, a.im - b.im);
    Mul::mul, |a, b| match M::TAPES {
        true => Formula(a).mul(b),
        false => Z::with_derivatives(a.peek() * b.peek(), (a, b.peek()), (b, a.peek())),
    };
    Div::div, |a, b| {
        if M::TAPES {
            return Formula(a).div(b);
        }
        let (value, inverse) = (a.peek() / b.peek(), b.peek().finv());
        Z::with_derivatives(value, (a, inverse), (b, -value * inverse))
    };
}

/// A real operand `r` is taken as real, so that it adds no entries for the other part.
macro_rules! with_a_real_number {
    ($($op:ident::$method:ident, |$z:ident, $r:ident| $right:expr, $left:expr;)*) => {$(
        operator!([T: Real, M: Mode] $op::$method, |$z: Z<T, M>, $r: Active<T, M>| -> Z<T, M> { $right });
        operator!([T: Real, M: Mode] $op::$method, |$z: Z<T, M>, $r: T| -> Z<T, M> { $right });
        operator!([T: Real, M: Mode] $op::$method, |$r: Active<T, M>, $z: Z<T, M>| -> Z<T, M> { $left });
        operator!([M: Mode] $op::$method, |r: f64, z: Z<f64, M>| -> Z<f64, M> {
            $op::$method(Active::constant(r), z)
        });
        operator!([M: Mode] $op::$method, |r: f32, z: Z<f32, M>| -> Z<f32, M> {
            $op::$method(Active::constant(r), z)
        });
    )*};
}

with_a_real_number! {
    Add::add, |z, r| Z::new(z.re + r, z.im), Z::new(r + z.re, z.im);
    Sub::sub, |z, r| Z::new(z.re - r, z.im), Z::new(r - z.re, -z.im);
    Mul::mul, |z, r| Z::new(z.re * r, z.im * r), Z::new(r * z.re, r * z.im);
    Div::div, |z, r| Z::new(z.re / r, z.im / r), Z::from(r) / z;
}

assignment!(AddAssign::add_assign = +, Z<T, M>: Z<T, M>, Complex<T>, Active<T, M>, T);
assignment!(SubAssign::sub_assign = -, Z<T, M>: Z<T, M>, Complex<T>, Active<T, M>, T);
assignment!(MulAssign::mul_assign = *, Z<T, M>: Z<T, M>, Complex<T>, Active<T, M>, T);
assignment!(DivAssign::div_assign = /, Z<T, M>: Z<T, M>, Complex<T>, Active<T, M>, T);

impl<T: Real, M: Mode> Neg for Z<T, M> {
    type Output = Self;
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn neg(self) -> Self {
        Self::new(-self.re, -self.im)
    }
}

macro_rules! conversions {
    ($($source:ty: |$value:ident| $body:expr;)*) => {$(
        impl<T: Real, M: Mode> From<$source> for Z<T, M> {
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn from($value: $source) -> Self {
                $body
            }
        }
    )*};
}

conversions! {
    Active<T, M>: |re| Self::new(re, Active::default());
    &Active<T, M>: |re| Self::from(*re);
    T: |re| Self::constant(re.into());
    Complex<T>: |z| Self::constant(z);
}

impl<T: Real, M: Mode, Term> Sum<Term> for Z<T, M>
where
    Self: Add<Term, Output = Self>,
{
    fn sum<I: Iterator<Item = Term>>(terms: I) -> Self {
        terms.fold(Self::default(), Add::add)
    }
}

impl<T: Real, M: Mode, Factor> Product<Factor> for Z<T, M>
where
    Self: Mul<Factor, Output = Self>,
{
    fn product<I: Iterator<Item = Factor>>(factors: I) -> Self {
        factors.fold(Self::constant(T::one().into()), Mul::mul)
    }
}

impl<T: Real, M: Mode> fmt::Debug for Z<T, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.peek(), f)
    }
}

impl<T: Real, M: Mode> fmt::Display for Z<T, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.peek(), f)
    }
}
