//! Derivatives whose intermediates leave the range, against closed forms. tests/ranges sweeps many more.

use sparse_jacobian::Cpu;
use sparse_jacobian::prelude::*;

#[track_caller]
fn assert_near(found: f64, expected: f64, floor: f64) {
    assert!((found - expected).abs() <= 1e-11 * expected.abs() + floor, "{found:e}, not {expected:e}");
}

#[sparse_jacobian]
fn curve(x: &[f64], which: &str) -> f64 {
    let x = x[0];
    match which {
        "softplus" => (1.0 + x.exp()).ln(),
        "log-sigmoid" => (1.0 / (1.0 + x.exp())).ln(),
        "by a power" => (1.0 + x.exp()).powi(-1).ln(),
        "root" => x.exp().sqrt().ln() * x,
        "subnormal" => x * x * 1e-300 / 1e-310,
        "inverse" => (1.0 / x).ln(),
        _ => (0..30).fold(x, |product, _| product * x * 1e-7).ln(),
    }
}

#[sparse_jacobian]
fn slope(x: &[f64], which: &str) -> f64 {
    curve::bind(which).gradient(x).unwrap()[0]
}

#[test]
fn every_mode_has_both_derivatives() {
    for (which, x, first, second) in [
        ("softplus", 400.0, 1.0, 0.0),
        ("softplus", 700.0, 1.0, 0.0),
        ("log-sigmoid", 400.0, -1.0, 0.0),
        ("by a power", 400.0, -1.0, 0.0),
        ("root", 600.0, 600.0, 1.0),
        ("subnormal", 3.0, 6.0 * (1e-300 / 1e-310), 2.0 * (1e-300 / 1e-310)),
        ("likelihood", 2.0, 15.5, -7.75),
    ] {
        let (f, nested, x, cpu) = (curve::bind(which), slope::bind(which), [x], Cpu::default());
        assert_near(f.jacobian(&x).unwrap().data()[0], first, 0.0);
        assert_near(f.gradient(&x).unwrap()[0], first, 0.0);
        assert_near(f.compile(&cpu, &x).unwrap().jacobian().values().to_vec().unwrap()[0], first, 0.0);
        assert_near(f.hessian(&x).unwrap().data()[0], second, 1e-12);
        assert_near(f.hvp(&x, &[1.0]).unwrap()[0], second, 1e-12);
        // Kernels and nesting hold adjoints in plain floats, and that of the dividend is out of range.
        if which == "subnormal" {
            continue;
        }
        assert_near(f.compile_gradient(&cpu, &x).unwrap().gradient().as_slice()[0], first, 0.0);
        assert_near(f.compile_hessian(&cpu, &x).unwrap().hessian().values().as_slice()[0], second, 1e-12);
        assert_near(f.compile_hvp(&cpu, &x, &[1.0]).unwrap().product().as_slice()[0], second, 1e-12);
        assert_near(nested.jacobian(&x).unwrap().data()[0], second, 1e-12);
        assert_near(nested.gradient(&x).unwrap()[0], second, 1e-12);
        assert_near(
            nested.compile(&cpu, &x).unwrap().jacobian().values().to_vec().unwrap()[0],
            second,
            1e-12,
        );
    }
}

#[test]
fn a_partial_may_leave_the_range_on_the_way() {
    let f = curve::bind("inverse");
    let (mut plan, mut compiled) = (f.prepare(&[1.0]).unwrap(), f.compile(&Cpu::default(), &[1.0]).unwrap());
    for x in [1e170, 1e-170] {
        plan.evaluate(&f, &[x]).unwrap();
        compiled.evaluate(&[x]).unwrap();
        assert_near(plan.jacobian().data()[0], -1.0 / x, 0.0);
        assert_near(compiled.jacobian().values().to_vec().unwrap()[0], -1.0 / x, 0.0);
        assert_near(f.gradient(&[x]).unwrap()[0], -1.0 / x, 0.0);
        assert_near(f.jvp(&[x], &[1.0]).unwrap()[0], -1.0 / x, 0.0);
    }
}

#[sparse_jacobian(wrt = w)]
fn logistic(w: &[f32], margins: &[f32]) -> f32 {
    margins.iter().map(|margin| (1.0 + (-margin * w[0]).exp()).ln()).sum()
}

#[test]
fn an_outlier_adds_no_curvature_in_single_precision() {
    let f = logistic::bind(&[1.0, -60.0]);
    let compiled = f.compile_hessian(&Cpu::default(), &[1.0]).unwrap();
    for found in [f.hessian(&[1.0]).unwrap().data()[0], compiled.hessian().values().as_slice()[0]] {
        assert_near(found.into(), 0.25 / 0.5_f64.cosh().powi(2), 1e-3);
    }
}

/// The huge or tiny number passes from one kernel to another, as a sum or as a long product.
#[sparse_jacobian]
fn across_kernels(x: &[f64], is_product: bool) -> f64 {
    match is_product {
        true => (0..2000).map(|k| (0.005 * x[k % x.len()]).exp()).product::<f64>().ln() * x[0],
        false => x.iter().map(|x| x.exp()).sum::<f64>().ln(),
    }
}

#[test]
fn compiled_curvature_stays_in_range_between_kernels() {
    let [mut sum, mut product] = [false, true]
        .map(|which| across_kernels::bind(which).compile_hessian(&Cpu::default(), &[0.0; 40]).unwrap());
    for size in [0.0, 50.0, -50.0, 65.0] {
        sum.evaluate(&[10.0 * size; 40]).and(product.evaluate(&[size; 40])).unwrap();
        for (&found, (i, j)) in &sum.hessian().to_sprs().unwrap() {
            assert_near(found, if i == j { 1.0 / 40.0 } else { 0.0 } - 1.0 / 1600.0, 0.0);
        }
        for (&found, (i, j)) in &product.hessian().to_sprs().unwrap() {
            assert_near(found, 0.25 * f64::from(u8::from(i == 0) + u8::from(j == 0)), 1e-10);
        }
    }
}

#[sparse_jacobian]
fn fading(x: &[f64]) -> f64 {
    (-730.0 * x[0]).exp() * x[1].sin() * x[2].cos() + x[1] * x[2]
}

#[test]
fn a_subnormal_factor_leaves_the_hessian_finite() {
    let hessian = fading::bind().hessian(&[1.0, 0.5, 0.3]).unwrap();
    for (&entry, (row, column)) in hessian.iter() {
        let expected = if row * column == 2 { 1.0 } else { 0.0 };
        assert!((entry - expected).abs() < 1e-300, "({row}, {column}) is {entry}");
    }
}
