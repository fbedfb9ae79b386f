//! A device that fails gives an error, and loses nothing.

use sparse_jacobian::prelude::*;
use sparse_jacobian::{Cuda, Error};

use crate::Outcome;
use crate::brusselator::{brusselator, input};
use crate::emulator::{counted, fail_allocation, fail_launch};

#[test]
#[ignore = "needs tests/emulated-cuda/run"]
fn emulated_lack_of_memory_is_an_error_that_leaks_nothing() -> Outcome {
    let (cuda, x) = (Cuda::new(0)?, input(5));
    let compile = || brusselator::bind(5).outputs(x.len()).compile(&cuda, &x).map(drop);
    let allocations = counted(compile).1.allocations;
    assert!(allocations > 1);
    for nth in 1..=allocations {
        fail_allocation(nth);
        let (outcome, counts) = counted(compile);
        assert!(matches!(outcome, Err(Error::OutOfMemory { bytes: 1.., .. })), "{outcome:?}");
        assert_eq!(counts.frees, counts.allocations);
    }
    Ok(compile()?)
}

#[test]
#[ignore = "needs tests/emulated-cuda/run"]
fn emulated_failed_launch_leaves_no_mixture_and_a_usable_plan() -> Outcome {
    let x = input(64);
    let mut plan = brusselator::bind(64).outputs(x.len()).compile(&Cuda::new(0)?, &x)?;
    let before = plan.jacobian().to_sprs()?;
    fail_launch(plan.kernels());
    let error = plan.evaluate(&vec![1.0; x.len()]).unwrap_err();
    assert!(matches!(error, Error::Device { .. }) && error.to_string().contains("launching"), "{error}");
    assert!(plan.jacobian().values().to_vec()?.iter().all(|entry| entry.is_nan()));
    plan.evaluate(&x)?;
    assert_eq!(plan.jacobian().to_sprs()?, before);
    Ok(())
}
