//! Any number of colors, empty and lopsided matrices, and wrong lengths.

use sparse_jacobian::coloring::Scheme;
use sparse_jacobian::prelude::*;
use sparse_jacobian::{Error, Options, Plan};

use crate::oracle::*;

/// Row `i` reads the `width` inputs from `i` on, as far as there are any.
#[sparse_jacobian]
pub fn band(x: &[f64], y: &mut [f64], width: usize) {
    for i in 0..y.len() {
        for j in i..x.len().min(i + width) {
            y[i] += (1 + i + 2 * j) as f64 * x[j] * x[j];
        }
    }
}

fn band_jacobian(x: &[f64], rows: usize, width: usize) -> Dense {
    let entry = |i, j| if (i..i + width).contains(&j) { 2.0 * (1 + i + 2 * j) as f64 * x[j] } else { 0.0 };
    (0..rows).map(|i| (0..x.len()).map(|j| entry(i, j)).collect()).collect()
}

#[test]
fn one_to_seventy_colors() {
    for width in 1..=70 {
        let (f, points) = (band::bind(width).outputs(9), points(2, width + 8, -1.0, 1.0));
        for guard in [true, false] {
            let mut plan =
                f.prepare_with(&points[0], Options::default().scheme(Scheme::Columns).guard(guard)).unwrap();
            plan.evaluate(&f, &points[1]).unwrap();
            assert_eq!((plan.colors(), plan.jacobian().nnz()), (width, 9 * width));
            assert_eq!(plan.value(), in_place(9, |x, y| band(x, y, width))(&points[1]));
            assert_close(&dense(plan.jacobian()), &band_jacobian(&points[1], 9, width), 1e-15);
        }
    }
}

#[test]
fn empty_and_lopsided_matrices() {
    let shapes = [(0, 0, 1), (0, 3, 1), (3, 0, 1), (3, 3, 0), (1, 1, 1), (1, 40, 40), (40, 1, 1), (2, 40, 2)];
    for (rows, columns, width) in shapes {
        for csc in [false, true] {
            let (f, x) = (band::bind(width).outputs(rows), vec![0.5; columns]);
            let mut plan = f.prepare_with(&x, Options::default().csc(csc)).unwrap();
            plan.evaluate(&f, &x).unwrap();
            assert_eq!(plan.jacobian().shape(), (rows, columns));
            assert_eq!(plan.value(), in_place(rows, |x, y| band(x, y, width))(&x));
            assert_eq!(dense(plan.jacobian()), band_jacobian(&x, rows, width));
        }
    }
}

#[test]
fn zeros_stay_stored_in_sorted_rows() {
    let j = band::bind(2).outputs(2).jacobian(&[0.0; 3]).unwrap();
    assert!(j.is_csr());
    assert_eq!(j.into_raw_storage(), (vec![0, 2, 4], vec![0, 1, 1, 2], vec![0.0; 4]));
}

#[sparse_jacobian]
fn fixed(x: &[f64; 2], y: &mut [f64; 3]) {
    *y = [x[0] * x[1], 4.0, x[1]];
}

#[sparse_jacobian]
fn positives(x: &[f64]) -> Vec<f64> {
    x.iter().copied().filter(|&v| v > 0.0).collect()
}

#[track_caller]
fn assert_lengths(error: Error, expected: usize, found: usize) {
    let message = error.to_string();
    assert!(message.contains(&format!(" {found} ")), "{message}");
    assert!(message.contains(&format!("where {expected} ")), "{message}");
}

#[test]
fn a_wrong_length_gives_both_lengths_and_leaves_the_plan_usable() {
    let f = band::bind(2).outputs(4);
    let mut plan = f.prepare(&[1.0; 5]).unwrap();
    for length in [0, 4, 17] {
        let error = plan.evaluate(&f, &vec![1.0; length]).unwrap_err();
        assert!(matches!(error, Error::InputLength { input: 0, expected: 5, found, .. } if found == length));
        assert_lengths(error, 5, length);
    }
    let error = plan.evaluate(&band::bind(2).outputs(7), &[1.0; 5]).unwrap_err();
    assert!(matches!(error, Error::OutputLength { expected: 4, found: 7, .. }));
    assert_lengths(error, 4, 7);

    plan.evaluate(&f, &[2.0; 5]).unwrap();
    assert_eq!(dense(plan.jacobian()), band_jacobian(&[2.0; 5], 4, 2));
}

#[test]
fn arrays_fix_the_lengths() {
    let f = fixed::bind().outputs(3);
    assert_eq!(dense(f.jacobian(&[2.0, 3.0]).unwrap().view()), [[3.0, 2.0], [0.0, 0.0], [0.0, 1.0]]);
    assert_lengths(f.jacobian(&[1.0; 5]).unwrap_err(), 2, 5);
    assert_lengths(fixed::bind().outputs(4).jacobian(&[1.0; 2]).unwrap_err(), 3, 4);
}

#[test]
fn a_returned_vector_must_keep_its_length() {
    let f = positives::bind();
    let mut plan = f.prepare(&[1.0, 1.0, -1.0]).unwrap();
    assert_lengths(plan.evaluate(&f, &[1.0, 1.0, 1.0]).unwrap_err(), 2, 3);
    assert_lengths(plan.evaluate(&f, &[1.0, -1.0, -1.0]).unwrap_err(), 2, 1);
    plan.evaluate(&f, &[2.0, 3.0, -1.0]).unwrap();
    assert_eq!(plan.value(), [2.0, 3.0]);
}

#[sparse_jacobian(wrt = x)]
fn weighted(x: &[f64], weights: &[f64]) -> f64 {
    x.iter().zip(weights).map(|(x, w)| w * x * x).sum()
}

#[test]
fn a_plan_outlives_its_constants_and_moves_to_another_thread() {
    let mut plan: Plan<weighted> = {
        let weights = Vec::from([1.0, 2.0]);
        weighted::bind(&weights).prepare(&[1.0, 1.0]).unwrap()
    };
    let worker = std::thread::spawn(move || {
        plan.evaluate(&weighted::bind(&[3.0, 4.0]), &[1.0, 2.0]).unwrap();
        plan
    });
    let plan = worker.join().unwrap();
    assert_eq!((plan.value(), plan.jacobian().data()), (&[19.0][..], &[6.0, 16.0][..]));
}
