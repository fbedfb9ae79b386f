//! Compiled plans give what they give on the CPU, and what they cost the device.

use sparse_jacobian::prelude::*;
use sparse_jacobian::{Cpu, Cuda, Error};

use crate::Outcome;
use crate::allocations::allocations;
use crate::brusselator::{brusselator, input};
use crate::emulator::{Counts, counted};
use crate::oracle::{assert_close, dense, differences, in_place, points};

#[test]
#[ignore = "needs a CUDA device"]
fn a_stencil_has_the_bits_of_the_cpu_and_spills_nothing() -> Outcome {
    let cuda = Cuda::new(0)?;
    // Short grid lines get tables, and long ones tiles.
    for n in [5, 64] {
        let (x, f) = (&points(1, 2 * n * n, 0.5, 2.0)[0], brusselator::bind(n).outputs(2 * n * n));
        let (mut plan, on_cpu) = (f.compile(&cuda, &input(n))?, f.compile(&Cpu::default(), x)?);
        plan.evaluate(x)?;
        assert_eq!(plan.value().to_vec()?, on_cpu.value().to_vec()?);
        assert_eq!(plan.jacobian().to_sprs()?, on_cpu.jacobian().to_sprs()?);
        assert!(plan.source().contains("__global__") && plan.source().contains(" 0 bytes spilled"));
    }
    for kernel in cuda.cached_kernels() {
        assert!((1..=64).contains(&kernel.registers()) && kernel.spilled_bytes() == 0, "{kernel}");
    }
    Ok(())
}

/// Scattered sums, a dense row, a branch and a parameter.
#[sparse_jacobian(parameters(gain))]
fn network(x: &[f64], y: &mut [f64], gain: f64) {
    let n = x.len();
    for edge in 0..3 * n {
        let (from, to) = (edge % n, (edge * edge + 1) % n);
        let drop = x[from] - 0.5 * x[to];
        let flow = if drop > 0.0 { gain * drop.sin() } else { drop.exp() - 1.0 };
        y[from] -= flow;
        y[to] += flow;
    }
    y[n] = x.iter().map(|x| x * x).sum::<f64>().sqrt();
}

#[test]
#[ignore = "needs a CUDA device"]
fn an_irregular_function_agrees_with_differences() -> Outcome {
    let points = points(2, 300, 0.1, 2.0);
    let mut plan = network::bind(1.0).outputs(301).compile(&Cuda::new(0)?, &points[0])?;
    plan.set_parameters(2.5)?;
    plan.evaluate(&points[1])?;
    let plain = in_place(301, |x, y| network(x, y, 2.5));
    assert_close(&[plan.value().to_vec()?], &[plain(&points[1])], 1e-12);
    assert_close(&dense(plan.jacobian().to_sprs()?.view()), &differences(&plain, &points[1]), 1e-6);
    Ok(())
}

#[sparse_jacobian]
fn chain(x: &[f32], steps: usize) -> f32 {
    (0..steps).fold(x[0], |state, _| state * 0.999 + x[1] / (1.0 + state * state))
}

#[test]
#[ignore = "needs a CUDA device"]
fn a_chain_has_the_bits_of_the_cpu_in_single_precision() -> Outcome {
    let (x, f) = ([0.3, 0.01], chain::bind(12));
    let plan = f.compile(&Cuda::new(0)?, &x)?;
    assert_eq!(plan.value().to_vec()?, [chain(&x, 12)]);
    assert_eq!(plan.jacobian().to_sprs()?, f.compile(&Cpu::default(), &x)?.jacobian().to_sprs()?);
    assert!(!plan.source().contains("double"));
    Ok(())
}

#[sparse_jacobian]
fn lookup(x: &[f64]) -> f64 {
    x[1 + x[0] as usize] * 3.0
}

#[test]
#[ignore = "needs a CUDA device"]
fn a_decision_that_flips_is_noticed() -> Outcome {
    let mut plan = lookup::bind().compile(&Cuda::new(0)?, &[0.5, 1.0, 2.0])?;
    assert!(matches!(plan.evaluate(&[1.5, 1.0, 2.0]), Err(Error::NotCompilable { .. })));
    plan.evaluate(&[0.7, 4.0, 2.0])?;
    assert_eq!(plan.value().to_vec()?, [12.0]);
    Ok(())
}

#[test]
#[ignore = "needs tests/emulated-cuda/run"]
fn emulated_evaluation_only_launches_kernels() -> Outcome {
    let (cuda, x) = (Cuda::new(0)?, input(5));
    let f = brusselator::bind(5).outputs(x.len());
    let (plan, first) = counted(|| f.compile(&cuda, &x));
    assert!(first.compilations > 0 && first.allocations > 0);
    assert_eq!(counted(|| f.compile(&cuda.clone(), &x)).1.compilations, 0);

    let (mut plan, buffer) = (plan?, cuda.stream().clone_htod(&x)?);
    let launches = Counts { launches: plan.kernels(), ..Counts::default() };
    assert_eq!(counted(|| plan.evaluate(cuda.borrow(&buffer)?.as_slice())), (Ok(()), launches));
    assert_eq!(counted(|| plan.evaluate(&x)), (Ok(()), Counts { bytes_to_device: 8 * x.len(), ..launches }));
    assert_eq!(allocations(|| plan.evaluate(cuda.borrow(&buffer).unwrap().as_slice()).unwrap()), 0);
    assert_eq!(counted(|| plan.value().to_vec()).1.bytes_to_host, 8 * x.len());
    Ok(())
}
