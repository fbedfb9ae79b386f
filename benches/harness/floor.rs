//! The least that an evaluation must move through memory, and how long a copy of as much takes.

use std::hint::black_box;
use std::time::Duration;

use rayon::prelude::*;

use super::method::Method;
use super::problem::Problem;
use super::{Outcome, check, timing};

/// Memory moves in lines of so many numbers.
const LINE: usize = 8;

/// The bytes of the input, the constant, the value, and each line of the hand-derived Jacobian in which an entry changes.
pub fn bytes(problem: &Problem) -> Outcome<usize> {
    let mut by_hand = Method::ByHand.set_up(problem)?;
    let mut entries = |x: &[f64]| -> Outcome<Vec<f64>> {
        by_hand.evaluate(x)?;
        Ok(by_hand.jacobian()?.ok_or("there is no hand-derived Jacobian")?.into_raw_storage().2)
    };
    Ok(with_entries(problem, &entries(&problem.x)?, &entries(&check::nearby(&problem.x))?))
}

/// The same for any matrix, given its entries at two points.
pub fn with_entries(problem: &Problem, here: &[f64], there: &[f64]) -> usize {
    let lines = here.chunks(LINE).zip(there.chunks(LINE)).filter(|(here, there)| here != there).count();
    problem.constant_bytes() + (problem.x.len() + problem.outputs() + lines * LINE) * size_of::<f64>()
}

/// The least time of a copy that reads half of `bytes` and writes the other half, so that it meets the same caches.
pub fn copy_seconds(bytes: usize, threads: usize, duration: Duration) -> Outcome<f64> {
    let (source, mut target) = (vec![1_u8; bytes / 2], vec![2_u8; bytes / 2]);
    let part = source.len().div_ceil(threads);
    timing::least_time(duration, || {
        match black_box(&mut target[..]) {
            target if threads == 1 => target.copy_from_slice(&source),
            target => target
                .par_chunks_mut(part)
                .zip(source.par_chunks(part))
                .for_each(|(to, from)| to.copy_from_slice(from)),
        }
        Ok(())
    })
}
