//! Finite differences, and the check built on them, against Jacobians derived by hand.

use sparse_jacobian::coloring::{Coloring, Scheme, check};
use sparse_jacobian::sprs::{CsMat, CsMatI, TriMat};

const N: usize = 50;

fn chain(x: &[f64], y: &mut [f64]) {
    for i in 0..N - 1 {
        y[i] += x[i] * x[i + 1].sin();
    }
}

fn point() -> Vec<f64> {
    (0..N).map(|i| 0.3 * i as f64 - 6.0).collect()
}

/// The Jacobian of `chain`, with `extra` added to one entry.
fn by_hand(extra: Option<((usize, usize), f64)>) -> CsMat<f64> {
    let (x, mut jacobian) = (point(), TriMat::new((N - 1, N)));
    for i in 0..N - 1 {
        jacobian.add_triplet(i, i, x[i + 1].sin());
        jacobian.add_triplet(i, i + 1, x[i] * x[i + 1].cos());
    }
    extra.inspect(|&((row, column), value)| jacobian.add_triplet(row, column, value));
    jacobian.to_csr()
}

#[test]
fn differences_take_two_calls_for_each_color() {
    let (exact, mut calls) = (by_hand(None), 0);
    let counted = |x: &[f64], y: &mut [f64]| {
        calls += 1;
        chain(x, y);
    };
    let estimate =
        Coloring::new(exact.view(), Scheme::Columns).unwrap().differences(counted, &point()).unwrap();
    assert_eq!(calls, 5);
    assert_eq!((estimate.indptr(), estimate.indices()), (exact.indptr(), exact.indices()));
    assert!(
        estimate.data().iter().zip(exact.data()).all(|(estimate, exact)| (estimate - exact).abs() < 1e-7)
    );
}

#[test]
fn differences_stay_inside_the_domain_and_work_in_f32() {
    let f =
        |x: &[f32], y: &mut [f32]| y.copy_from_slice(&[x[0].sqrt().powi(2), 3.0 * (-x[1]).sqrt().powi(2)]);
    let coloring = Coloring::new(CsMat::<f32>::eye(2).view(), Scheme::Columns).unwrap();
    let estimate = coloring.differences(f, &[0.0, 0.0]).unwrap();
    assert!((estimate[[0, 0]] - 1.0).abs() < 1e-4 && (estimate[[1, 1]] + 3.0).abs() < 1e-4, "{estimate:?}");
}

#[test]
fn a_right_jacobian_passes() {
    let comparison = check(chain, &point(), by_hand(None).view()).unwrap();
    assert!(comparison.error() < 1e-8, "{comparison}");

    // A slope of zero, and one that drowns in the rounding of its value.
    let awkward = |x: &[f64], y: &mut [f64]| y.copy_from_slice(&[x[0].powi(3), 1e12 + x[1]]);
    let jacobian = CsMat::new((2, 2), vec![0, 1, 2], vec![0, 1], vec![0.0, 1.0]);
    assert_eq!(check(awkward, &[0.0, 1.0], jacobian.view()).unwrap().worst_entry(), None);
    assert_eq!(check(|_, _| (), &[], CsMat::<f64>::zero((0, 0)).view()).unwrap().error(), 0.0);
}

#[test]
fn indices_may_be_too_narrow_for_the_rows() {
    let rows = 70_000;
    let jacobian =
        CsMatI::<f64, u16, usize>::new((rows, 1), (0..=rows).collect(), vec![0; rows], vec![1.0; rows]);
    assert!(check(|x, y| y.fill(x[0]), &[1.0], jacobian.view()).unwrap().error() < 1e-8);
}

#[test]
fn a_wrong_entry_is_named() {
    for (entry, extra) in [((7, 8), 1e-3), ((48, 48), -2.0), ((3, 40), 0.5), ((20, 21), f64::NAN)] {
        let comparison = check(chain, &point(), by_hand(Some((entry, extra))).to_csc().view()).unwrap();
        assert_eq!(comparison.worst_entry(), Some(entry), "{comparison}");
        assert!(comparison.error() > 1e-5, "{comparison}");
    }
}

#[test]
fn a_missing_entry_is_named() {
    for column in [0, 31, 49] {
        let leaky = |x: &[f64], y: &mut [f64]| {
            chain(x, y);
            y[12] += 0.25 * x[column];
        };
        let message = check(leaky, &point(), by_hand(None).view()).unwrap().to_string();
        assert!(message.contains(&format!("(12, {column}): the Jacobian lacks it")), "{message}");
        assert!(message.contains("2.500000e-1"), "{message}");
    }
}

#[test]
fn missing_entries_of_one_color_do_not_cancel() {
    let leaky = |x: &[f64], y: &mut [f64]| y[0] = x[0] - x[1];
    assert!(check(leaky, &[0.5, 0.5], CsMat::zero((1, 2)).view()).unwrap().error() > 0.5);
}
