//! The mass matrix, checked against what diffsol takes for granted.
//!
//! diffsol calls a state algebraic if its diagonal entry is zero, and solves that row's equation for it. It panics on
//! a matrix that it cannot factor.

use faer::Mat;
use sprs::{CsMat, CsMatView, TriMat};

use super::block::{Block, operand};
use super::equation::{At, By, Equation};
use super::unfit;
use crate::base::Error;
use crate::interop::faer::solver::is_singular;

pub(super) struct MassMatrix {
    /// Its entries that are not zero.
    pub(super) block: Block,
    /// Its diagonal, if it has no other entries.
    diagonal: Option<Vec<f64>>,
    /// The states whose row and column are zero, in order.
    pub(super) algebraic: Vec<usize>,
    /// Whether it is singular although there are none.
    pub(super) has_hidden_constraints: bool,
}

impl MassMatrix {
    /// Fails unless `matrix` can be the mass matrix of the right-hand side `rhs`.
    pub(super) fn new(matrix: &CsMat<f64>, rhs: &dyn Equation, start: At<'_>) -> Result<Self, Error> {
        let (states, (rows, columns)) = (start.y.len(), matrix.shape());
        if (rows, columns) != (states, states) {
            return Err(unfit(format!(
                "the mass matrix is {rows} x {columns}, but there are {states} states; give a row and a column for each"
            )));
        }
        let is_algebraic = |state: &usize| matrix.get(*state, *state).is_none_or(|&entry| entry == 0.0);
        let mut entries = TriMat::new((states, states));
        for (&entry, (row, column)) in matrix.iter().filter(|&(&entry, _)| entry != 0.0) {
            if !entry.is_finite() {
                return Err(unfit(format!(
                    "the mass matrix has {entry} at ({row}, {column}); give finite entries"
                )));
            } else if let Some(state) = [row, column].into_iter().find(is_algebraic) {
                return Err(unfit(format!(
                    "the mass matrix has an entry at ({row}, {column}) but none at ({state}, {state}), so state {state} \
                     would count as algebraic; order the equations so that each state's derivative is in its own row"
                )));
            }
            entries.add_triplet(row, column, entry);
        }
        let block = Block::new(entries.to_csr().view());
        let (algebraic, differential): (Vec<usize>, Vec<usize>) = (0..states).partition(is_algebraic);
        let has_hidden_constraints = is_singular_on(&differential, block.view())?;
        rhs.update(By::States, start)?;
        if has_hidden_constraints && !algebraic.is_empty() {
            Err(unfit(
                "the mass matrix is singular even without its rows of zeros; change variables so that each \
                 constraint is such a row"
                    .into(),
            ))
        } else if is_singular_on(&algebraic, rhs.jacobian(By::States).view())? {
            Err(unfit(
                "the algebraic equations do not fix the algebraic states at the start, as their Jacobian by those is \
                 singular; guess other values for them, or differentiate the constraints until the system has index 1"
                    .into(),
            ))
        } else {
            let is_diagonal = block.view().iter().all(|(_, (row, column))| row == column);
            let entry = |state| matrix.get(state, state).copied().unwrap_or(0.0);
            let diagonal = is_diagonal.then(|| (0..states).map(entry).collect());
            Ok(Self { block, diagonal, algebraic, has_hidden_constraints })
        }
    }

    /// Sets `y` to `M x + beta y`, or the same with the transpose. A `beta` of 0 ignores `y`.
    pub(super) fn multiply(&self, is_transposed: bool, x: &Mat<f64>, beta: f64, y: &mut Mat<f64>) {
        let Some(diagonal) = &self.diagonal else {
            return self.block.multiply(is_transposed, 1.0, x, beta, y);
        };
        for column in 0..y.ncols() {
            let terms = diagonal.iter().zip(operand(x, column, y.ncols())).map(|(entry, x)| entry * x);
            let places = y.col_as_slice_mut(column).iter_mut().zip(terms);
            places.for_each(|(y, term)| *y = if beta == 0.0 { term } else { term + beta * *y });
        }
    }

    /// After a jump, diffsol renews `y'` only if there are algebraic states. Its sensitivities rest on that.
    pub(super) fn check_jump(&self) -> Result<(), Error> {
        if self.algebraic.is_empty() {
            return Err(unfit(
                "diffsol cannot take sensitivities through a `jump` with a mass matrix that has no row of zeros; \
                 divide the equations by it, and leave out `mass`".into(),
            ));
        }
        Ok(())
    }
}

/// Whether the rows and columns of these `states` make a singular matrix.
fn is_singular_on(states: &[usize], matrix: CsMatView<'_, f64>) -> Result<bool, Error> {
    let mut block = TriMat::new((states.len(), states.len()));
    for (&entry, (row, column)) in matrix {
        if let (Ok(row), Ok(column)) = (states.binary_search(&row), states.binary_search(&column)) {
            block.add_triplet(row, column, entry);
        }
    }
    Ok(!states.is_empty() && is_singular(block.to_csc().view())?)
}
