//! Plans on many threads, and several at once on one.

use std::sync::Mutex;

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use sparse_jacobian::Cpu;
use sparse_jacobian::array::Array;
use sparse_jacobian::prelude::*;

use crate::kinds::{KINDS, Point, agree};

/// A function that calls rayon, if only on constants, lets its thread take up any other job in the meantime.
#[test]
fn a_job_that_is_taken_up_in_the_middle_of_another_disturbs_neither() {
    let expected = KINDS.map(|kind| kind.undisturbed(&kind.target()));
    let pool = ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    for (outer, own) in KINDS.into_iter().zip(&expected) {
        // A panic in an arm that is not taken would be lost, so the outcomes are judged afterwards.
        let outcomes = Mutex::new(Vec::new());
        let job = |inner: usize| {
            let outcome = std::panic::catch_unwind(|| KINDS[inner].journey(&|| 1.0));
            outcomes.lock().unwrap().push((inner, outcome.ok()));
        };
        let hook = || {
            rayon::scope(|scope| (0..KINDS.len()).for_each(|inner| scope.spawn(move |_| job(inner))));
            1.0
        };
        assert!(agree(&pool.install(|| outer.journey(&hook)).unwrap(), own), "{outer:?}");
        for (inner, outcome) in outcomes.into_inner().unwrap() {
            let is_right = matches!(&outcome, Some(Ok(results)) if agree(results, &expected[inner]));
            assert!(is_right, "{:?} within {outer:?}: {outcome:?}", KINDS[inner]);
        }
    }
}

#[test]
fn plans_pass_from_thread_to_thread() {
    let pool = ThreadPoolBuilder::new().num_threads(4).build().unwrap();
    let mut plans: Vec<_> = pool.install(|| {
        KINDS
            .repeat(3)
            .into_par_iter()
            .map(|kind| (kind, kind.prepare(&Point::start(), &|| 1.0).unwrap()))
            .collect()
    });
    std::thread::scope(|scope| {
        for (kind, plan) in &mut plans {
            scope.spawn(|| plan.evaluate_at(&kind.target(), &|| 1.0).unwrap());
        }
    });
    for (kind, mut plan) in plans {
        assert!(agree(&plan.results(), &kind.undisturbed(&kind.target())), "{kind:?}");
    }
}

#[sparse_jacobian]
fn products(u: &Array<f64, Cpu>) -> Array<f64, Cpu> {
    u * u.roll(0, 1)
}

/// Each job is large enough to share its kernels out, and so waits for others that may want the same array.
#[test]
fn jobs_that_run_kernels_in_parallel_share_an_array_that_is_still_to_be_computed() {
    let (cpu, x): (_, Vec<f64>) = (Cpu::default(), (0..40_000).map(f64::from).collect());
    let pending = Array::from_slice(&cpu, &x).unwrap() + 1.0;
    let job = |k: i32| {
        let plan = products::bind().compile_value(&cpu, &pending).unwrap();
        assert!(plan.value().as_slice().iter().zip(&x).skip(1).all(|(&y, x)| y == x * (x + 1.0)));
        let scaled = (&pending * f64::from(k)).to_vec().unwrap();
        assert!(scaled.iter().zip(&x).all(|(&y, x)| y == (x + 1.0) * f64::from(k)));
    };
    ThreadPoolBuilder::new().num_threads(4).build().unwrap().install(|| (0..8).into_par_iter().for_each(job));
}
