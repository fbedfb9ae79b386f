//! Complex numbers, against differences of the plain function over real and imaginary parts.

use num_complex::{Complex, Complex32, Complex64};
use sparse_jacobian::prelude::*;
use sparse_jacobian::{Error, Options};

use crate::columns;
use crate::oracle::*;

fn joined(parts: &[f64]) -> Vec<Complex64> {
    parts.chunks(2).map(|pair| Complex::new(pair[0], pair[1])).collect()
}

fn split(numbers: &[Complex64]) -> Vec<f64> {
    numbers.iter().flat_map(|z| [z.re, z.im]).collect()
}

fn narrow(numbers: &[Complex64]) -> Vec<Complex32> {
    numbers.iter().map(|z| Complex::new(z.re as f32, z.im as f32)).collect()
}

macro_rules! functions {
    ($($module:ident: $t:ident),*) => {$(
        mod $module {
            use num_complex::Complex;
            use sparse_jacobian::prelude::*;

            /// `x[0]` goes to the methods with no cut, and `x[1]` to those with one.
            #[sparse_jacobian]
            pub fn methods(x: &[Complex<$t>]) -> Vec<Complex<$t>> {
                let (z, w, k) = (x[0], x[1], Complex::new(0.5, -1.25));
                let (radius, angle) = w.to_polar();
                let mut updated = k;
                updated += z;
                updated *= w;
                updated -= z.re;
                updated /= 2.0;
                vec![
                    z.exp(), z.exp2(), z.sin(), z.cos(), z.tan(), z.sinh(), z.cosh(), z.tanh(), z.conj(), -z,
                    z.powi(0), z.powi(1), z.powi(3), z.powu(0), z.powu(2), z.expf(2.5), z.expf(radius),
                    z.scale(w.re), z.unscale(radius), w.inv(), w.finv(), w.powi(-2), z.fdiv(w),
                    w.ln(), w.log2(), w.log10(), w.log(3.0), w.log(radius + 1.0), w.sqrt(), w.cbrt(),
                    w.asin(), w.acos(), w.atan(), w.asinh(), (w + 1.0).acosh(), w.atanh(),
                    w.powf(1.5), w.powf(z.re), w.powc(z), w.powc(k), k.powc(z),
                    z + w, z - w, z * w, z / w, k + z, k - z, k * z, k / w, z / k, updated,
                    2.0 + z, 2.0 - z, 2.0 * z, 2.0 / w, z * w.re, w.im - z, z.im / w, k * z.re, Complex::<$t>::i() * z,
                    Complex::from_polar(z.re, angle), Complex::cis(z.im),
                    Complex::new(w.norm(), w.arg()), Complex::new(z.norm_sqr(), (z + k).l1_norm()),
                    x.iter().sum(), x.iter().product(),
                ]
            }

            #[sparse_jacobian]
            pub fn real_to_complex(x: &[$t], y: &mut [Complex<$t>]) {
                y[0] = Complex::new(x[0], x[1]).exp();
                y[1] = if x[2] > 0.0 { Complex::new(0.0, x[3]) } else { Complex::new(1.0, 0.0) };
            }

            #[sparse_jacobian]
            pub fn complex_to_real(z: &[Complex<$t>]) -> Vec<$t> {
                vec![(z[0] * z[1].conj()).im, z[1].norm(), z[0].re]
            }

            #[sparse_jacobian]
            pub fn complex_inside(x: &[$t]) -> Vec<$t> {
                let impedance = x[0] + Complex::new(0.0, 2.0) * x[1];
                vec![(1.0 / (impedance + 3.0)).norm(), (impedance * x[2]).re]
            }

            #[sparse_jacobian(holomorphic)]
            pub fn analytic(z: &[Complex<$t>]) -> [Complex<$t>; 2] {
                let radius = z[0].norm();
                let area = radius * radius;
                [z[0] * z[1], if area > 1.0 { z[1].powi(3) } else { Complex::new(1.0, 0.0) }]
            }
        }
    )*};
}

functions!(double: f64, single: f32);

/// In each quadrant, on each axis away from the cuts, and at zero. All are exact in single precision.
const POINTS: [[f64; 4]; 7] = [
    [0.75, 0.375, 0.625, 0.25],
    [-0.625, 0.875, -0.375, 1.25],
    [-1.25, -0.5, -0.75, -0.625],
    [0.25, -0.75, 1.5, -0.375],
    [0.625, 0.0, 0.375, 0.0],
    [0.0, 0.625, 0.0, -0.375],
    [0.0, 0.0, 0.0, 0.625],
];

#[test]
fn every_method_in_both_precisions() {
    let (f, g) = (double::methods::bind(), single::methods::bind());
    let mut double = f.prepare(&joined(&POINTS[4])).unwrap();
    let mut single = g.prepare(&narrow(&joined(&POINTS[4]))).unwrap();
    for x in POINTS {
        let (z, expected) = (joined(&x), differences(&|x| split(&double::methods(&joined(x))), &x));
        double.evaluate(&f, &z).unwrap();
        single.evaluate(&g, &narrow(&z)).unwrap();
        println!("at {x:?}");
        assert_close(&[split(double.value())], &[split(&double::methods(&z))], 1e-15);
        assert_close(&dense(double.jacobian()), &expected, 1e-8);
        assert_close(&dense(single.jacobian()), &expected, 1e-5);
    }
}

#[sparse_jacobian]
fn with_cuts(x: &[Complex64]) -> [Complex64; 10] {
    let z = x[0];
    [z.sqrt(), z.ln(), z.cbrt(), z.powf(0.5), z.asin(), z.acos(), z.atan(), z.asinh(), z.acosh(), z.atanh()]
}

#[test]
fn along_a_cut_the_slope_is_that_of_the_values_side() {
    for (x, along) in [([-2.0, 0.0], 0), ([2.0, 0.0], 0), ([0.0, 2.0], 1), ([0.0, -2.0], 1)] {
        let column = |rows: Dense| [rows.iter().map(|row| row[along]).collect::<Vec<_>>()];
        let j = with_cuts::bind().jacobian(&joined(&x)).unwrap();
        let expected = differences(&|x| split(&with_cuts(&joined(x))), &x);
        assert_close(&column(dense(j.view())), &column(expected), 1e-8);
    }
}

#[test]
fn real_in_and_complex_out() {
    let plain = |x: &[f64]| {
        let mut y = [Complex::default(); 2];
        double::real_to_complex(x, &mut y);
        split(&y)
    };
    for x in &POINTS[..4] {
        let plan = double::real_to_complex::bind().outputs(2).prepare(x).unwrap();
        assert_eq!(split(plan.value()), plain(x));
        assert_eq!(columns(plan.jacobian()), [&[0, 1][..], &[0, 1], &[], &[3]]);
        assert_close(&dense(plan.jacobian()), &differences(&plain, x), 1e-8);
        let single = single::real_to_complex::bind().outputs(2).jacobian(&x.map(|v| v as f32)).unwrap();
        assert_close(&dense(single.view()), &differences(&plain, x), 1e-6);
    }
}

#[test]
fn complex_in_and_real_out() {
    for x in POINTS {
        let expected = differences(&|x| double::complex_to_real(&joined(x)), &x);
        let j = double::complex_to_real::bind().jacobian(&joined(&x)).unwrap();
        assert_eq!(columns(j.view()), [&[0, 1, 2, 3][..], &[2, 3], &[0]]);
        assert_close(&dense(j.view()), &expected, 1e-8);
        let single = single::complex_to_real::bind().jacobian(&narrow(&joined(&x))).unwrap();
        assert_close(&dense(single.view()), &expected, 1e-6);
    }
}

#[test]
fn complex_values_inside_a_real_function() {
    agrees(&double::complex_inside::bind(), double::complex_inside, &POINTS);
    let single = single::complex_inside::bind().jacobian(&POINTS[0].map(|v| v as f32)).unwrap();
    assert_close(&dense(single.view()), &differences(&double::complex_inside, &POINTS[0]), 1e-6);
}

#[test]
fn a_holomorphic_function_has_a_complex_jacobian() {
    let (f, z) = (double::analytic::bind(), joined(&[1.0, 2.0, 3.0, -1.0]));
    let expected = [z[1], z[0], Complex::new(24.0, -18.0)];
    for csc in [false, true] {
        let mut plan = f.prepare_with(&joined(&[0.0; 4]), Options::default().csc(csc)).unwrap();
        plan.evaluate(&f, &z).unwrap();
        let j = plan.jacobian().to_csr();
        assert_eq!(columns(j.view()), [&[0, 1][..], &[1]]);
        assert_eq!((plan.value(), j.data()), (&double::analytic(&z)[..], &expected[..]));
    }
    assert_eq!(single::analytic::bind().jacobian(&narrow(&z)).unwrap().data(), narrow(&expected));
}

#[differentiable]
fn mirrored_below(z: Complex64) -> Complex64 {
    if z.im < 0.0 { z.conj() } else { z }
}

#[sparse_jacobian(holomorphic)]
fn hides_a_conjugate(z: &[Complex64]) -> [Complex64; 2] {
    [z[0] * z[2], z[0] + mirrored_below(z[2])]
}

#[test]
fn a_conjugate_in_a_helper_is_found_where_it_acts() {
    let f = hides_a_conjugate::bind();
    let (above, below) = ([Complex::new(1.0, 1.0); 3], [Complex::new(1.0, -1.0); 3]);
    let mut plan = f.prepare(&above).unwrap();
    for error in [f.prepare(&below).unwrap_err(), plan.evaluate(&f, &below).unwrap_err()] {
        assert!(matches!(error, Error::NotHolomorphic { row: 1, column: 2, .. }), "{error}");
    }
    plan.evaluate(&f, &above).unwrap();
    assert_eq!(plan.jacobian().data()[2..], [Complex::new(1.0, 0.0); 2]);
}
