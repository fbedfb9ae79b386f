//! Powell's dogleg for a square system: Newton's step, bent toward steepest descent where it is too long.

use faer::ColRef;
use faer::prelude::Solve;
use faer::sparse::linalg::LuError;
use faer::sparse::linalg::solvers::{Lu, SymbolicLu};
use sprs::CsMatView;

use super::Setback;
use super::linear_model::{LinearModel, norm};
use super::trust_region::Method;
use crate::base::Error;
use crate::interop::AsFaer;
use crate::interop::faer::factorization_failed;

/// How many points in a row may have a singular Jacobian.
const MOST_SINGULAR: usize = 10;

#[derive(Default)]
pub(super) struct Dogleg {
    /// With the number of entries that it is for.
    analysis: Option<(usize, SymbolicLu<usize>)>,
    singular_points: usize,
}

impl Dogleg {
    /// The solution of `matrix x = right`, unless the matrix is singular.
    fn solve(&mut self, matrix: CsMatView<'_, f64>, right: &[f64]) -> Result<Option<Vec<f64>>, Error> {
        let (entries, matrix) = (matrix.nnz(), matrix.as_faer_csc()?);
        let analysis = match self.analysis.take() {
            Some((analyzed, analysis)) if analyzed == entries => analysis,
            _ => SymbolicLu::try_new(matrix.symbolic()).map_err(factorization_failed)?,
        };
        self.analysis = Some((entries, analysis.clone()));
        let solution = match Lu::try_new_with_symbolic(analysis, matrix) {
            Ok(factors) => factors.solve(ColRef::from_slice(right)),
            Err(LuError::SymbolicSingular { .. }) => return Ok(None),
            Err(LuError::Generic(error)) => return Err(factorization_failed(error)),
        };
        Ok(solution.is_all_finite().then(|| solution.iter().copied().collect()))
    }
}

/// Whether the LU factorization of a square matrix in CSC meets a pivot of zero.
#[cfg(feature = "diffsol")]
pub(in crate::interop) fn is_singular(matrix: CsMatView<'_, f64>) -> Result<bool, Error> {
    Ok(Dogleg::default().solve(matrix, &vec![1.0; matrix.rows()])?.is_none())
}

impl Method for Dogleg {
    fn accepts_minima(&self) -> bool {
        false
    }

    fn default_iterations(&self) -> usize {
        200
    }

    fn full_step(&mut self, model: &LinearModel<'_>) -> Result<Option<Vec<f64>>, Setback> {
        let step = self.solve(model.jacobian, &Vec::from_iter(model.residuals.iter().map(|r| -r)))?;
        // Next to a singular matrix, the factors can be so wrong that the step does not solve the model.
        let misses = |step: &[f64]| {
            let left: Vec<f64> =
                model.image(step).iter().zip(model.residuals).map(|(change, r)| r + change).collect();
            norm(&left) / norm(model.residuals)
        };
        let step = step.filter(|step| misses(step) < 0.5);
        self.singular_points = if step.is_some() { 0 } else { self.singular_points + 1 };
        if self.singular_points > MOST_SINGULAR { Err(Setback::Singular) } else { Ok(step) }
    }

    fn short_step(
        &mut self,
        model: &LinearModel<'_>,
        newton: Option<&[f64]>,
        radius: f64,
    ) -> Result<Vec<f64>, Setback> {
        let weighted: Vec<f64> =
            model.gradient.iter().zip(&model.scales).map(|(slope, scale)| slope / scale).collect();
        let slope = norm(&weighted);
        let downhill: Vec<f64> =
            weighted.iter().zip(&model.scales).map(|(w, scale)| -w / slope / scale).collect();
        // The model's minimum in that direction is the Cauchy point.
        let reach = slope / norm(&model.image(&downhill)).powi(2);
        let cauchy: Vec<f64> = downhill.iter().map(|unit| unit * reach.min(radius)).collect();
        let Some(newton) = newton.filter(|_| reach < radius) else { return Ok(cauchy) };

        // The second leg ends where its line meets the sphere of the radius.
        let leg: Vec<f64> = newton.iter().zip(&cauchy).map(|(newton, cauchy)| newton - cauchy).collect();
        let (length, terms) = (model.length(&leg), leg.iter().zip(&cauchy).zip(&model.scales));
        let along: f64 = terms.map(|((leg, cauchy), scale)| (leg * scale / length) * (cauchy * scale)).sum();
        let room = (radius - reach) * (radius + reach);
        let share = room / (along + (along * along + room).sqrt()) / length;
        Ok(cauchy.iter().zip(leg).map(|(cauchy, leg)| cauchy + share * leg).collect())
    }
}
