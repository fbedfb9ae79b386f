//! How a method is timed.

use std::hint::black_box;
use std::time::{Duration, Instant};

use super::Outcome;
use super::method::Evaluator;

const FEWEST_CALLS: usize = 5;

/// The least time of an evaluation in seconds, over at least five calls and `duration`.
pub fn fastest(evaluator: &mut dyn Evaluator, x: &[f64], duration: Duration) -> Outcome<f64> {
    least_time(duration, || Ok(black_box(&mut *evaluator).evaluate(black_box(x))?))
}

/// The same for any work.
pub fn least_time(duration: Duration, mut work: impl FnMut() -> Outcome) -> Outcome<f64> {
    let (begin, mut calls, mut least) = (Instant::now(), 0, Duration::MAX);
    while calls < FEWEST_CALLS || begin.elapsed() < duration {
        let start = Instant::now();
        work()?;
        (calls, least) = (calls + 1, least.min(start.elapsed()));
    }
    Ok(least.as_secs_f64())
}

/// Keeps this thread, and the processes that it starts, on the core that it is on. Returns whether that worked.
#[cfg(target_os = "linux")]
pub fn stay_on_one_core() -> bool {
    use std::ffi::{c_int, c_ulong};

    const BITS: usize = c_ulong::BITS as usize;
    unsafe extern "C" {
        safe fn sched_getcpu() -> c_int;
        fn sched_setaffinity(thread: c_int, bytes: usize, mask: *const c_ulong) -> c_int;
    }
    let Ok(core) = usize::try_from(sched_getcpu()) else { return false };
    let mut mask: Vec<c_ulong> = vec![0; core / BITS + 1];
    mask[core / BITS] = 1 << (core % BITS);
    // SAFETY: the call only reads the mask, which has the length that is given.
    unsafe { sched_setaffinity(0, size_of_val(&mask[..]), mask.as_ptr()) == 0 }
}

#[cfg(not(target_os = "linux"))]
pub fn stay_on_one_core() -> bool {
    false
}
