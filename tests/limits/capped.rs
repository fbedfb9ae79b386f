//! Problems that are too large are refused within a cap on memory.

use std::process::Command;

use sparse_jacobian::array::{Array, SparseArray};
use sparse_jacobian::prelude::*;
use sparse_jacobian::sprs::CsMat;
use sparse_jacobian::{Cpu, Error};

use crate::says;

const IS_CAPPED: &str = "SPARSE_JACOBIAN_TEST_IS_CAPPED";

/// Runs the calling test again in a process with this much address space, and `work` only there.
fn within(mebibytes: usize, work: impl FnOnce()) {
    if std::env::var_os(IS_CAPPED).is_some() {
        return work();
    }
    let script = format!("ulimit -v {} && exec \"$0\" --exact \"$1\" --include-ignored", mebibytes << 10);
    let output = Command::new("sh")
        .args(["-c", &script])
        .arg(std::env::current_exe().unwrap())
        .arg(std::thread::current().name().unwrap())
        // glibc would set address space aside for each thread.
        .envs([(IS_CAPPED, "1"), ("MALLOC_ARENA_MAX", "1")])
        .output()
        .unwrap();
    let [out, err] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success() && out.contains("1 passed"), "{}\n{out}{err}", output.status);
}

fn point(n: usize) -> Vec<f64> {
    (0..n).map(|i| 1.0 + i as f64 / n as f64).collect()
}

#[derive(Clone, Copy)]
enum Kind {
    ScaledBySum,
    PrefixSums,
    /// Every 16th row reads a sum, taken in no order, and only in an arm that is not taken.
    Hidden,
    /// Nothing is shared by many rows and many columns at once.
    Butterflies,
    AllPairs,
    /// A tape stores these operations only once.
    SumForEachRow,
}

#[sparse_jacobian]
fn dense(x: &[f64], y: &mut [f64], kind: Kind) {
    let n = x.len();
    match kind {
        Kind::ScaledBySum => {
            let total: f64 = x.iter().sum();
            for i in 0..n {
                y[i] = x[i] * total;
            }
        }
        Kind::PrefixSums => {
            for i in 1..n {
                y[i] = y[i - 1] + x[i];
            }
        }
        Kind::Hidden => {
            let total: f64 = (0..n).map(|i| x[i * 7919 % n]).sum();
            for i in (0..n).step_by(16) {
                y[i] = if x[i] < 0.0 { total } else { x[i] };
            }
        }
        Kind::Butterflies => {
            y.copy_from_slice(x);
            for level in 0..n.ilog2() {
                for i in (0..n - (1 << level)).filter(|i| i >> level & 1 == 0) {
                    let (a, b) = (y[i], y[i + (1 << level)]);
                    y[i] = a + b;
                    y[i + (1 << level)] = a - b;
                }
            }
        }
        Kind::AllPairs => {
            for i in 0..n {
                for j in 0..n {
                    y[i] += x[i] * x[j];
                }
            }
        }
        Kind::SumForEachRow => {
            for i in 0..n {
                y[i] = x[i] * x.iter().sum::<f64>();
            }
        }
    }
}

#[sparse_jacobian]
fn squared_sum(x: &[f64]) -> f64 {
    x.iter().sum::<f64>().powi(2)
}

#[sparse_jacobian]
fn pair_energy(x: &[f64]) -> f64 {
    x.iter().map(|a| x.iter().map(|b| a * b).sum::<f64>()).sum()
}

/// Checks what `prepare` and `compile` say.
fn refused(kind: Kind, n: usize, check: impl Fn(Result<(), Error>)) {
    let (f, x) = (dense::bind(kind).outputs(n), point(n));
    check(f.prepare(&x).map(drop));
    check(f.compile(&Cpu::default(), &x).map(drop));
}

fn has_too_many_entries(outcome: Result<(), Error>) {
    says(outcome, "more than 1073741824 entries; make a sum");
}

/// Which comes first depends on the cap.
fn has_too_many_operations(outcome: Result<(), Error>) {
    let is_refused = matches!(
        outcome,
        Err(Error::OutOfMemory { .. } | Error::TooLarge { what: "recorded operations", .. })
    );
    assert!(is_refused, "{outcome:?}");
}

fn dense_patterns(n: usize) {
    refused(Kind::ScaledBySum, n, has_too_many_entries);
    refused(Kind::PrefixSums, n, has_too_many_entries);
    let (f, x) = (squared_sum::bind(), point(n));
    has_too_many_entries(f.hessian(&x).map(drop));
    // The remedy.
    assert!(f.hvp(&x, &vec![1.0; n]).unwrap().iter().all(|&product| product == 2.0 * n as f64));
}

fn all_pairs(n: usize) {
    refused(Kind::AllPairs, n, has_too_many_operations);
    has_too_many_operations(pair_energy::bind().gradient(&point(n)).map(drop));
    has_too_many_operations(pair_energy::bind().hessian(&point(n)).map(drop));
    assert_eq!(pair_energy::bind().jacobian(&[1.0, 2.0]).unwrap().data(), [6.0, 6.0]);
}

#[test]
fn a_dense_pattern_is_refused_before_it_is_stored() {
    within(256, || dense_patterns(150_000));
}

#[test]
fn so_is_one_below_the_limit_that_memory_cannot_hold() {
    within(2048, || {
        refused(Kind::ScaledBySum, 20_000, |outcome| says(outcome, "could not be allocated"));
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let peak = status.split_once("VmHWM:").and_then(|(_, rest)| rest.split_whitespace().next());
        assert!(peak.unwrap().parse::<usize>().unwrap() < 100 << 10, "{status}");
    });
}

#[test]
fn a_loop_over_all_pairs_is_halted() {
    within(80, || all_pairs(50_000));
}

#[test]
fn memory_that_runs_out_below_the_limits_is_an_error() {
    within(80, || {
        let f = dense::bind(Kind::PrefixSums);
        // First for the recording's outputs, then for the duals, and then for the entries.
        for (inputs, outputs) in [(2, 1 << 27), (2, 600_000), (2_000, 2_000)] {
            says(f.outputs(outputs).prepare(&point(inputs)), "could not be allocated");
        }
    });
}

/// Starts with no memory to spare, and frees more until `work` succeeds.
fn is_never_aborted<T>(work: impl Fn() -> Result<T, Error>) {
    let mut ballast = Vec::with_capacity(1 << 12);
    ballast.extend(std::iter::from_fn(|| {
        let mut piece = Vec::<u8>::new();
        piece.try_reserve_exact(1 << 18).ok().map(|()| piece)
    }));
    while ballast.pop().is_some() {
        match work() {
            Ok(_) => return,
            Err(error) => assert!(matches!(error, Error::OutOfMemory { .. }), "{error}"),
        }
    }
    panic!("there was never enough memory");
}

#[sparse_jacobian]
fn squares(u: &Array<f64, Cpu>) -> Array<f64, Cpu> {
    u * u
}

#[test]
fn so_is_a_copy_of_a_matrix_that_does_not_fit() {
    within(256, || {
        let (cpu, matrix) = (Cpu::default(), CsMat::<f64>::eye(100_000));
        let array = SparseArray::from_sprs(&cpu, matrix.view()).unwrap();
        let plan = squares::bind().compile(&cpu, array.values()).unwrap();
        is_never_aborted(|| plan.jacobian().to_sprs());
        is_never_aborted(|| array.to_sprs());
        is_never_aborted(|| SparseArray::from_sprs(&cpu, matrix.view()));
    });
}

#[test]
#[ignore = "slow in a debug build"]
fn dense_in_a_million_unknowns() {
    within(4096, || {
        dense_patterns(1_000_000);
        refused(Kind::Hidden, 1_000_000, has_too_many_entries);
        refused(Kind::Butterflies, 1_000_000, has_too_many_entries);
    });
}

#[test]
#[ignore = "slow in a debug build"]
fn all_pairs_of_a_million_unknowns() {
    within(4096, || {
        all_pairs(1_000_000);
        refused(Kind::SumForEachRow, 1_000_000, has_too_many_operations);
    });
}
