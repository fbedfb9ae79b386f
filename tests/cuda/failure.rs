//! Whichever call of the driver fails, that is an error, nothing leaks, and the device and its plans stay usable.

use std::fmt::Debug;

use sparse_jacobian::array::Array;
use sparse_jacobian::prelude::*;
use sparse_jacobian::{Cuda, Device, Error};

use crate::emulator::{counted, with_failures};

/// It has entries that never change, a sum, and a decision that each evaluation checks.
#[sparse_jacobian(parameters(gain, shifts))]
fn loops(x: &[f64], gain: f64, shifts: &[f64]) -> Vec<f64> {
    let mut y: Vec<f64> = x.iter().zip(shifts).map(|(&v, &shift)| gain * v * v + shift).collect();
    y.push(2.0 * x[x[0] as usize]);
    y.push(y.iter().sum::<f64>() * x[1]);
    y
}

/// Its last outputs are zeros, which no kernel writes.
#[sparse_jacobian(parameters(gain))]
fn arrays<D: Device>(u: &Array<f64, D>, gain: f64) -> Array<f64, D> {
    (u * u.sum() * gain).concat(0, [u.zeros_like()])
}

const POINTS: [[f64; 3]; 2] = [[1.25, 2.0, 3.0], [1.5, 5.0, 7.0]];

/// Calls `attempt` with each number of calls that may succeed, until it reports that none has failed.
fn at_each_call(mut attempt: impl FnMut(usize) -> bool) {
    let calls = (0..).take_while(|&successes| attempt(successes)).count();
    assert!(calls > 1, "the driver was called {calls} times");
}

/// Runs `work` with failures, and insists that it fails if and only if they are reached.
#[track_caller]
fn fails(successes: usize, failures: usize, work: impl FnOnce() -> Result<(), Error>) -> bool {
    match with_failures(successes, failures, work) {
        (Err(Error::Device { .. } | Error::OutOfMemory { bytes: 1.., .. }), true) => true,
        (Ok(()), false) => false,
        other => panic!("{other:?} after {successes} calls"),
    }
}

/// `work` fails at each call on a new device, which then gives `expected`, and leaves nothing behind.
fn leaks_nothing<R: PartialEq + Debug>(expected: R, work: impl Fn(&Cuda) -> Result<R, Error>) {
    at_each_call(|successes| {
        let (has_failed, counts) = counted(|| {
            let cuda = Cuda::new(0).unwrap();
            let has_failed = fails(successes, 1, || work(&cuda).map(drop));
            assert_eq!(work(&cuda).as_ref(), Ok(&expected), "after {successes} calls");
            has_failed
        });
        assert_eq!((counts.frees, counts.unloads), (counts.allocations, counts.compilations), "{successes}");
        has_failed
    });
}

/// `evaluate` takes the number of a point. It fails at each call, once or several times in a row.
fn is_whole_or_nan<P>(
    mut plan: P,
    evaluate: impl Fn(&mut P, usize) -> Result<(), Error>,
    read: impl Fn(&P) -> Result<[Vec<f64>; 2], Error>,
) {
    let results = |plan: &P| read(plan).unwrap().concat();
    let [after, before] = [1, 0].map(|point| evaluate(&mut plan, point).map(|()| results(&plan)).unwrap());
    for failures in 1..5 {
        at_each_call(|successes| {
            let has_failed = fails(successes, failures, || evaluate(&mut plan, 1));
            let left = results(&plan);
            // Further failures hit the writing of the NaNs.
            let is_whole = failures > 1 || left == before || left.iter().all(|number| number.is_nan());
            assert!(is_whole || !has_failed, "{left:?} after {successes} calls");

            // Putting right what the first failure left may fail too.
            fails(successes, 1, || evaluate(&mut plan, 1));
            for (point, expected) in [(1, &after), (0, &before)] {
                evaluate(&mut plan, point).unwrap();
                assert_eq!(&results(&plan), expected, "{failures} failures after {successes} calls");
            }
            has_failed
        });
    }
}

#[test]
#[ignore = "needs tests/emulated-cuda/run"]
fn emulated_compiling_of_loops_leaks_nothing() {
    leaks_nothing(loops(&POINTS[0], 2.0, &[1.0; 3]), |cuda| {
        let mut plan = loops::bind(1.0, &[0.0; 3]).compile(cuda, &POINTS[1])?;
        plan.set_parameters((2.0, &[1.0; 3][..]))?;
        plan.evaluate(&POINTS[0])?;
        plan.jacobian().to_sprs().and_then(|_| plan.value().to_vec())
    });
}

#[test]
#[ignore = "needs tests/emulated-cuda/run"]
fn emulated_compiling_of_arrays_leaks_nothing() {
    leaks_nothing(vec![40.5, 135.0, 189.0, 0.0, 0.0, 0.0], |cuda| {
        let mut u = Array::from_slice(cuda, &POINTS[0])?;
        let mut plan = arrays::bind(1.0).compile(cuda, &u)?;
        u.copy_from_slice(&POINTS[1])?;
        plan.set_parameters(2.0)?;
        plan.evaluate(&u)?;
        plan.value().to_array()?.to_vec()
    });
}

#[test]
#[ignore = "needs tests/emulated-cuda/run"]
fn emulated_array_can_be_computed_after_a_failure() -> Result<(), Error> {
    let u = Array::from_slice(&Cuda::new(0)?, &POINTS[1])?;
    at_each_call(|successes| {
        let pending = &u * &u;
        let has_failed = fails(successes, 1, || pending.to_vec().map(drop));
        assert_eq!(pending.to_vec().unwrap(), [2.25, 25.0, 49.0]);
        has_failed
    });
    Ok(())
}

#[test]
#[ignore = "needs tests/emulated-cuda/run"]
fn emulated_evaluation_of_loops_leaves_no_mixture() -> Result<(), Error> {
    is_whole_or_nan(
        loops::bind(1.0, &[0.0; 3]).compile(&Cuda::new(0)?, &POINTS[0])?,
        |plan, point| plan.evaluate(&POINTS[point]),
        |plan| Ok([plan.value().to_vec()?, plan.jacobian().values().to_vec()?]),
    );
    Ok(())
}

#[test]
#[ignore = "needs tests/emulated-cuda/run"]
fn emulated_parameters_are_never_partly_set() -> Result<(), Error> {
    let mut plan = loops::bind(1.0, &[0.0; 3]).compile(&Cuda::new(0)?, &POINTS[0])?;
    let [old, new] = [(1.0, &[0.0; 3][..]), (2.0, &[1.0; 3][..])];
    let values = [old, new].map(|(gain, shifts)| loops(&POINTS[0], gain, shifts));
    at_each_call(|successes| {
        plan.set_parameters(old).unwrap();
        let has_failed = fails(successes, 1, || plan.set_parameters(new));
        if plan.evaluate(&POINTS[0]).is_ok() {
            assert!(values.contains(&plan.value().to_vec().unwrap()), "after {successes} calls");
        }
        has_failed
    });
    Ok(())
}

#[test]
#[ignore = "needs tests/emulated-cuda/run"]
fn emulated_evaluation_of_arrays_leaves_no_mixture() -> Result<(), Error> {
    let cuda = Cuda::new(0)?;
    let points = [Array::from_slice(&cuda, &POINTS[0])?, Array::from_slice(&cuda, &POINTS[1])?];
    is_whole_or_nan(
        arrays::bind(1.0).compile(&cuda, &points[0])?,
        |plan, point| plan.evaluate(&points[point]),
        |plan| Ok([plan.value().to_vec()?, plan.jacobian().values().to_vec()?]),
    );
    Ok(())
}
