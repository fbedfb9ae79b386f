//! Every compiled derivative but the Jacobian, against differences of the plain function.

use num_complex::Complex64;
use sparse_jacobian::prelude::*;
use sparse_jacobian::sprs::CsMat;
use sparse_jacobian::{Cpu, Device, Error, Options};

use crate::oracle::{Dense, assert_close, dense, differences, points};
use crate::{allocations, on_every_device};

on_every_device!(
    every_plan_of_a_small_network_agrees_with_differences,
    an_objective_needs_no_multipliers,
    several_inputs_follow_each_other,
    linear_and_empty_functions_have_empty_hessians,
    wrong_vectors_are_refused_and_the_plan_lives_on,
);

const N: usize = 45;

/// Stages of fluxes, a sum that all rows read, a branch and a kink. The last outputs are an input and a constant.
#[sparse_jacobian(wrt = x, parameters(p))]
fn network(x: &[f64], p: &[f64]) -> Vec<f64> {
    let mut y: Vec<f64> = x.iter().map(|x| p[0] * x.exp()).collect();
    for k in 0..2 * x.len() {
        let (from, to) = (k % x.len(), (k * k + 1) % x.len());
        let gap = x[from] - x[to];
        let flow = if gap > 0.1 { gap.sin() * x[from] } else { p[1] * gap * gap };
        y[from] -= flow;
        y[to] += flow;
    }
    let total: f64 = x.iter().take(10).map(|x| x * x).sum();
    let flux: Vec<f64> = y.windows(2).map(|y| (y[1] - y[0]).tanh() / (1.0 + total)).collect();
    flux.windows(2).map(|f| f[0].max(f[1] * p[2]) * f[1]).chain([x[3], 2.0]).collect()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn times(matrix: &Dense, v: &[f64]) -> Vec<f64> {
    matrix.iter().map(|row| dot(row, v)).collect()
}

/// A larger one has hundreds of kernels, which take NVRTC minutes.
fn every_plan_of_a_small_network_agrees_with_differences(device: &impl Device) -> Result<(), Error> {
    every_plan_agrees::<4>(device)
}

#[test]
fn every_plan_of_a_network_agrees_with_differences() -> Result<(), Error> {
    every_plan_agrees::<N>(&Cpu::default())
}

fn every_plan_agrees<const N: usize>(device: &impl Device) -> Result<(), Error> {
    let (f, zeros, p) = (network::bind(&[0.0; 3]), [0.0; N], [0.7, -1.3, 0.4]);
    let ones = CsMat::new(
        (N, N),
        (0..=N).map(|row| N * row).collect(),
        (0..N * N).map(|k| k % N).collect(),
        vec![1.0; N * N],
    );
    let mut value = f.compile_value(device, &zeros)?;
    let (mut jvp, mut vjp) = (f.compile_jvp(device, &zeros, &zeros)?, f.compile_vjp(device, &zeros, &zeros)?);
    let mut hvp = f.compile_lagrangian_hvp(device, &zeros, &zeros, &zeros)?;
    let mut hessian = f.compile_lagrangian(device, &zeros, &zeros, Options::default())?;
    let mut by_parameters = f.compile_parameter_jacobian(device, &zeros, Options::default())?;
    let mut pullback = f.compile_pullback(device, &zeros, ones.view())?;
    for set in [
        value.set_parameters(p),
        jvp.set_parameters(p),
        vjp.set_parameters(p),
        hvp.set_parameters(p),
        hessian.set_parameters(p),
        by_parameters.set_parameters(p),
        pullback.set_parameters(p),
    ] {
        set?;
    }

    for vectors in points(6, N, -1.0, 1.0).chunks(3) {
        let [x, v, w] = [0, 1, 2].map(|k| &vectors[k]);
        let weights: Vec<f64> = w.iter().flat_map(|w| v.iter().map(move |v| w * v)).collect();
        value.evaluate(x)?;
        jvp.evaluate(x, v)?;
        vjp.evaluate(x, w)?;
        hvp.evaluate_lagrangian(x, w, v)?;
        hessian.evaluate_lagrangian(x, w)?;
        by_parameters.evaluate(x)?;
        pullback.evaluate(x, &weights)?;
        for found in [value.value(), jvp.value(), vjp.value(), hvp.value(), hessian.value(), pullback.value()]
        {
            assert_close(&[found.to_vec()?], &[network(x, &p)], 1e-13);
        }

        assert_close(&[jvp.product().to_vec()?], &[times(&differences(&|x| network(x, &p), x), v)], 1e-7);
        let gradient = differences(&|x| vec![dot(&network(x, &p), w)], x);
        for found in [vjp.product(), hvp.gradient(), hessian.gradient()] {
            assert_close(&[found.to_vec()?], &gradient, 1e-7);
        }
        let found = by_parameters.jacobian().to_sprs()?;
        assert_close(&dense(found.view()), &differences(&|p| network(x, p), &p), 1e-7);

        // The prepared product has just been shown to be the plain function's.
        let gradient_at = |x: &[f64], p: &[f64]| network::bind(p).vjp(x, w).unwrap();
        assert_close(&[gradient_at(x, &p)], &gradient, 1e-7);
        let (expected, found) = (differences(&|x| gradient_at(x, &p), x), hessian.hessian().to_sprs()?);
        assert_close(&dense(found.view()), &expected, 1e-7);
        assert_eq!(found, found.transpose_view().to_csr(), "it is symmetric to the bit");
        assert_close(
            &[hvp.product().to_vec()?, pullback.input().to_vec()?],
            &[0, 1].map(|_| times(&expected, v)),
            1e-7,
        );
        assert_close(
            &[pullback.parameters().to_vec()?],
            &differences(&|p| vec![dot(&gradient_at(x, p), v)], &p),
            1e-7,
        );
    }
    Ok(())
}

#[sparse_jacobian(wrt = x)]
fn springs(x: &[f64], quartic: f64) -> f64 {
    x.windows(3).map(|x| (x[1] - x[0]).powi(2) + quartic * (x[2] * x[0]).powi(2)).sum()
}

fn an_objective_needs_no_multipliers(device: &impl Device) -> Result<(), Error> {
    let (f, vectors) = (springs::bind(0.3), points(3, N, -1.0, 1.0));
    let [start, x, v] = [0, 1, 2].map(|k| &vectors[k]);
    let (mut gradient, mut hvp) = (f.compile_gradient(device, start)?, f.compile_hvp(device, start, start)?);
    let mut hessian = f.compile_hessian(device, start)?;
    let mut weighted = f.compile_lagrangian(device, start, &[5.0], Options::default())?;
    gradient.evaluate(x).and(hvp.evaluate(x, v)).and(hessian.evaluate(x)).and(weighted.evaluate(x))?;
    for found in [gradient.gradient(), hvp.gradient(), hessian.gradient(), weighted.gradient()] {
        assert_close(&[found.to_vec()?], &differences(&|x| vec![springs(x, 0.3)], x), 1e-8);
    }
    let expected = differences(&|x| f.gradient(x).unwrap(), x);
    assert_close(&[hvp.product().to_vec()?], &[times(&expected, v)], 1e-8);
    for plan in [&hessian, &weighted] {
        assert_close(&dense(plan.hessian().to_sprs()?.view()), &expected, 1e-8);
    }
    // A direction may be a result that is on the device.
    hvp.evaluate(x, gradient.gradient())?;
    assert_close(&[hvp.product().to_vec()?], &[times(&expected, &gradient.gradient().to_vec()?)], 1e-8);
    Ok(())
}

#[test]
fn a_constant_zero_drops_no_entry() -> Result<(), Error> {
    let (f, x) = (springs::bind(0.0), [1.0; N]);
    let (compiled, prepared) = (f.compile_hessian(&Cpu::default(), &x)?.hessian().to_sprs()?, f.hessian(&x)?);
    assert_eq!(compiled, prepared);
    assert!(compiled.get(2, 0).is_some());
    Ok(())
}

#[sparse_jacobian]
fn stretch(x: &[f64]) -> f64 {
    x.windows(2).map(|x| (x[1] - x[0]) * (x[1] - x[0])).sum()
}

#[test]
fn constant_entries_cost_an_evaluation_nothing() -> Result<(), Error> {
    // Each row of each kernel writes one number for each of its stores.
    let stores = |summary: String| -> usize {
        let before = |line: &str, word| line.split_once(word)?.0.rsplit(' ').next()?.parse::<usize>().ok();
        summary.lines().filter_map(|line| Some(before(line, " rows")? * before(line, " stores")?)).sum()
    };
    let (f, x, cpu) = (stretch::bind(), [1.0; 400], Cpu::default());
    let (hessian, gradient) = (f.compile_hessian(&cpu, &x)?, f.compile_gradient(&cpu, &x)?);
    assert_eq!(hessian.hessian().values().as_slice()[..5], [2.0, -2.0, -2.0, 4.0, -2.0]);
    assert!(stores(hessian.to_string()) <= stores(gradient.to_string()), "{hessian}\n{gradient}");
    Ok(())
}

#[test]
fn an_evaluation_allocates_nothing() -> Result<(), Error> {
    let (f, x, cpu) = (network::bind(&[1.0; 3]), [0.5; N], Cpu::with_threads(1));
    let (mut hessian, mut vjp) =
        (f.compile_lagrangian(&cpu, &x, &x, Options::default())?, f.compile_vjp(&cpu, &x, &x)?);
    assert_eq!(
        allocations::allocations(|| hessian.evaluate_lagrangian(&x, &x).and(vjp.evaluate(&x, &x)).unwrap()),
        0
    );
    Ok(())
}

#[sparse_jacobian(wrt = (z, r))]
fn mixed(z: &[Complex64], r: &[f64]) -> f64 {
    (z[0] * z[1]).re * r[0] + r[1].powi(3)
}

fn several_inputs_follow_each_other(device: &impl Device) -> Result<(), Error> {
    let (z, r) = ([Complex64::new(1.0, 2.0), Complex64::new(3.0, 4.0)], [5.0, 6.0]);
    let plan = mixed::bind().compile_hvp(device, (&z, &r), &[1.0, 0.0, 0.0, 0.0, 0.0, 1.0])?;
    assert_eq!(plan.gradient().to_vec()?, [15.0, -20.0, 5.0, -10.0, -5.0, 108.0]);
    assert_eq!(plan.product().to_vec()?, [0.0, 0.0, 5.0, 0.0, 3.0, 36.0]);
    let hessian = mixed::bind().compile_hessian(device, (&z, &r))?.hessian().to_sprs()?;
    assert_eq!(times(&dense(hessian.view()), &[1.0, 0.0, 0.0, 0.0, 0.0, 1.0]), plan.product().to_vec()?);
    Ok(())
}

#[sparse_jacobian]
fn total(x: &[f64]) -> f64 {
    x.iter().sum::<f64>() + 1.0
}

fn linear_and_empty_functions_have_empty_hessians(device: &impl Device) -> Result<(), Error> {
    for x in [&[][..], &[2.0], &[2.0; N]] {
        let (plan, hvp) =
            (total::bind().compile_hessian(device, x)?, total::bind().compile_hvp(device, x, x)?);
        assert_eq!((plan.hessian().shape(), plan.hessian().nnz()), ((x.len(), x.len()), 0));
        assert_eq!((plan.value().to_vec()?, plan.gradient().to_vec()?), (vec![total(x)], vec![1.0; x.len()]));
        assert_eq!(hvp.product().to_vec()?, vec![0.0; x.len()]);
        let by_parameters = total::bind().compile_parameter_jacobian(device, x, Options::default())?;
        assert_eq!(by_parameters.jacobian().shape(), (1, 0));
    }
    Ok(())
}

#[sparse_jacobian]
fn cubes(x: &[f64]) -> Vec<f64> {
    x.iter().map(|x| x.powi(3)).collect()
}

fn wrong_vectors_are_refused_and_the_plan_lives_on(device: &impl Device) -> Result<(), Error> {
    let (f, x, short) = (cubes::bind(), [0.5; N], [1.0; 2]);
    assert!(matches!(f.compile_gradient(device, &x), Err(Error::NotScalar { outputs: N, .. })));
    assert!(matches!(f.compile_hessian(device, &x), Err(Error::NotScalar { .. })));
    assert!(matches!(
        f.compile_jvp(device, &x, &short),
        Err(Error::VectorLength { expected: N, found: 2, .. })
    ));
    assert!(matches!(
        f.compile_pullback(device, &x, CsMat::eye(N + 1).view()),
        Err(Error::VectorLength { .. })
    ));

    let mut plan = f.compile_lagrangian(device, &x, &x, Options::default())?;
    let before = plan.hessian().to_sprs()?;
    assert!(matches!(plan.evaluate_lagrangian(&x, &short), Err(Error::VectorLength { .. })));
    assert!(matches!(plan.evaluate_lagrangian(&short, &x), Err(Error::InputLength { .. })));
    assert!(matches!(plan.evaluate(&x), Err(Error::NotScalar { .. })));
    assert_eq!(plan.hessian().to_sprs()?, before);

    let refusal = stretch::bind().compile_hessian(device, &x)?.evaluate_lagrangian(&x, &[1.0]).unwrap_err();
    assert!(refusal.to_string().contains("compile_lagrangian"), "{refusal}");
    Ok(())
}
