//! Arrays and colorings that are too large are refused, and those that are only long or shared are not.

use sparse_jacobian::array::{Array, SparseArray};
use sparse_jacobian::coloring::{Coloring, Scheme};
use sparse_jacobian::prelude::*;
use sparse_jacobian::sprs::{CompressedStorage, CsMat};
use sparse_jacobian::{Cpu, Error};

use crate::patterns::from_entries;

#[sparse_jacobian]
fn dense(u: &Array<f64, Cpu>) -> Array<f64, Cpu> {
    u * u.sum()
}

#[sparse_jacobian]
fn square_of_the_sum(u: &Array<f64, Cpu>) -> Array<f64, Cpu> {
    u.sum() * u.sum()
}

#[track_caller]
fn is_refused<T>(outcome: Result<T, Error>, cause: &str) {
    let error = outcome.err();
    assert!(matches!(error, Some(Error::TooLarge { what, .. }) if what == cause), "{error:?}");
}

fn are_refused(unknowns: usize) {
    let (cpu, f) = (Cpu::default(), square_of_the_sum::bind());
    let u = Array::full(&cpu, [unknowns], 1.0);
    is_refused(dense::bind().compile(&cpu, &u), "entries");
    is_refused(f.hessian(&u), "entries");
    is_refused(f.jacobian(&u), "colors");
    assert_eq!(f.gradient(&u).unwrap().to_vec().unwrap(), vec![2.0 * unknowns as f64; unknowns]);
}

#[test]
fn dense_functions_of_arrays_are_refused() {
    are_refused(70_000);
}

#[test]
#[ignore = "slow in a debug build"]
fn dense_functions_of_a_million_unknowns_are_refused() {
    are_refused(1_000_000);
}

#[test]
fn empty_matrices_of_absurd_shape_are_refused() {
    for storage in [CompressedStorage::CSR, CompressedStorage::CSC] {
        let matrix = CsMat::<f64>::empty(storage, 1 << 31);
        is_refused(Coloring::new(matrix.view(), Scheme::Bicolor), "rows or columns in one matrix");
        is_refused(SparseArray::from_sprs(&Cpu::default(), matrix.view()), "rows or columns in one matrix");
    }
}

/// Each of many outputs reads one long sum, which has few unknowns.
#[sparse_jacobian]
fn centered(p: &Array<f64, Cpu>, groups: &[usize]) -> Array<f64, Cpu> {
    let model = p.gather(0, groups) * p.gather(0, groups).roll(0, 1);
    &model - model.sum()
}

/// Quadratic time would never finish.
#[test]
fn a_shared_sum_is_not_searched_for_each_row() {
    let groups: Vec<usize> = (0..60_000).map(|k| k % 3).collect();
    let p = Array::full(&Cpu::default(), [3], 1.0);
    assert_eq!(centered::bind(&groups).jacobian(&p).unwrap().nnz(), 3 * groups.len());
}

#[sparse_jacobian(parameters(step))]
fn drift(u: &Array<f64, Cpu>, step: f64, steps: usize) -> Array<f64, Cpu> {
    (0..steps).fold(u.clone(), |v, _| v.roll(0, 1).map(|x| x + step))
}

/// The stack has about a hundred bytes for each operation.
#[test]
fn nothing_recurses_on_a_chain_of_operations() {
    let steps = 1_200;
    let work = move || {
        let (cpu, end) = (Cpu::default(), steps as f64);
        let u = Array::from_slice(&cpu, &[0.0, 1.0])?;
        assert_eq!(drift(&u, 1.0, steps).to_vec()?, [end, end + 1.0]);
        let plan = drift::bind(1.0, steps).compile(&cpu, &u)?;
        assert_eq!(
            (plan.value().to_vec()?, plan.jacobian().to_sprs()?),
            (vec![end, end + 1.0], CsMat::eye(2))
        );
        assert_eq!(drift::bind(1.0, steps).vjp(&u, &u)?.to_vec()?, [0.0, 1.0]);
        Ok::<(), Error>(())
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap().unwrap();
}

#[test]
fn products_that_cannot_be_held_are_an_error() {
    // A dense row takes a color for each column, and each product has a number for each row.
    let matrix = from_entries((1 << 20, 1 << 17), (0..1 << 17).map(|column| (0, column)));
    let colors: Vec<_> = (0..1 << 17).map(Some).collect();
    let coloring = Coloring::from_colors(matrix.view(), Scheme::Columns, &colors, &[]).unwrap();
    is_refused(coloring.compress(matrix.view()), "numbers in the products");
}
