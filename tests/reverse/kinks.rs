//! Smooth functions that are written with `abs`, `max` or `min` have their true Hessian on the kink.

use sparse_jacobian::Cpu;
use sparse_jacobian::prelude::*;

use crate::oracle::{assert_close, dense, differences};

const CASES: usize = 11;
/// `z` is zero at both.
const ON_THE_KINK: [[f64; 2]; 2] = [[0.0, 0.0], [0.5, 0.25]];

/// Each case, beside the same function with no kink.
#[sparse_jacobian]
fn written(x: &[f64], case: usize, smoothly: bool) -> f64 {
    let z = x[0] * x[0] - x[1] + x[0] * (x[0] - 0.5);
    let both = match case {
        0 => [z.abs().powf(2.0), z * z],
        1 => [z.max(0.0) - 0.3 * z + (-z.abs()).exp().ln_1p(), z.exp().ln_1p() - 0.3 * z],
        2 => [z.max(0.0).powi(2) + (-z).max(0.0).powi(2), z * z],
        3 => [z.max(0.0) * z + z.min(0.0) * -z.abs(), z * z],
        4 => [(z + x[1]).max(x[1]) * x[1].min(x[1] + z), x[1] * (x[1] + z)],
        5 => [z.abs().abs().max(0.0).cos(), z.cos()],
        6 => [z.signum() * z.abs() * z, z * z],
        7 => [(0.0 - z).signum() * z.abs() * z, -z * z],
        8 => [z.abs().copysign(z) * z, z * z],
        9 => [z.abs().copysign(0.0 - z) * z, -z * z],
        _ => [z.copysign(-1.0).cosh() * x[0].exp(), z.cosh() * x[0].exp()],
    };
    both[usize::from(smoothly)]
}

#[sparse_jacobian]
fn gradient(x: &[f64], case: usize) -> Vec<f64> {
    written::bind(case, false).gradient(x).unwrap()
}

#[sparse_jacobian]
fn product(x: &[f64], case: usize) -> Vec<f64> {
    written::bind(case, false).hvp(x, &[1.0, 0.0]).unwrap()
}

#[test]
fn every_mode_sees_through_the_kink() {
    for case in 0..CASES {
        let (f, nested, away) = (written::bind(case, false), gradient::bind(case), [0.3, 0.9]);
        let (mut plan, mut compiled) =
            (f.prepare_hessian(&away).unwrap(), nested.compile(&Cpu::default(), &away).unwrap());
        let (cpu, first) =
            (Cpu::default(), sparse_jacobian::sprs::CsMat::new((1, 2), vec![0, 1], vec![0], vec![1.0]));
        let (mut hessian, mut hvp) =
            (f.compile_hessian(&cpu, &away).unwrap(), f.compile_hvp(&cpu, &away, &away).unwrap());
        let mut pullback = f.compile_pullback(&cpu, &away, first.view()).unwrap();
        for x in ON_THE_KINK {
            let expected = differences(&|x| written::bind(case, true).gradient(x).unwrap(), &x);
            plan.evaluate(&f, &x).unwrap();
            compiled.evaluate(&x).unwrap();
            assert_close(&dense(plan.hessian()), &expected, 1e-8);
            assert_close(&[f.hvp(&x, &[1.0, 0.0]).unwrap()], &expected[..1], 1e-8);
            assert_close(
                &[product::bind(case).linearize(&x).unwrap().value().to_vec()],
                &expected[..1],
                1e-8,
            );
            assert_close(&dense(nested.jacobian(&x).unwrap().view()), &expected, 1e-8);
            assert_close(&dense(compiled.jacobian().to_sprs().unwrap().view()), &expected, 1e-8);
            hessian
                .evaluate(&x)
                .and(hvp.evaluate(&x, &[1.0, 0.0]))
                .and(pullback.evaluate(&x, &[1.0]))
                .unwrap();
            assert_close(&dense(hessian.hessian().to_sprs().unwrap().view()), &expected, 1e-8);
            assert_close(&[hvp.product().as_slice(), pullback.input().as_slice()], &[&expected[0]; 2], 1e-8);
            assert_close(
                &[hessian.gradient().as_slice(), hvp.gradient().as_slice()],
                &[plan.gradient(); 2],
                1e-14,
            );
            assert_close(&[f.pullback(&x, first.view()).unwrap().input().to_vec()], &expected[..1], 1e-8);
        }
    }
}

#[sparse_jacobian]
fn rough(x: &[f64]) -> f64 {
    3.0 * x[0].abs() + x[1].max(2.0 * x[2]) * (0.0 - x[0]).signum()
}

#[sparse_jacobian]
fn rough_gradient(x: &[f64]) -> Vec<f64> {
    rough::bind().gradient(x).unwrap()
}

#[test]
fn gradients_keep_their_conventions() {
    let (x, expected) = ([0.0, 2.0, 1.0], [0.0, 0.5, 1.0]);
    let plan = rough::bind().prepare_hessian(&x).unwrap();
    assert_eq!((plan.value(), plan.gradient()), (&[2.0][..], &expected[..]));
    assert_eq!(rough_gradient::bind().prepare(&x).unwrap().value(), expected);
}
