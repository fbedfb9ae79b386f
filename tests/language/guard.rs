//! Structure that moves, and the options of a plan.

use sparse_jacobian::prelude::*;
use sparse_jacobian::sprs::{CsMat, TriMat};
use sparse_jacobian::{Error, Options};

use crate::columns;
use crate::oracle::*;

const INDEX_LINE: u32 = line!() + 4;

#[sparse_jacobian]
fn lookup(x: &[f64], large: f64, small: f64) -> [f64; 3] {
    let index = x[0] as usize;
    [x[1] * x[2], large * x[1] + small * x[index], x[3]]
}

#[track_caller]
fn assert_refused(outcome: Result<(), Error>, expected: usize) {
    let error = outcome.unwrap_err();
    assert!(matches!(error, Error::PatternChanged { row, .. } if row == expected), "{error}");
    let message = error.to_string();
    assert!(message.contains(&format!("row {expected}")) && message.contains("grow(true)"), "{message}");
}

fn pattern(shape: (usize, usize), entries: &[(usize, usize)]) -> CsMat<f64> {
    let mut matrix = TriMat::new(shape);
    entries.iter().for_each(|&(row, column)| matrix.add_triplet(row, column, 0.0));
    matrix.to_csr()
}

#[test]
fn a_moved_index_is_refused_until_it_moves_back() {
    let f = lookup::bind(1.0, 2.0);
    let mut plan = f.prepare(&[2.5, 1.0, 1.0, 1.0, 1.0]).unwrap();
    for index in [0.5, 3.5, 4.5] {
        assert_refused(plan.evaluate(&f, &[index, 1.0, 1.0, 1.0, 1.0]), 1);
    }
    plan.evaluate(&f, &[1.5, 1.0, 1.0, 1.0, 1.0]).unwrap();
    assert_eq!(dense(plan.jacobian())[1], [0.0, 3.0, 0.0, 0.0, 0.0]);
}

#[test]
fn a_stray_entry_is_caught_at_every_scale() {
    for (large, small) in [(1e30, 1e30), (1e-30, 1e-30), (1e-30, 1e30), (1.0, 1e-9), (1e30, 1e-30)] {
        let f = lookup::bind(large, small);
        let mut plan = f.prepare(&[2.5, 1e30, 1e30, 1.0, 1.0]).unwrap();
        plan.evaluate(&f, &[2.25, 1e-30, 1e30, 1.0, 1.0]).unwrap();
        assert_eq!(dense(plan.jacobian())[1], [0.0, large, small, 0.0, 0.0]);
        let moved = plan.evaluate(&f, &[4.5, 1e30, 1e30, 1.0, 1.0]);
        // An entry below the rounding of its row may pass, as long as the row stays right.
        if moved.is_ok() && small < large * f64::EPSILON {
            assert_close(&dense(plan.jacobian())[1..2], &[[0.0, large, 0.0, 0.0, small]], 1e-15);
        } else {
            assert_refused(moved, 1);
        }
    }
}

#[test]
fn growing_adds_entries_and_removes_none() {
    let f = lookup::bind(1.0, 2.0);
    let mut plan = f.prepare_with(&[2.5; 5], Options::default().grow(true).guard(false)).unwrap();
    plan.evaluate(&f, &[4.5; 5]).unwrap();
    assert_eq!(columns(plan.jacobian()), [&[1, 2][..], &[1, 2, 4], &[3]]);
    assert_eq!(dense(plan.jacobian())[1], [0.0, 1.0, 0.0, 0.0, 2.0]);
    assert_eq!(plan.colors(), 3);
}

#[test]
fn without_the_guard_nothing_is_refused() {
    let f = lookup::bind(1.0, 2.0);
    let mut plan = f.prepare_with(&[2.5; 5], Options::default().guard(false)).unwrap();
    plan.evaluate(&f, &[4.5; 5]).unwrap();
    assert_eq!(plan.value(), lookup(&[4.5; 5], 1.0, 2.0));
}

#[test]
fn the_line_of_a_moving_index_is_listed() {
    let plan = lookup::bind(1.0, 2.0).prepare(&[2.5; 5]).unwrap();
    let lines: Vec<_> = plan.value_dependent_lines().iter().map(|at| (at.file(), at.line())).collect();
    assert_eq!(lines, [(file!(), INDEX_LINE)]);
}

#[sparse_jacobian]
fn moving(x: &[f64], partner: usize) -> [f64; 4] {
    let (mut total, mut used) = (0.0, 0);
    while total < 1.0 {
        total += x[used];
        used += 1;
    }
    let variant = x[3..5].iter().copied().find(|&v| v > 0.0);
    let mut sorted = [x[5], x[6]];
    sorted.sort_by(f64::total_cmp);
    [total, variant.unwrap_or(0.0), sorted[0], x[partner]]
}

#[test]
fn loop_counts_variants_orders_and_constants_are_guarded() {
    let start = [1.5, 0.7, 0.7, 1.0, 1.0, 1.0, 2.0];
    let mut plan = moving::bind(0).prepare(&start).unwrap();
    assert_refused(plan.evaluate(&moving::bind(1), &start), 3);
    for (row, column, value) in [(0, 0, 0.6), (1, 3, -1.0), (2, 5, 3.0)] {
        let mut x = start;
        x[column] = value;
        assert_refused(plan.evaluate(&moving::bind(0), &x), row);
        agrees_growing(&moving::bind(0), |x| moving(x, 0).to_vec(), &[start, x]);
    }
}

#[sparse_jacobian]
fn cancelling(x: &[f64]) -> [f64; 2] {
    [(1e30 * x[0] + 1e-30 * x[1]) - 1e30 * x[0], (x[1] + x[2]) * 1e15 - x[2] * 1e15 + x[0].sqrt()]
}

#[test]
fn cancellation_and_non_finite_numbers_raise_no_false_alarm() {
    let f = cancelling::bind();
    let mut plan = f.prepare(&[1.0; 3]).unwrap();
    for first in [0.0, -1.0, 1e300, f64::INFINITY, f64::NAN, 4.0] {
        plan.evaluate(&f, &[first, 0.1, 0.7]).unwrap();
    }
    assert_eq!(dense(plan.jacobian()), [[0.0, 1e-30, 0.0], [0.25, 1e15, 0.0]]);
}

const POINT: [f64; 4] = [2.5, 3.0, 5.0, 7.0];
const EXPECTED: [[f64; 4]; 3] = [[0.0, 5.0, 3.0, 0.0], [0.0, 1.0, 2.0, 0.0], [0.0, 0.0, 0.0, 1.0]];
const ENTRIES: [(usize, usize); 5] = [(0, 1), (0, 2), (1, 1), (1, 2), (2, 3)];

fn prepare(options: Options) -> Result<sparse_jacobian::Plan<lookup>, Error> {
    lookup::bind(1.0, 2.0).prepare_with(&POINT, options)
}

#[test]
fn the_users_pattern_is_used_as_it_is() {
    let wider = pattern((3, 4), &[&ENTRIES[..], &[(2, 0)]].concat());
    for matrix in [wider.to_csc(), wider] {
        let plan = prepare(Options::default().pattern(&matrix)).unwrap();
        assert_eq!(columns(plan.jacobian()), [[1, 2], [1, 2], [0, 3]]);
        assert_eq!(dense(plan.jacobian()), EXPECTED);
        assert!(plan.value_dependent_lines().is_empty());
    }
}

#[test]
fn a_pattern_that_lacks_any_one_entry_is_refused_or_grown() {
    for missing in 0..ENTRIES.len() {
        let mut entries = ENTRIES.to_vec();
        let (row, _) = entries.remove(missing);
        let options = Options::default().pattern(&pattern((3, 4), &entries));
        assert_refused(prepare(options.clone()).map(drop), row);
        assert_eq!(dense(prepare(options.grow(true)).unwrap().jacobian()), EXPECTED);
    }
}

#[test]
fn a_pattern_of_another_shape_is_refused() {
    let error = |shape| prepare(Options::default().pattern(&pattern(shape, &ENTRIES))).unwrap_err();
    assert!(matches!(error((3, 6)), Error::OptionLength { option: "pattern", expected: 4, found: 6, .. }));
    assert!(matches!(error((5, 4)), Error::OutputLength { expected: 5, found: 3, .. }));
}

#[test]
fn the_users_colors_are_checked_and_used() {
    let with = |colors: &[usize]| prepare(Options::default().colors(colors));
    let plan = with(&[0, 0, 1, 2]).unwrap();
    assert_eq!(plan.colors(), 3);
    assert_eq!(dense(plan.jacobian()), EXPECTED);
    assert_eq!(dense(with(&[7, usize::MAX, 1000, 7]).unwrap().jacobian()), EXPECTED);
    assert!(matches!(with(&[0, 1, 1, 0]), Err(Error::ColorClash { row: 0, columns: [1, 2], .. })));
    assert!(matches!(
        with(&[0, 1]),
        Err(Error::OptionLength { option: "colors", expected: 4, found: 2, .. })
    ));
}

#[test]
fn diagonal_and_csc_survive_growth() {
    let plan = prepare(Options::default().diagonal(true)).unwrap();
    assert_eq!(columns(plan.jacobian()), [&[0, 1, 2][..], &[1, 2], &[2, 3]]);
    assert_eq!(dense(plan.jacobian()), EXPECTED);

    let mut plan =
        prepare(Options::default().diagonal(true).csc(true).colors(&[0, 1, 2, 0]).grow(true)).unwrap();
    assert_eq!(dense(plan.jacobian()), EXPECTED);
    plan.evaluate(&lookup::bind(1.0, 2.0), &[3.5, 3.0, 5.0, 7.0]).unwrap();
    assert!(plan.jacobian().is_csc());
    let expected =
        (vec![0, 1, 3, 6, 8], vec![0, 0, 1, 0, 1, 2, 1, 2], vec![0.0, 5.0, 1.0, 3.0, 0.0, 0.0, 2.0, 1.0]);
    assert_eq!(plan.into_jacobian().into_raw_storage(), expected);
}
