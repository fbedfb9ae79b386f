//! The Levenberg-Marquardt step, `(JᵀJ + λ D²) p = -Jᵀr`, with the damping `λ` that gives it the length asked for.
//!
//! The search for `λ` is that of Moré, The Levenberg-Marquardt algorithm: implementation and theory (1978). The equations
//! are solved for `D p`, whose matrix has a diagonal of 1 at most.

use faer::prelude::Solve;
use faer::sparse::linalg::LltError;
use faer::sparse::linalg::solvers::{Llt, SymbolicLlt};
use faer::{Col, Side};
use sprs::CsMat;

use super::Setback;
use super::linear_model::LinearModel;
use super::trust_region::Method;
use crate::base::{Error, limits, memory};
use crate::interop::AsFaer;
use crate::interop::faer::factorization_failed;

/// The least damping, relative to the diagonal. It keeps the matrix definite where the data leave unknowns open.
const FLOOR: f64 = 4.0 * f64::EPSILON;
/// How many dampings are tried for one radius.
const ROUNDS: usize = 10;

#[derive(Default)]
pub(super) struct Damped {
    equations: Option<NormalEquations>,
    /// That of the last short step.
    damping: f64,
}

struct NormalEquations {
    /// The entries of the Jacobian that the pattern is for.
    entries: usize,
    /// The lower triangle by columns, each of which starts with its diagonal entry.
    matrix: CsMat<f64>,
    /// The diagonal with no damping.
    diagonal: Vec<f64>,
    right: Col<f64>,
    analysis: SymbolicLlt<usize>,
}

impl NormalEquations {
    fn new(model: &LinearModel<'_>) -> Result<Self, Error> {
        let (by_rows, unknowns) = (model.jacobian.to_csr(), model.jacobian.cols());
        let (mut offsets, mut indices, mut met_in) = (vec![0], Vec::new(), vec![usize::MAX; unknowns]);
        for (column, own) in model.jacobian.outer_iterator().enumerate() {
            let mut below = vec![column];
            for &row in own.indices() {
                let others = &by_rows.indices()[by_rows.indptr().outer_inds_sz(row)];
                let is_new = |&&other: &&usize| std::mem::replace(&mut met_in[other], column) != column;
                below
                    .extend(others[others.partition_point(|&other| other <= column)..].iter().filter(is_new));
            }
            below.sort_unstable();
            limits::ENTRIES.check(indices.len() + below.len())?;
            memory::reserve(&mut indices, below.len())?;
            indices.extend(below);
            offsets.push(indices.len());
        }
        let values = memory::filled(0.0, indices.len())?;
        let matrix = CsMat::new_csc((unknowns, unknowns), offsets, indices, values);
        let analysis = SymbolicLlt::try_new(matrix.view().as_faer_csc()?.symbolic(), Side::Lower)
            .map_err(factorization_failed)?;
        Ok(Self { entries: by_rows.nnz(), matrix, diagonal: Vec::new(), right: Col::zeros(0), analysis })
    }

    fn assemble(&mut self, model: &LinearModel<'_>) {
        let mut weighted = model.jacobian.to_owned();
        for (mut column, scale) in weighted.outer_iterator_mut().zip(&model.scales) {
            column.map_inplace(|entry| entry / scale);
        }
        let (by_rows, mut sums) = (weighted.to_csr(), vec![0.0; weighted.cols()]);
        self.diagonal.clear();
        for (column, (own, mut stored)) in
            weighted.outer_iterator().zip(self.matrix.outer_iterator_mut()).enumerate()
        {
            for (row, factor) in own.iter() {
                let range = by_rows.indptr().outer_inds_sz(row);
                let others = by_rows.indices()[range.clone()].iter().zip(&by_rows.data()[range]);
                others
                    .rev()
                    .take_while(|&(&other, _)| other >= column)
                    .for_each(|(&other, entry)| sums[other] += factor * entry);
            }
            self.diagonal.push(sums[column]);
            stored.iter_mut().for_each(|(other, entry)| *entry = std::mem::take(&mut sums[other]));
        }
        self.right = model.gradient.iter().zip(&model.scales).map(|(slope, scale)| -slope / scale).collect();
    }

    /// The factors with this damping. Where rounding makes the matrix indefinite, the floor is raised.
    fn factor(&mut self, damping: f64) -> Result<Llt<usize, f64>, Setback> {
        for floor in (0..16).map(|power| FLOOR * 10_f64.powi(power)) {
            for (mut column, &own) in self.matrix.outer_iterator_mut().zip(&self.diagonal) {
                let (_, first) = column.iter_mut().next().expect("the diagonal is stored");
                *first = if own > 0.0 { own + floor * own + damping } else { 1.0 };
            }
            match Llt::try_new_with_symbolic(
                self.analysis.clone(),
                self.matrix.view().as_faer_csc()?,
                Side::Lower,
            ) {
                Ok(factors) => return Ok(factors),
                Err(LltError::Numeric(_)) => {}
                Err(LltError::Generic(error)) => return Err(factorization_failed(error).into()),
            }
        }
        Err(Setback::Singular)
    }
}

fn unweighted(step: &Col<f64>, model: &LinearModel<'_>) -> Vec<f64> {
    step.iter().zip(&model.scales).map(|(step, scale)| step / scale).collect()
}

impl Method for Damped {
    fn accepts_minima(&self) -> bool {
        true
    }

    fn default_iterations(&self) -> usize {
        1000
    }

    fn full_step(&mut self, model: &LinearModel<'_>) -> Result<Option<Vec<f64>>, Setback> {
        let equations = match self.equations.take() {
            Some(equations) if equations.entries == model.jacobian.nnz() => equations,
            _ => NormalEquations::new(model)?,
        };
        let equations = self.equations.insert(equations);
        equations.assemble(model);
        Ok(Some(unweighted(&equations.factor(0.0)?.solve(&equations.right), model)))
    }

    fn short_step(
        &mut self,
        model: &LinearModel<'_>,
        _: Option<&[f64]>,
        radius: f64,
    ) -> Result<Vec<f64>, Setback> {
        let equations = self.equations.as_mut().expect("the full step comes first");
        let (mut low, mut high) = (0.0, equations.right.norm_l2() / radius);
        let mut step = Col::zeros(0);
        for _ in 0..ROUNDS {
            if !(low < self.damping && self.damping < high) {
                self.damping = f64::max(1e-3 * high, (low * high).sqrt());
            }
            let factors = equations.factor(self.damping)?;
            step = factors.solve(&equations.right);
            let excess = step.norm_l2() / radius - 1.0;
            if excess.abs() <= 0.1 {
                break;
            }
            *(if excess > 0.0 { &mut low } else { &mut high }) = self.damping;
            // Newton's method on the reciprocal of the length, which is nearly linear in the damping.
            self.damping += excess * step.squared_norm_l2() / (step.transpose() * factors.solve(&step));
        }
        let shortened = &step * (1.1 * radius / step.norm_l2()).min(1.0);
        Ok(unweighted(&shortened, model))
    }
}
