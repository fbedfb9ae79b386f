//! What an evaluation takes: kernels, allocations and transfers.

use sparse_jacobian::array::Array;
use sparse_jacobian::prelude::*;
use sparse_jacobian::{Cpu, Device};

use crate::allocations::allocations;
use crate::cuda::cuda_test;
use crate::model::reaction_diffusion;
use crate::{Outcome, numbers, vector};

const N: usize = 28;

#[test]
fn evaluate_allocates_nothing() -> Outcome {
    let (cpu, host) = (Cpu::with_threads(1), numbers(2 * N * N, 1.0, 2.0));
    let mut x = vector(&cpu, &host);
    let mut plan = reaction_diffusion::bind(N).compile(&cpu, &x)?;
    let mut outcome = Ok(());
    assert_eq!(allocations(|| outcome = x.copy_from_slice(&host).and_then(|()| plan.evaluate(&x))), 0);
    outcome
}

#[sparse_jacobian]
fn chain<D: Device>(u: &Array<f64, D>, length: usize) -> Array<f64, D> {
    (0..length).fold(u.clone(), |v, _| (v * u + 1.0).map(|x| if x > 0.0 { x.sin() } else { 0.0 }))
}

#[test]
fn chains_fuse() -> Outcome {
    let cpu = Cpu::default();
    let x = vector(&cpu, &numbers(2 * N * N, 1.0, 2.0));
    // Seeds, the value and the lanes take one kernel, and the gather another.
    assert!(chain::bind(300).compile(&cpu, x.slice(0, ..2))?.kernels() <= 2);
    // The edges of the grid have one of their own.
    assert_eq!(reaction_diffusion::bind(N).compile(&cpu, &x)?.kernels(), 3);
    Ok(())
}

#[cfg(feature = "cuda")]
fn stencil_stays_on_the_device(cuda: &sparse_jacobian::Cuda) -> Outcome {
    let x = vector(cuda, &numbers(2 * N * N, 1.0, 2.0));
    let mut plan = reaction_diffusion::bind(N).compile(cuda, &x)?;
    let (outcome, counts) = crate::emulator::counted(|| plan.evaluate(&x));
    assert_eq!(counts, crate::emulator::Counts { launches: 3, ..Default::default() });
    outcome
}

#[cfg(feature = "cuda")]
fn stencil_matches_the_cpu(cuda: &sparse_jacobian::Cuda) -> Outcome {
    let (cpu, x) = (Cpu::default(), numbers(2 * N * N, 1.0, 2.0));
    let there = reaction_diffusion::bind(N).compile(cuda, vector(cuda, &x))?;
    let here = reaction_diffusion::bind(N).compile(&cpu, vector(&cpu, &x))?;
    assert_eq!(there.jacobian().to_sprs()?, here.jacobian().to_sprs()?);
    assert_eq!(there.source().matches(" 0 bytes spilled").count(), there.kernels());
    Ok(())
}

cuda_test!(emulated_evaluate_only_launches, stencil_stays_on_the_device);
cuda_test!(the_stencil_has_the_same_bits_and_no_spills, stencil_matches_the_cpu);
