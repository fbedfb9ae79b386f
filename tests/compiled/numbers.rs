//! The zero and kink rules, single precision and complex numbers, in kernels of many rows.

use num_complex::Complex64;
use sparse_jacobian::prelude::*;
use sparse_jacobian::{Cpu, Device, Error};

use crate::on_every_device;
use crate::oracle::{assert_close, dense, differences, points};

on_every_device!(
    zeros_win_and_kinks_follow_the_conventions,
    single_precision_is_never_widened,
    complex_functions_agree_with_differences,
    complex_slopes_keep_their_digits_far_from_the_origin
);

#[sparse_jacobian]
fn corners(x: &[f64], zero: f64) -> Vec<f64> {
    let mut y = Vec::new();
    for pair in x.chunks(2) {
        let (z, w) = (pair[0], pair[1]);
        y.extend([z.sqrt() + w, zero * z.sqrt() + w, z * z.sqrt(), (z * z * z * z).sqrt(), z.sqrt().max(w)]);
        y.extend([if z > 0.0 { z * z.ln() } else { w }, z.powf(w), (-w).powf(3.0), (z - w).sqrt().max(w)]);
        y.extend([w.max(z + 2.0), w.min(2.0), z.abs(), z.hypot(w - 2.0), w.clamp(z, 2.0), z.powi(-2)]);
    }
    y
}

fn zeros_win_and_kinks_follow_the_conventions(device: &impl Device) -> Result<(), Error> {
    const INFINITY: f64 = f64::INFINITY;
    let by_z = [INFINITY, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.5, 0.0, 0.0, 0.0, 0.0, -INFINITY];
    let by_w = [1.0, 1.0, 0.0, 0.0, 1.0, 1.0, 0.0, -12.0, 1.0, 0.5, 0.5, 0.0, 0.0, 1.0, 0.0];
    let mut x = [1.5, 0.5].repeat(41);
    let mut plan = corners::bind(0.0).compile(device, &x)?;
    x[70..72].copy_from_slice(&[0.0, 2.0]);
    plan.evaluate(&x)?;
    let rows = dense(plan.jacobian().to_sprs()?.view());
    let column = |column: usize| rows[35 * 15..36 * 15].iter().map(|row| row[column]).collect::<Vec<_>>();
    assert_close(&[column(70), column(71)], &[by_z, by_w], 1e-15);
    Ok(())
}

macro_rules! rounding {
    ($name:ident: $t:ident) => {
        #[sparse_jacobian]
        fn $name(x: &[$t]) -> Vec<$t> {
            x.windows(2).map(|w| (w[0] * 0.1 + 1e3) / w[1] - (w[0] as f32 * 0.3) as $t).collect()
        }
    };
}

rounding!(single: f32);
rounding!(mixed: f64);

fn single_precision_is_never_widened(device: &impl Device) -> Result<(), Error> {
    let wide = &points(1, 50, 0.5, 1.5)[0];
    let narrow: Vec<f32> = wide.iter().map(|&v| v as f32).collect();
    let plan = single::bind().compile(device, &narrow)?;
    assert_eq!(plan.value().to_vec()?, single(&narrow));
    assert_eq!(mixed::bind().compile(device, wide)?.value().to_vec()?, mixed(wide));
    let smooth = |x: &[f64]| x.windows(2).map(|w| (w[0] * 0.1 + 1e3) / w[1] - w[0] * 0.3).collect();
    assert_close(&dense(plan.jacobian().to_sprs()?.view()), &differences(&smooth, wide), 1e-6);
    Ok(())
}

#[sparse_jacobian(holomorphic)]
#[rustfmt::skip]
fn analytic(x: &[Complex64]) -> Vec<Complex64> {
    let (z, w) = (x[0], x[1]);
    vec![
        z * w, z / w, z.inv(), z.finv(), z.exp(), z.exp2(), z.ln(), z.log2(), z.log10(), z.sqrt(), z.cbrt(),
        z.sin(), z.cos(), z.tan(), z.sinh(), z.cosh(), z.tanh(), z.asin(), z.acos(), z.atan(), z.asinh(),
        z.acosh(), z.atanh(), z.powi(-3), z.powu(5), z.powf(1.5), z.powc(w), z.expf(2.0),
    ]
}

fn complex_functions_agree_with_differences(device: &impl Device) -> Result<(), Error> {
    let mut plan = analytic::bind().compile(device, &[Complex64::ONE; 2])?;
    for (re, im) in [(0.3, 0.4), (-1.3, 0.2), (-0.6, -1.7), (2.0, -0.1), (0.0, 0.6)] {
        let x = [Complex64::new(re, im), Complex64::new(0.7, -0.2)];
        plan.evaluate(&x)?;
        let (values, jacobian) = (plan.value().to_vec()?, plan.jacobian().to_sprs()?);
        for (column, row) in (0..2).flat_map(|column| (0..values.len()).map(move |row| (column, row))) {
            let at = |step: f64| analytic(&[0, 1].map(|k| x[k] + if k == column { step } else { 0.0 }))[row];
            let (found, expected) =
                (jacobian.get(row, column).copied().unwrap_or_default(), (at(1e-6) - at(-1e-6)) / 2e-6);
            assert!((values[row] - at(0.0)).norm() < 1e-13 * at(0.0).norm().max(1.0), "value {row} at {x:?}");
            assert!(
                (found - expected).norm() < 1e-7 * expected.norm().max(1.0),
                "entry ({row}, {column}) at {x:?}"
            );
        }
    }
    Ok(())
}

#[sparse_jacobian(holomorphic)]
fn saturating(x: &[Complex64]) -> [Complex64; 7] {
    let (z, far) = (x[0], x[1]);
    [z.tanh(), (z * Complex64::I).tan(), far.asin(), far.acos(), far.asinh(), far.atan(), (far * far).atanh()]
}

fn complex_slopes_keep_their_digits_far_from_the_origin(device: &impl Device) -> Result<(), Error> {
    let (mut plan, one) =
        (saturating::bind().compile(device, &[Complex64::new(0.5, 0.5); 2])?, Complex64::ONE);
    for (re, angle) in [(0.5, 0.3), (2.0, 1.3), (-12.0, 2.0), (20.0, 3.0), (-100.0, 4.0), (300.0, 5.5)] {
        let (z, far) = (Complex64::new(re, 0.3), Complex64::from_polar(1e6, angle));
        plan.evaluate(&[z, far])?;
        let (sech, root) = (z.cosh().finv().powu(2), (one - far * far).sqrt().finv());
        let inverses = [root, -root, (one + far * far).sqrt().finv(), (one + far * far).finv()];
        let expected =
            [sech, sech * Complex64::I].into_iter().chain(inverses).chain([2.0 * far / (one - far.powu(4))]);
        for (found, expected) in plan.jacobian().values().to_vec()?.into_iter().zip(expected) {
            assert!(
                (found.fdiv(expected) - 1.0).norm() < 1e-9,
                "{found:e}, not {expected:e}, at {z} or {far}"
            );
        }
    }
    Ok(())
}

#[differentiable]
fn mirrored(z: Complex64) -> Complex64 {
    z.conj()
}

#[sparse_jacobian(holomorphic)]
fn pretends(x: &[Complex64]) -> Vec<Complex64> {
    vec![x[0] * x[1], x[0] * mirrored(x[1])]
}

#[test]
fn a_function_that_is_not_holomorphic_is_found_out() {
    let mut plan = pretends::bind().compile(&Cpu::default(), &[Complex64::ZERO, Complex64::ONE]).unwrap();
    assert!(matches!(
        plan.evaluate(&[Complex64::ONE; 2]),
        Err(Error::NotHolomorphic { row: 1, column: 1, .. })
    ));
}
