//! Stated slopes in kernels, in Hessians and in nesting.

use std::f64::consts::FRAC_2_SQRT_PI;
use std::hint::black_box;

use sparse_jacobian::prelude::*;
use sparse_jacobian::{Cpu, Device, Error, Table};

use crate::every_mode::{is_right_in_every_mode, is_right_when_compiled, is_right_when_prepared};
use crate::on_every_device;
use crate::oracle::{agrees, assert_close, points};

on_every_device!(formulas_become_kernel_code);

#[differentiable(slope(x) = FRAC_2_SQRT_PI * (-x * x).exp())]
fn erf(x: f64) -> f64 {
    libm::erf(x)
}

#[differentiable(slope(a) = f64::from(n) * a.powi(n - 1) * b, slope(b) = a.powi(n))]
fn monomial(a: f64, n: i32, b: f64) -> f64 {
    a.powi(n) * b
}

#[differentiable(slope(x) = if x.abs() <= *width && !(x == 9.0 || *width < 0.0) { x } else { width.copysign(x) })]
fn huber(x: f64, width: &f64) -> f64 {
    let size = f64::abs(x);
    if size > *width { width * (size - 0.5 * width) } else { 0.5 * x * x }
}

#[differentiable(slope(x) = { let s = logistic(x, gains); gains[0] * s * (1.0 - s) })]
fn logistic(x: f64, gains: &[f64]) -> f64 {
    1.0 / (1.0 + libm::exp(-gains[0] * x))
}

#[sparse_jacobian]
fn transparent(x: &[f64]) -> Vec<f64> {
    let pair = |w: &[f64]| {
        let either = if w[0] > 0.2 { erf(w[1]) } else { monomial(2.0, 2, w[1]) };
        monomial(erf(w[0]), 3, w[1]) + huber(w[0] * w[1], &0.3) * logistic(either, &[1.5])
    };
    x.windows(2).map(pair).collect()
}

fn formulas_become_kernel_code(device: &impl Device) -> Result<(), Error> {
    is_right_when_compiled(device, &transparent::bind(), transparent, &points(3, 36, -1.0, 1.0))
}

#[test]
fn hessians_differentiate_the_slopes() {
    is_right_when_prepared(&transparent::bind(), transparent, &points(5, 4, -1.0, 1.0));
}

/// No formula sees into these two.
#[differentiable(slope(x) = cosine(x))]
fn sine(x: f64) -> f64 {
    black_box(x).sin()
}

#[differentiable(slope(x) = -sine(x))]
fn cosine(x: f64) -> f64 {
    black_box(x).cos()
}

struct Material {
    heat_capacity: Table,
    gain: f64,
}

#[differentiable]
impl Material {
    /// The table is a straight line.
    #[differentiable(slope(t) = self.heat_capacity.at(t))]
    fn enthalpy(&self, t: f64) -> f64 {
        0.5 * t * (self.heat_capacity.at(0.0) + self.heat_capacity.at(t))
    }

    fn rate(&self, t: f64, power: i32) -> f64 {
        self.gain * t.powi(power)
    }

    #[differentiable(slope(t) = match power { 0 => 0.0, _ => f64::from(power) * self.rate(t, power - 1) })]
    fn stated_rate(&self, t: f64, power: i32) -> f64 {
        black_box(self.rate(t, power))
    }
}

#[differentiable(slope(x) = if x > 0.0 { sine(x) } else { 0.0 })]
fn switched_on(x: f64) -> f64 {
    1.0 - x.max(0.0).cos()
}

#[sparse_jacobian(wrt = x)]
fn opaque(x: &[f64], material: &Material) -> Vec<f64> {
    vec![
        sine(x[0] * x[1]) * cosine(x[2]),
        material.enthalpy(x[0]) * material.stated_rate(x[1], 3),
        switched_on(x[3]),
        libm::jn(2, x[0] + x[2]) + libm::y0(2.0 + x[1]),
    ]
}

fn material() -> Material {
    Material { heat_capacity: Table::linear(&[0.0, 1.0], &[2.0, 3.0]).unwrap(), gain: 0.7 }
}

#[test]
fn slopes_may_call_helpers_tables_and_each_other() {
    let (material, at) = (material(), [vec![vec![-0.5; 4]], points(4, 4, -1.0, 1.0)].concat());
    is_right_when_prepared(&opaque::bind(&material), |x| opaque(x, &material), &at);
}

#[sparse_jacobian]
fn derivative_of_sine(x: &[f64], order: usize) -> Result<f64, Error> {
    if order == 0 { Ok(sine(x[0])) } else { Ok(derivative_of_sine::bind(order - 1).gradient(x)?[0]) }
}

#[test]
fn nesting_gives_every_order() -> Result<(), Error> {
    let (sin, cos) = 0.3_f64.sin_cos();
    let expected = [cos, -sin, -cos, sin];
    for order in 0..=2 {
        let f = derivative_of_sine::bind(order);
        assert_close(
            &[[f.jacobian(&[0.3])?.data()[0], f.hessian(&[0.3])?.data()[0]]],
            &[&expected[order..][..2]],
            1e-15,
        );
    }
    Ok(())
}

#[sparse_jacobian]
fn forces(x: &[f64]) -> Vec<f64> {
    transparent::bind().vjp(x, &[1.0, -2.0]).unwrap()
}

#[test]
fn nested_formulas_compile() {
    is_right_in_every_mode(&forces::bind(), forces, &points(3, 3, -1.0, 1.0));
}

/// The stated slope is not the body's, which shows which of them is used.
#[differentiable(slope(v) = v * v)]
fn straight_through(v: f32) -> f32 {
    v.round() + v
}

#[sparse_jacobian]
fn quantized(x: &[f32]) -> f32 {
    straight_through(x[0])
}

#[test]
fn the_body_is_never_differentiated() -> Result<(), Error> {
    let mut plan = quantized::bind().compile_hessian(&Cpu::default(), &[0.0])?;
    plan.evaluate(&[1.25])?;
    let found = [plan.value().to_vec()?, plan.gradient().to_vec()?, plan.hessian().values().to_vec()?];
    assert_eq!(found, [[2.25], [1.5625], [2.5]]);
    assert_eq!(quantized::bind().hessian(&[1.25])?.data(), [2.5]);
    Ok(())
}

/// Slopes of `x²` that rustc accepts, and that no twin could be made of.
mod undifferentiable {
    use std::ops::Mul;

    use super::*;

    fn doubled(x: f64) -> f64 {
        2.0 * x
    }

    /// It has the name of one of `libm`'s.
    fn exp<T: Into<f64>>(x: T) -> f64 {
        2.0 * x.into()
    }

    fn write_doubled(x: f64, out: &mut f64) {
        *out = 2.0 * x;
    }

    trait Doubles {
        fn doubled(self) -> f64;
    }

    impl Doubles for f64 {
        fn doubled(self) -> f64 {
            2.0 * self
        }
    }

    #[differentiable]
    fn generic<T: Doubles + Copy>(x: T) -> f64 {
        x.doubled()
    }

    #[derive(Clone, Copy)]
    pub struct Two;

    impl Two {
        fn times(&self, x: f64) -> f64 {
            2.0 * x
        }

        fn max(self, x: f64) -> f64 {
            2.0 * x
        }

        fn of(x: f64) -> f64 {
            2.0 * x
        }
    }

    impl Mul<f64> for Two {
        type Output = f64;

        fn mul(self, x: f64) -> f64 {
            2.0 * x
        }
    }

    macro_rules! twice {
        ($x:expr) => {
            2.0 * $x
        };
    }

    macro_rules! slopes {
        (|$x:ident, $two:ident, $pointer:ident| $($name:ident: $slope:expr;)*) => {$(
            mod $name {
                use super::*;

                #[differentiable(slope($x) = $slope)]
                fn square($x: f64, $two: Two, $pointer: fn(f64) -> f64) -> f64 {
                    $two.times($x) * $pointer($x) / 4.0
                }

                #[sparse_jacobian]
                fn f(x: &[f64]) -> f64 {
                    square(x[0], Two, black_box(|x| doubled(x) + 0.0))
                }

                #[test]
                fn serves_the_first_order() {
                    assert_eq!(f::bind().gradient(&[1.5]).unwrap(), [3.0]);
                    let error = f::bind().hessian(&[1.5]).unwrap_err();
                    assert!(matches!(error, Error::NoSecondDerivative { location, .. } if location.file() == file!()), "{error}");
                }
            }
        )*};
    }

    slopes! { |x, two, pointer|
        a_plain_function: doubled(x);
        a_generic_function: exp(x);
        a_generic_helper: generic(x);
        a_pointer: pointer(x);
        a_plain_method: two.times(x);
        a_method_named_like_a_floats: two.max(x);
        an_associated_function: Two::of(x);
        an_extension: x.doubled();
        an_operator: (two * x).max(0.0);
        bits: f64::from_bits(x.to_bits() + (1 << 52));
        a_cast: f64::from(2.0 * x as f32);
        an_output: { let mut out = 0.0; write_doubled(x, &mut out); out };
        a_macro: twice!(x);
        text: format!("{}", 2.0 * x).parse().unwrap();
        an_iterator: [x, x].iter().sum();
        a_complex_number: (num_complex::Complex::new(1.0, 1.0).powi(2) * x).im;
    }
}

fn foreign_logarithm(x: f64) -> f64 {
    x.ln()
}

#[differentiable(slope(base) = power * base.powf(power - 1.0), slope(power) = foreign_logarithm(base) * base.powf(power))]
fn raised(base: f64, power: f64) -> f64 {
    base.powf(power)
}

#[sparse_jacobian(wrt = x, parameters(power))]
fn raised_to(x: &[f64], power: f64) -> Vec<f64> {
    vec![raised(x[0], power), raised(x[1], 1.5)]
}

#[test]
fn a_slope_for_a_constant_need_not_be_differentiable() {
    let at = points(2, 2, 0.5, 2.0);
    is_right_when_prepared(&raised_to::bind(2.5), |x| raised_to(x, 2.5), &at);
    agrees(&raised_to::bind(2.5), |x| raised_to(x, 2.5), &at);
}
