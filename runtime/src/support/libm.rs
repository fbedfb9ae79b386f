//! The twins of `libm`'s functions, under the names of those for `f64`.

use std::f64::consts::LN_10;

pub use ::libm as plain;

use crate::active::{Active, Mode};
use crate::ops::Real;
use crate::support::Stated;

/// `Either(f, g).or_twin(t)` is `t` if `f` is the function `g`, and else `f`.
pub struct Either<F, G>(pub F, pub G);

impl<F> Either<F, F> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn or_twin<Twin>(self, twin: Twin) -> Twin {
        twin
    }
}

macro_rules! twins {
    ($($name:ident($($argument:ident $(: $type:ty)?),*) $(-> $result:ty)? = $body:expr;)*) => {$(
        #[cfg_attr(not(debug_assertions), inline(always))]
        #[track_caller]
        pub fn $name<T: Real, M: Mode>($($argument: twins!(@type $($type)?)),*) -> twins!(@type $($result)?) {
            $body
        }
    )*};
    (@type) => { Active<T, M> };
    (@type $type:ty) => { $type };
}

macro_rules! methods {
    ($arguments:tt: $($name:ident $(as $method:ident)?),*) => { $(methods!(@one $arguments $name $($method)? $name);)* };
    (@one ($($argument:ident),*) $name:ident $method:ident $($same:ident)?) => {
        twins! { $name($($argument),*) = Active::$method($($argument),*); }
    };
}

methods!((x): acos, acosh, asin, asinh, atan, atanh, cbrt, ceil, cos, cosh, erf, erfc, exp, exp2, floor, lgamma, log10);
methods!((x): log2, round, sin, sinh, sqrt, tan, tanh, tgamma, trunc);
methods!((x): expm1 as exp_m1, fabs as abs, log as ln, log1p as ln_1p, rint as round_ties_even);
methods!((x, y): atan2, copysign, hypot, fdim as abs_sub, fmax as max, fmin as min, pow as powf);

twins! {
    exp10(x) = (x * T::of(LN_10)).exp();
    fma(x, y, z) = x.mul_add(y, z);
    fmod(x, y) = x % y;
    sincos(x) -> (Active<T, M>, Active<T, M>) = x.sin_cos();
    modf(x) -> (Active<T, M>, Active<T, M>) = (x.fract(), x.trunc());
    remainder(x, y) = (-(x / y).round_ties_even()).mul_add(y, x);
    remquo(x, y) -> (Active<T, M>, i32) = (remainder(x, y), plain::remquo(decided(x), decided(y)).1);
    nextafter(x, y) = if y > x { x.next_up() } else if y < x { x.next_down() } else { x + (y - x).frozen() };
    // In two steps, as a power of two may be out of range where the result is not.
    scalbn(x, n: i32) = x * T::of(plain::scalbn(1.0, n / 2)) * T::of(plain::scalbn(1.0, n - n / 2));
    ldexp(x, n: i32) = scalbn(x, n);
    ilogb(x) -> i32 = plain::ilogb(decided(x));
    frexp(x) -> (Active<T, M>, i32) = {
        let exponent = plain::frexp(decided(x)).1;
        (scalbn(x, -exponent), exponent)
    };
    lgamma_r(x) -> (Active<T, M>, i32) = {
        let is_negative = x.is_sign_negative() && (x.floor() % T::of(2.0) != T::zero() || x == T::zero());
        (lgamma(x), if is_negative { -1 } else { 1 })
    };
    j0(x) = jn(0, x);
    j1(x) = jn(1, x);
    jn(n: i32, x) = bessel(plain::jn, n, x);
    y0(x) = yn(0, x);
    y1(x) = yn(1, x);
    yn(n: i32, x) = bessel(plain::yn, n, x);
}

#[track_caller]
fn decided<T: Real, M: Mode>(x: Active<T, M>) -> f64 {
    x.observed().widened()
}

/// The derivative of either kind is half the difference of the neighboring orders.
#[track_caller]
fn bessel<T: Real, M: Mode>(kind: fn(i32, f64) -> f64, order: i32, x: Active<T, M>) -> Active<T, M> {
    let (stated, neighbors) = (Stated::new([x]), [order.saturating_sub(1), order.saturating_add(1)]);
    let of = |order| T::of(kind(order, x.peek().widened()));
    let slope = stated.slope(0, |formula| {
        let [below, above] = neighbors.map(|order| bessel(kind, order, formula.arguments()[0]) * T::of(0.5));
        Some(below - above)
    });
    let slope = slope.unwrap_or_else(|| {
        let [below, above] = neighbors.map(|order| of(order) * T::of(0.5));
        stated.plain_slope(0, below - above)
    });
    stated.result(stated.plain_value(of(order)), [slope])
}

pub mod fallbacks {
    pub trait OtherFunction<F> {
        fn or_twin<Twin>(self, twin: Twin) -> F;
    }

    impl<F, G> OtherFunction<F> for super::Either<F, G> {
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn or_twin<Twin>(self, _: Twin) -> F {
            self.0
        }
    }
}
