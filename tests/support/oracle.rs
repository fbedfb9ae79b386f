//! Judges plans against differences of the plain function. It shares no logic with the library.

#![allow(dead_code, reason = "each test binary uses a part")]

use sparse_jacobian::sprs::CsMatView;
use sparse_jacobian::{Cpu, Error, Function, Options, Plan, Signature};

pub type Dense = Vec<Vec<f64>>;

/// The usual step of the differences.
pub const STEP: f64 = 1e-5;

/// A function from one slice of `f64` to `f64`s.
pub trait Real: for<'a> Signature<Input<'a> = &'a [f64], Output = f64, Entry = f64> {}

impl<S: for<'a> Signature<Input<'a> = &'a [f64], Output = f64, Entry = f64>> Real for S {}

/// `count` repeatable points with `n` coordinates in `low..high`.
pub fn points(count: usize, n: usize, low: f64, high: f64) -> Dense {
    let mut state = 0x2545_F491_4F6C_DD1D_u64;
    let mut next = move || {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        low + (high - low) * (state >> 11) as f64 / (1_u64 << 53) as f64
    };
    (0..count).map(|_| (0..n).map(|_| next()).collect()).collect()
}

/// Calls an in-place function on this many zeros.
pub fn in_place(outputs: usize, f: impl Fn(&[f64], &mut [f64])) -> impl Fn(&[f64]) -> Vec<f64> {
    move |x| {
        let mut y = vec![0.0; outputs];
        f(x, &mut y);
        y
    }
}

/// Central differences with one step of Richardson's extrapolation.
pub fn differences(f: &impl Fn(&[f64]) -> Vec<f64>, x: &[f64]) -> Dense {
    differences_over(STEP, f, x)
}

/// The same with another step, which is relative to the coordinate, or to 1.
pub fn differences_over(step: f64, f: &impl Fn(&[f64]) -> Vec<f64>, x: &[f64]) -> Dense {
    let mut rows = vec![vec![0.0; x.len()]; f(x).len()];
    for column in 0..x.len() {
        let h = step * x[column].abs().max(1.0);
        let at = |steps: f64| {
            let mut moved = x.to_vec();
            moved[column] += steps * h;
            f(&moved)
        };
        let [far_left, left, right, far_right] = [-2.0, -1.0, 1.0, 2.0].map(at);
        for (i, row) in rows.iter_mut().enumerate() {
            row[column] = (8.0 * (right[i] - left[i]) - (far_right[i] - far_left[i])) / (12.0 * h);
        }
    }
    rows
}

pub fn dense<T: Copy + Into<f64>>(matrix: CsMatView<'_, T>) -> Dense {
    let mut rows = vec![vec![0.0; matrix.cols()]; matrix.rows()];
    matrix.iter().for_each(|(&value, (i, j))| rows[i][j] = value.into());
    rows
}

/// Entries agree within `tolerance` times the largest of their row, or of 1.
#[track_caller]
pub fn assert_close(actual: &[impl AsRef<[f64]>], expected: &[impl AsRef<[f64]>], tolerance: f64) {
    assert_eq!(actual.len(), expected.len(), "number of rows");
    for (i, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        let (actual, expected) = (actual.as_ref(), expected.as_ref());
        assert_eq!(actual.len(), expected.len(), "length of row {i}");
        let scale = expected.iter().filter(|e| e.is_finite()).fold(1.0_f64, |scale, e| scale.max(e.abs()));
        for (j, (&a, &e)) in actual.iter().zip(expected).enumerate() {
            assert!(a == e || (a - e).abs() <= tolerance * scale, "entry ({i}, {j}) is {a}, expected {e}");
        }
    }
}

/// One plan with these options, prepared at each point in turn, is right at every point.
///
/// So is a compiled plan, unless it refuses. It may do that only if values decide more than numbers.
#[track_caller]
pub fn agrees_with<S: Real>(
    options: &Options,
    f: &impl Function<S>,
    plain: impl Fn(&[f64]) -> Vec<f64>,
    points: &[impl AsRef<[f64]>],
) -> Plan<S> {
    judge(options, false, f, plain, points)
}

/// The same as [`agrees`], for a function with a test that a compiled plan cannot follow.
#[track_caller]
pub fn agrees_or_refuses<S: Real>(
    f: &impl Function<S>,
    plain: impl Fn(&[f64]) -> Vec<f64>,
    points: &[impl AsRef<[f64]>],
) -> Plan<S> {
    judge(&Options::default(), true, f, plain, points)
}

#[track_caller]
fn judge<S: Real>(
    options: &Options,
    may_refuse: bool,
    f: &impl Function<S>,
    plain: impl Fn(&[f64]) -> Vec<f64>,
    points: &[impl AsRef<[f64]>],
) -> Plan<S> {
    let mut last = None;
    for start in points {
        let mut plan = f.prepare_with(start.as_ref(), options.clone()).unwrap_or_else(|e| panic!("{e}"));
        let mut compiled = f.compile(&Cpu::default(), start.as_ref());
        for x in points.iter().map(AsRef::as_ref) {
            plan.evaluate(f, x).unwrap_or_else(|e| panic!("from {:?} to {x:?}: {e}", start.as_ref()));
            assert_close(&[plan.value()], &[plain(x)], 1e-13);
            let expected = differences(&plain, x);
            assert_close(&dense(plan.jacobian()), &expected, 1e-7);

            match compiled.as_mut().map_err(|e| e.clone()).and_then(|c| c.evaluate(x).map(|()| c)) {
                Ok(compiled) => {
                    assert_close(&[compiled.value().as_slice()], &[plain(x)], 1e-13);
                    assert_close(&dense(compiled.jacobian().to_sprs().unwrap().view()), &expected, 1e-7);
                }
                Err(Error::NotCompilable { .. })
                    if may_refuse || !plan.value_dependent_lines().is_empty() => {}
                Err(Error::NotCompilable { reason, .. }) if reason.contains("only the slopes") => {}
                Err(e) => panic!("compiled from {:?} to {x:?}: {e}", start.as_ref()),
            }
        }
        last = Some(plan);
    }
    last.expect("at least one point")
}

/// The same with the default options, so that each point's pattern must cover all points.
#[track_caller]
pub fn agrees<S: Real>(
    f: &impl Function<S>,
    plain: impl Fn(&[f64]) -> Vec<f64>,
    points: &[impl AsRef<[f64]>],
) -> Plan<S> {
    agrees_with(&Options::default(), f, plain, points)
}

/// The same for a function whose structure moves with its input.
#[track_caller]
pub fn agrees_growing<S: Real>(
    f: &impl Function<S>,
    plain: impl Fn(&[f64]) -> Vec<f64>,
    points: &[impl AsRef<[f64]>],
) -> Plan<S> {
    agrees_with(&Options::default().grow(true), f, plain, points)
}
