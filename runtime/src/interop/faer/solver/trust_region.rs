//! Minimizes the length of a residual by steps within a trust region (Nocedal and Wright, Numerical Optimization, 4.1).
//!
//! Lengths of steps weigh each unknown by the greatest length that its column of the Jacobian has had, so the iterates do
//! not depend on the units of the unknowns. Far from a solution those weights can differ so much that no step gains
//! anything. So where the search crawls or stalls, it changes between them and equal weights.

use sprs::CsMatView;

use super::linear_model::{LinearModel, ROUNDING, norm};
use super::{Controls, Convergence, Progress, Setback, Solution, Unsolved};
use crate::base::Error;
use crate::plan::Statistics;

const DEFAULT_TOLERANCE: f64 = 1e-10;
/// The least share of its promised gain for which a step is taken.
const ACCEPTABLE: f64 = 1e-4;
/// How many iterations may pass in which the residual shrinks by less than a tenth, before the weights change.
const PATIENCE: usize = 40;

/// The function whose length is minimized.
pub(in crate::interop) trait Residuals {
    fn at(&mut self, x: &[f64]) -> Result<Vec<f64>, Error>;

    /// By columns, at the point of the last call of `at`. Its pattern can only grow.
    fn jacobian(&mut self, x: &[f64]) -> Result<CsMatView<'_, f64>, Error>;

    fn statistics(&self) -> Statistics;
}

/// A way to choose steps.
pub(super) trait Method {
    /// Whether a minimum of the residual's length is a solution, also where that is not zero.
    fn accepts_minima(&self) -> bool;

    fn default_iterations(&self) -> usize;

    /// Factors the model at a new point, and returns the step to its minimum if that is known.
    fn full_step(&mut self, model: &LinearModel<'_>) -> Result<Option<Vec<f64>>, Setback>;

    /// A step of about the length `radius` at most, where the full one is longer or unknown.
    fn short_step(
        &mut self,
        model: &LinearModel<'_>,
        full: Option<&[f64]>,
        radius: f64,
    ) -> Result<Vec<f64>, Setback>;
}

fn largest(vector: &[f64]) -> f64 {
    vector.iter().fold(0.0, |largest, number| number.abs().max(largest))
}

pub(super) fn minimize(
    function: &mut dyn Residuals,
    method: &mut dyn Method,
    start: &[f64],
    controls: &Controls<'_>,
) -> Result<Solution, Unsolved> {
    let _span = tracing::info_span!("solve", unknowns = start.len()).entered();
    let residuals = function.at(start).map_err(|error| Unsolved::at_start(error, start))?;
    let mut search = TrustRegion {
        tolerance: controls.tolerance.unwrap_or(DEFAULT_TOLERANCE),
        max_iterations: controls.iterations.unwrap_or(method.default_iterations()),
        x: start.to_vec(),
        residuals,
        radius: f64::INFINITY,
        is_weighted: true,
        iterations: 0,
    };
    let outcome = search.run(function, method, controls);
    let TrustRegion { x, residuals, iterations, .. } = search;
    let norm = norm(&residuals);
    match outcome {
        Ok(convergence) => {
            Ok(Solution { x, residuals, norm, iterations, statistics: function.statistics(), convergence })
        }
        Err(cause) => Err(Unsolved { cause, x, norm, iterations }),
    }
}

struct TrustRegion {
    tolerance: f64,
    max_iterations: usize,
    /// The best point.
    x: Vec<f64>,
    residuals: Vec<f64>,
    radius: f64,
    is_weighted: bool,
    iterations: usize,
}

impl TrustRegion {
    fn run(
        &mut self,
        function: &mut dyn Residuals,
        method: &mut dyn Method,
        controls: &Controls<'_>,
    ) -> Result<Convergence, Setback> {
        let (unknowns, outputs) = (self.x.len(), self.residuals.len());
        if !method.accepts_minima() && outputs != unknowns {
            return Err(Error::NotSquare { outputs, unknowns }.into());
        }
        finite(self.residuals.clone())?;
        let goal = self.tolerance * largest(&self.residuals).min(1.0);
        let mut longest = vec![0.0_f64; unknowns];
        // The iteration at which the weights were last confirmed or changed, and the residual's length then.
        let mut review = (0, norm(&self.residuals));
        loop {
            self.report(controls)?;
            if largest(&self.residuals) <= goal {
                return Ok(Convergence::Residual);
            }
            // The function is needed again while the model is in use.
            let (jacobian, residuals) = (function.jacobian(&self.x)?.to_owned(), self.residuals.clone());
            if let Some((_, (row, column))) = jacobian.iter().find(|(entry, _)| !entry.is_finite()) {
                return Err(Setback::NotFinite { row, column: Some(column) });
            }
            let mut model = LinearModel::new(&residuals, jacobian.view(), &mut longest, self.is_weighted);
            if model.is_zero(&self.x, goal) {
                return Ok(Convergence::Residual);
            } else if unknowns > 0 && model.has_vanished(0.0) {
                return Err(Setback::Flat);
            }
            if self.iterations >= review.0 + PATIENCE {
                if norm(&residuals) > 0.9 * review.1 {
                    self.change_weights(&mut model);
                }
                review = (self.iterations, norm(&residuals));
            }
            let mut outcome = self.advance(function, method, &model);
            if outcome == Err(Setback::Stalled) {
                self.change_weights(&mut model);
                outcome = self.advance(function, method, &model);
            }
            let loose = self.tolerance.sqrt();
            match outcome {
                Ok(None) => {}
                Ok(Some(convergence)) => return Ok(convergence),
                Err(Setback::Stalled) if model.has_vanished(loose) => return Err(Setback::Flat),
                // A column can vanish at a minimum, and its own cosine then tells nothing.
                Err(Setback::Stalled) if method.accepts_minima() && model.cosine(model.longest) <= loose => {
                    return Ok(Convergence::Gradient);
                }
                Err(setback) => return Err(setback),
            }
        }
    }

    /// Changes between weighted and equal scales, and starts over with a region as large as the point.
    fn change_weights(&mut self, model: &mut LinearModel<'_>) {
        self.is_weighted = !self.is_weighted;
        model.weigh(self.is_weighted);
        self.radius = Some(model.length(&self.x)).filter(|&size| size > 0.0).unwrap_or(f64::INFINITY);
    }

    fn report(&self, controls: &Controls<'_>) -> Result<(), Setback> {
        let progress = Progress { iterations: self.iterations, x: &self.x, norm: norm(&self.residuals) };
        tracing::info!(iterations = progress.iterations, residual = %format_args!("{:.3e}", progress.norm));
        match &controls.observer {
            Some(observer) if observer(&progress).is_break() => Err(Setback::Interrupted),
            _ => Ok(()),
        }
    }

    /// Tries ever shorter steps, until one leads to a better point or the solve ends.
    fn advance(
        &mut self,
        function: &mut dyn Residuals,
        method: &mut dyn Method,
        model: &LinearModel<'_>,
    ) -> Result<Option<Convergence>, Setback> {
        let (full, size, accepts_minima) =
            (method.full_step(model)?, model.length(&self.x), method.accepts_minima());
        let full_length = full.as_deref().map_or(f64::INFINITY, |step| model.length(step));
        let cosine = model.cosine(&model.lengths);
        let distance = full.as_deref().map_or(f64::INFINITY, |step| model.relative(step, &self.x));
        let minimum = |tolerance: f64| match accepts_minima {
            true if cosine <= tolerance => Some(Convergence::Gradient),
            true if distance <= tolerance => Some(Convergence::Step),
            _ => None,
        };
        if let Some(convergence) = minimum(self.tolerance) {
            return Ok(Some(convergence));
        }
        let mut obstacle = if full.is_some() { Setback::Stalled } else { Setback::Singular };
        loop {
            let step = match &full {
                Some(step) if full_length <= self.radius => step.clone(),
                _ => method.short_step(model, full.as_deref(), self.radius)?,
            };
            let (length, promised) = (model.length(&step), model.gain(&step));
            let is_negligible = accepts_minima && model.relative(&step, &self.x) <= self.tolerance;
            let trial: Vec<f64> = self.x.iter().zip(step).map(|(x, step)| x + step).collect();
            if promised.is_nan() || promised <= ROUNDING || trial == self.x {
                break;
            } else if self.iterations == self.max_iterations {
                return Err(if full.is_some() { Setback::IterationLimit } else { Setback::Singular });
            }
            self.iterations += 1;
            let outcome = function.at(&trial).map_err(Setback::from).and_then(finite);
            let ratio = match outcome {
                Ok(residuals) => self.consider(trial, residuals, promised),
                Err(Setback::Error(error))
                    if !matches!(*error, Error::Function { .. } | Error::Integration { .. }) =>
                {
                    return Err(Setback::Error(error));
                }
                Err(outside_the_domain) => {
                    obstacle = outside_the_domain;
                    f64::NEG_INFINITY
                }
            };
            self.resize(length, ratio, size);
            if ratio >= ACCEPTABLE {
                return Ok(None);
            } else if is_negligible {
                break;
            } else if ratio.is_finite() && full.is_some() {
                obstacle = Setback::Stalled;
            }
        }
        let zero = model.is_zero(&self.x, self.tolerance).then_some(Convergence::Residual);
        minimum(self.tolerance.sqrt()).or(zero).map(Some).ok_or(obstacle)
    }

    /// Moves to `trial` if that is better enough, and returns the ratio of its gain to the `promised` one.
    fn consider(&mut self, trial: Vec<f64>, residuals: Vec<f64>, promised: f64) -> f64 {
        let ratio = ((1.0 - (norm(&residuals) / norm(&self.residuals)).powi(2)) / promised).max(f64::MIN);
        if ratio >= ACCEPTABLE {
            (self.x, self.residuals) = (trial, residuals);
        }
        ratio
    }

    /// Sets the radius after a step of this `length` from a point of this `size`.
    fn resize(&mut self, length: f64, ratio: f64, size: f64) {
        self.radius = match ratio {
            0.75.. => 2.0 * length,
            0.25.. => self.radius.min(2.0 * length),
            -100.0.. => 0.5 * length,
            // Near a singular matrix, the full step is too long by any number of orders of magnitude.
            _ if size > 0.0 => (0.1 * length).min(100.0 * size),
            _ => 0.1 * length,
        };
    }
}

fn finite(residuals: Vec<f64>) -> Result<Vec<f64>, Setback> {
    let row = residuals.iter().position(|r| !r.is_finite());
    row.map_or(Ok(residuals), |row| Err(Setback::NotFinite { row, column: None }))
}
