//! Makes an active number one of nalgebra's real scalars, so that its algorithms run on it unchanged.

use approx::{AbsDiffEq, RelativeEq, UlpsEq};
use nalgebra::{ComplexField, Field, RealField, SimdValue};
use num_traits::{Float, FloatConst, Zero};
use simba::scalar::SubsetOf;
use simba::simd::PrimitiveSimdValue;

use crate::active::{Active, Callee, Mode};
use crate::ops::Real;

/// `f32` or `f64`, as nalgebra knows them.
pub trait NalgebraReal: Real + RealField {}

impl<T: Real + RealField> NalgebraReal for T {}

/// Defines methods from their signatures and values.
macro_rules! methods {
    ($($name:ident($($parameters:tt)*) -> $output:ty = $value:expr;)*) => {$(
        #[cfg_attr(not(debug_assertions), inline(always))]
        #[track_caller]
        fn $name($($parameters)*) -> $output {
            $value
        }
    )*};
}

/// Defines methods that are the number's own.
macro_rules! own {
    ($($name:ident($($argument:ident),*))*) => {
        methods! { $($name(self $(, $argument: Self)*) -> Self = Active::$name(self $(, $argument)*);)* }
    };
}

impl<T: Real, M: Mode> SimdValue for Active<T, M> {
    const LANES: usize = 1;
    type Element = Self;
    type SimdBool = bool;

    methods! {
        splat(value: Self) -> Self = value;
        extract(&self, _: usize) -> Self = *self;
        replace(&mut self, _: usize, value: Self) -> () = *self = value;
        select(self, condition: bool, other: Self) -> Self = if condition { self } else { other };
    }

    unsafe fn extract_unchecked(&self, lane: usize) -> Self {
        self.extract(lane)
    }

    unsafe fn replace_unchecked(&mut self, lane: usize, value: Self) {
        self.replace(lane, value);
    }
}

impl<T: Real, M: Mode> PrimitiveSimdValue for Active<T, M> {}

impl<T: Real, M: Mode> Field for Active<T, M> {}

impl<T: Real, U: Real, M: Mode> SubsetOf<Active<U, M>> for Active<T, M> {
    methods! {
        to_superset(&self) -> Active<U, M> = self.converted();
        from_superset_unchecked(number: &Active<U, M>) -> Self = number.converted();
        is_in_subset(_: &Active<U, M>) -> bool = true;
    }
}

macro_rules! subsets {
    ($($float:ty),*) => {$(
        impl<T: Real, M: Mode> SubsetOf<Active<T, M>> for $float {
            methods! {
                to_superset(&self) -> Active<T, M> = Active::constant(T::of(f64::from(*self)));
                from_superset_unchecked(number: &Active<T, M>) -> Self =
                    number.converted::<$float>().lowered(Callee::named("to_subset"));
                is_in_subset(_: &Active<T, M>) -> bool = true;
            }
        }
    )*};
}

subsets!(f32, f64);

impl<T: NalgebraReal, M: Mode> AbsDiffEq for Active<T, M> {
    type Epsilon = Self;

    methods! {
        default_epsilon() -> Self = Self::constant(T::default_epsilon());
        abs_diff_eq(&self, other: &Self, epsilon: Self) -> bool = (*self - *other).abs() <= epsilon;
    }
}

impl<T: NalgebraReal, M: Mode> RelativeEq for Active<T, M> {
    methods! {
        default_max_relative() -> Self = Self::constant(T::default_max_relative());
        relative_eq(&self, other: &Self, epsilon: Self, relative: Self) -> bool = self == other || {
            let tolerance = epsilon.max(relative * Active::abs(*self).max(Active::abs(*other)));
            (*self - *other).is_finite() && self.abs_diff_eq(other, tolerance)
        };
    }
}

impl<T: NalgebraReal, M: Mode> UlpsEq for Active<T, M> {
    methods! {
        default_max_ulps() -> u32 = T::default_max_ulps();
        ulps_eq(&self, other: &Self, epsilon: Self, ulps: u32) -> bool =
            self.observed().ulps_eq(&other.observed(), epsilon.observed(), ulps);
    }
}

impl<T: NalgebraReal, M: Mode> ComplexField for Active<T, M> {
    type RealField = Self;

    own!(floor() ceil() round() trunc() fract() abs() signum() recip() sqrt() cbrt() mul_add(a, b) hypot(other));
    own!(exp() exp2() exp_m1() ln() ln_1p() log2() log10() log(base) powf(exponent));
    own!(sin() cos() tan() asin() acos() atan() sinh() cosh() tanh() asinh() acosh() atanh());

    methods! {
        from_real(real: Self) -> Self = real;
        real(self) -> Self = self;
        imaginary(self) -> Self = Self::zero();
        conjugate(self) -> Self = self;
        modulus(self) -> Self = self.abs();
        norm1(self) -> Self = {
            self.check_convergence();
            self.abs()
        };
        modulus_squared(self) -> Self = self * self;
        argument(self) -> Self = if self >= Self::zero() { Self::zero() } else { Self::PI() };
        to_exp(self) -> (Self, Self) = {
            let sign = Self::constant(if self >= Self::zero() { T::one() } else { -T::one() });
            (self * sign, sign)
        };
        scale(self, factor: Self) -> Self = self * factor;
        unscale(self, factor: Self) -> Self = self / factor;
        sin_cos(self) -> (Self, Self) = Active::sin_cos(self);
        powi(self, exponent: i32) -> Self = Active::powi(self, exponent);
        powc(self, exponent: Self) -> Self = self.powf(exponent);
        is_finite(&self) -> bool = Active::is_finite(*self);
        try_sqrt(self) -> Option<Self> = (self >= Self::zero()).then(|| self.sqrt());
    }
}

macro_rules! constants {
    ($($name:ident)*) => { methods! { $($name() -> Self = Self::constant(T::$name());)* } };
}

impl<T: NalgebraReal, M: Mode> RealField for Active<T, M> {
    own!(copysign(sign) max(other) min(other) clamp(min, max) atan2(other));
    constants!(pi two_pi frac_pi_2 frac_pi_3 frac_pi_4 frac_pi_6 frac_pi_8 frac_1_pi frac_2_pi frac_2_sqrt_pi);
    constants!(e log2_e log10_e ln_2 ln_10);

    methods! {
        is_sign_positive(&self) -> bool = Active::is_sign_positive(*self);
        is_sign_negative(&self) -> bool = Active::is_sign_negative(*self);
        min_value() -> Option<Self> = Some(Float::min_value());
        max_value() -> Option<Self> = Some(Float::max_value());
    }
}
