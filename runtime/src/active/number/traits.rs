//! The traits of `num_traits`, so that generic code runs on active numbers with no attribute.

use std::num::FpCategory;

use num_traits::{
    Float, FloatConst, FromPrimitive, Inv, MulAdd, Num, NumCast, One, Signed, ToPrimitive, Zero,
};

use crate::active::{Active, Callee, Mode};
use crate::ops::Real;

macro_rules! constants {
    ($($name:ident)*) => {$(
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn $name() -> Self {
            Self::constant(T::$name())
        }
    )*};
}

macro_rules! forward {
    ($([$($name:ident)*] $arguments:tt -> $output:ty;)*) => {$($(
        forward!(@one $name $arguments -> $output);
    )*)*};
    (@one $name:ident ($($argument:ident: $type:ty),*) -> $output:ty) => {
        #[cfg_attr(not(debug_assertions), inline(always))]
        #[track_caller]
        fn $name(self, $($argument: $type),*) -> $output {
            Active::$name(self, $($argument),*)
        }
    };
}

impl<T: Real, M: Mode> Float for Active<T, M> {
    constants!(nan infinity neg_infinity neg_zero min_value min_positive_value max_value epsilon);

    forward! {
        [is_nan is_infinite is_finite is_normal is_subnormal is_sign_positive is_sign_negative] () -> bool;
        [classify] () -> FpCategory;
        [floor ceil round trunc fract abs signum recip sqrt cbrt to_degrees to_radians] () -> Self;
        [exp exp2 exp_m1 ln ln_1p log2 log10] () -> Self;
        [sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh] () -> Self;
        [sin_cos] () -> (Self, Self);
        [powi] (n: i32) -> Self;
        [powf log max min abs_sub hypot atan2 copysign] (other: Self) -> Self;
        [mul_add clamp] (a: Self, b: Self) -> Self;
    }

    #[track_caller]
    fn integer_decode(self) -> (u64, i16, i8) {
        self.lowered(Callee::named("integer_decode")).integer_decode()
    }
}

#[allow(non_snake_case)]
impl<T: Real, M: Mode> FloatConst for Active<T, M> {
    constants!(E PI TAU SQRT_2 LN_2 LN_10 LOG2_E LOG10_E LOG2_10 LOG10_2 FRAC_1_SQRT_2 FRAC_2_SQRT_PI);
    constants!(FRAC_1_PI FRAC_2_PI FRAC_PI_2 FRAC_PI_3 FRAC_PI_4 FRAC_PI_6 FRAC_PI_8);
}

impl<T: Real, M: Mode> Zero for Active<T, M> {
    constants!(zero);

    #[track_caller]
    fn is_zero(&self) -> bool {
        *self == T::zero()
    }
}

impl<T: Real, M: Mode> One for Active<T, M> {
    constants!(one);
}

impl<T: Real, M: Mode> Num for Active<T, M> {
    type FromStrRadixErr = T::FromStrRadixErr;

    fn from_str_radix(text: &str, radix: u32) -> Result<Self, Self::FromStrRadixErr> {
        T::from_str_radix(text, radix).map(Self::constant)
    }
}

impl<T: Real, M: Mode> Signed for Active<T, M> {
    fn abs(&self) -> Self {
        Active::abs(*self)
    }

    fn abs_sub(&self, other: &Self) -> Self {
        Active::abs_sub(*self, *other)
    }

    fn signum(&self) -> Self {
        Active::signum(*self)
    }

    #[track_caller]
    fn is_positive(&self) -> bool {
        self.is_sign_positive()
    }

    #[track_caller]
    fn is_negative(&self) -> bool {
        self.is_sign_negative()
    }
}

impl<T: Real, M: Mode> Inv for Active<T, M> {
    type Output = Self;

    fn inv(self) -> Self {
        self.recip()
    }
}

impl<T: Real, M: Mode> MulAdd for Active<T, M> {
    type Output = Self;

    forward!([mul_add] (a: Self, b: Self) -> Self;);
}

/// An integer is a step function of the value, but a float would carry on without its derivative.
impl<T: Real, M: Mode> ToPrimitive for Active<T, M> {
    #[track_caller]
    fn to_i64(&self) -> Option<i64> {
        self.counted().to_i64()
    }

    #[track_caller]
    fn to_u64(&self) -> Option<u64> {
        self.counted().to_u64()
    }

    #[track_caller]
    fn to_f32(&self) -> Option<f32> {
        self.lowered(Callee::named("to_f32")).to_f32()
    }

    #[track_caller]
    fn to_f64(&self) -> Option<f64> {
        self.lowered(Callee::named("to_f64")).to_f64()
    }
}

impl<T: Real, M: Mode> NumCast for Active<T, M> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn from<N: ToPrimitive>(number: N) -> Option<Self> {
        T::from(number).map(Self::constant)
    }
}

impl<T: Real, M: Mode> FromPrimitive for Active<T, M> {
    fn from_i64(number: i64) -> Option<Self> {
        T::from_i64(number).map(Self::constant)
    }

    fn from_u64(number: u64) -> Option<Self> {
        T::from_u64(number).map(Self::constant)
    }

    fn from_f64(number: f64) -> Option<Self> {
        T::from_f64(number).map(Self::constant)
    }
}
