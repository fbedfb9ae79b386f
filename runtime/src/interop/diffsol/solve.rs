//! Whole solves by the BDF method: the solution, its derivatives by the parameters, and a fit of those to data.

use diffsol::{
    AdjointOdeSolverMethod, DenseMatrix, DiffsolError, FaerMat, FaerSparseLU, MatrixCommon, OdeBuilder,
    OdeSolverMethod, OdeSolverProblem, OdeSolverState, OdeSolverStopReason, Op, SensitivitiesOdeSolverMethod,
    Vector,
};
use sprs::{CsMat, CsMatView};

use super::binding::Bind;
use super::callback::{AnyOde, SparseMatrix};
use super::equation::{Extras, Role};
use super::{Ode, WithParameters, unfit};
use crate::base::Error;
use crate::interop::faer::solver::{Controls, Residuals};
use crate::interop::{Solution, Solver, Unsolved};
use crate::plan::{ParameterSet, RealSignature, Statistics};

type SparseLu = FaerSparseLU<f64>;

/// An absolute tolerance that every error meets.
const UNTESTED: f64 = 1e100;
/// diffsol's own limit is 5,000, which long solves pass.
const MOST_STEPS: usize = 1_000_000;

/// The states of a solve at some times, or the [outputs](Ode::output) there.
#[derive(Clone, Debug)]
pub struct Trajectory {
    times: Vec<f64>,
    /// Time after time.
    values: Vec<f64>,
    /// The derivatives of those, for each parameter.
    sensitivities: Vec<Vec<f64>>,
    event: Option<usize>,
}

impl Trajectory {
    fn new(
        times: &[f64],
        values: &FaerMat<f64>,
        sensitivities: &[FaerMat<f64>],
        stop: OdeSolverStopReason<f64>,
    ) -> Self {
        let (mut times, mut event) = (times.to_vec(), None);
        if let OdeSolverStopReason::RootFound(time, index) = stop {
            times.truncate(values.ncols());
            event = Some(index);
            times.last_mut().into_iter().for_each(|last| *last = last.min(time));
        }
        let flat = |matrix: &FaerMat<f64>| {
            (0..times.len())
                .flat_map(|time| (0..matrix.nrows()).map(move |row| matrix.get_index(row, time)))
                .collect()
        };
        let (values, sensitivities) = (flat(values), sensitivities.iter().map(flat).collect());
        Self { times, values, sensitivities, event }
    }

    /// The times that were asked for. If an event has ended the solve, those before it and then its own.
    pub fn times(&self) -> &[f64] {
        &self.times
    }

    /// The numbers at all times, one time after the other.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// Those at the time with this index.
    ///
    /// # Panics
    /// If there is no such time.
    pub fn at(&self, time: usize) -> &[f64] {
        self.share(&self.values, time)
    }

    /// Their derivatives by one of [the parameters' numbers](ParameterSet), with the time held fixed.
    ///
    /// # Panics
    /// If there is no such time or parameter, or the solve was not one of [`Ode::sensitivities`].
    pub fn sensitivity(&self, time: usize, parameter: usize) -> &[f64] {
        self.share(&self.sensitivities[parameter], time)
    }

    /// Which output of the [`events`](Ode::events) has ended the solve, if any has.
    pub fn event(&self) -> Option<usize> {
        self.event
    }

    fn share<'a>(&self, numbers: &'a [f64], time: usize) -> &'a [f64] {
        let width = numbers.len() / self.times.len();
        &numbers[time * width..][..width]
    }

    /// Fails unless it reaches the last of the `times`.
    fn whole(self, times: &[f64]) -> Result<Self, Error> {
        match self.times.last() {
            Some(end) if self.times != times => Err(Error::Integration {
                message: format!("an event at t = {end} comes before the last time"),
            }),
            _ => Ok(self),
        }
    }
}

// The solves are `inline` so that only a crate that calls one builds it.
impl AnyOde<'_> {
    fn builder(self) -> OdeBuilder<SparseMatrix> {
        let ((relative, absolute), parameters) = (self.shared.tolerances, &self.shared.parameters);
        let builder =
            OdeBuilder::new().t0(self.shared.t0).p(parameters.clone()).rtol(relative).atol([absolute]);
        if parameters.is_empty() {
            return builder;
        }
        let sizes = || parameters.iter().map(|number| if number.is_normal() { number.abs() } else { 1.0 });
        let builder = builder.sens_rtol(relative).sens_atol([absolute]).param_scales(sizes());
        // At each time of the data the adjoint jumps, and its algebraic part follows only within the next step. No step
        // is short enough for that, so that part is left out of the error test.
        let is_algebraic = |state| {
            self.shared.mass.as_ref().is_some_and(|mass| mass.algebraic.binary_search(&state).is_ok())
        };
        let adjoint =
            (0..self.shared.y0.len()).map(|state| if is_algebraic(state) { UNTESTED } else { absolute });
        builder.adjoint_atol(adjoint).param_rtol(relative).param_atol(sizes().map(|size| absolute / size))
    }

    /// Checks what diffsol would panic on or pass over, runs `solve`, and prefers a callback's error to diffsol's.
    fn run<T>(
        self,
        times: &[f64],
        solve: impl FnOnce(&OdeSolverProblem<Self>) -> Result<T, DiffsolError>,
    ) -> Result<T, Error> {
        self.check(times)?;
        let _span = tracing::debug_span!("integrate", states = self.shared.y0.len()).entered();
        self.shared.error.take();
        let outcome = self.builder().build_from_eqn(self).and_then(|mut problem| {
            problem.ode_options.max_number_timesteps = MOST_STEPS;
            solve(&problem)
        });
        match (outcome, self.shared.error.take()) {
            (Ok(result), None | Some(Error::Function { .. })) => Ok(result),
            (_, Some(error)) => Err(error),
            (Err(error), None) => Err(Error::Integration { message: error.to_string() }),
        }
    }

    fn check(self, times: &[f64]) -> Result<(), Error> {
        let (t0, (relative, absolute)) = (self.shared.t0, self.shared.tolerances);
        let is_increasing = times.windows(2).all(|pair| pair[0] < pair[1]);
        let problem = match times {
            _ if self.shared.y0.is_empty() => "there is no state; give at least one".into(),
            _ if !(relative >= 0.0 && absolute > 0.0) => {
                format!("the tolerances are {relative} and {absolute}; give positive ones")
            }
            _ if self.extra(Role::Jump).is_some() && self.extra(Role::Events).is_none() => {
                "there is a `jump` but nothing to set it off; add `events`".into()
            }
            [first, .., last] | [first @ last]
                if is_increasing && t0 <= *first && t0 < *last && last.is_finite() =>
            {
                return Ok(());
            }
            _ => format!(
                "the times do not lead on from the start at {t0}; give finite ones in increasing order"
            ),
        };
        Err(unfit(problem))
    }

    /// Fails if a parameter reaches no function, as where a closure has captured its own copy.
    fn check_parameters(self) -> Result<(), Error> {
        let extras = [Role::Output, Role::Events, Role::Jump, Role::Start].map(|role| self.extras.find(role));
        let mut is_used = vec![false; self.shared.parameters.len()];
        let sources = extras.into_iter().flatten().chain([self.rhs]).flat_map(|equation| equation.sources());
        sources.flatten().for_each(|&parameter| is_used[parameter] = true);
        match is_used.iter().position(|is_used| !is_used) {
            None if is_used.is_empty() => {
                Err(unfit("the parameters hold no `f64`; give at least one".into()))
            }
            None => Ok(()),
            Some(unused) => Err(unfit(format!(
                "no function gets parameter {unused}; hand it on from the closure's own argument, or leave it out"
            ))),
        }
    }

    #[inline]
    fn solve(self, times: &[f64]) -> Result<Trajectory, Error> {
        let (values, stop) = self.run(times, |problem| problem.bdf::<SparseLu>()?.solve_dense(times))?;
        Ok(Trajectory::new(times, &values, &[], stop))
    }

    #[inline]
    fn sensitivities(self, times: &[f64]) -> Result<Trajectory, Error> {
        self.check_parameters()?;
        let (values, sensitivities, stop) =
            self.run(times, |problem| problem.bdf_sens::<SparseLu>()?.solve_dense_sensitivities(times))?;
        Ok(Trajectory::new(times, &values, &sensitivities, stop))
    }

    #[inline]
    fn gradient(
        self,
        times: &[f64],
        weights: &mut dyn FnMut(&Trajectory) -> Vec<f64>,
    ) -> Result<Vec<f64>, Error> {
        self.check_parameters()?;
        if self.extra(Role::Jump).is_some() {
            return Err(unfit(
                "diffsol cannot replay a `jump` for an adjoint solve; use `sensitivities`".into(),
            ));
        } else if self.shared.mass.as_ref().is_some_and(|mass| mass.has_hidden_constraints) {
            return Err(unfit("an adjoint solve needs each constraint as a row of zeros in the mass matrix; change variables, or use `sensitivities`".into()));
        }
        self.run(times, |problem| {
            let mut forward = problem.bdf::<SparseLu>()?;
            let (checkpoints, values, stop) = forward.solve_dense_with_checkpointing(times, None)?;
            let weights = Trajectory::new(times, &values, &[], stop).whole(times).and_then(|whole| {
                let weights = weights(&whole);
                Error::check_vector("the weights", whole.values.len(), weights.len()).map(|()| weights)
            });
            let Ok(mut weights) = weights else { return Ok(weights) };
            // The tolerances are for weights of about 1.
            let size = weights.iter().fold(f64::MIN_POSITIVE, |size, weight| weight.abs().max(size));
            weights.iter_mut().for_each(|weight| *weight /= size);
            let weights = FaerMat::from_vec(self.outputs(), times.len(), weights, *self.context());
            let backward = problem.bdf_solver_adjoint::<SparseLu, _>(checkpoints, Some(forward), Some(1))?;
            let (state, _) = backward.solve_adjoint_backwards_pass(times, &[&weights])?;
            Ok(Ok(state.as_ref().sg.clone_as_vec().iter().map(|partial| partial * size).collect()))
        })?
    }
}

impl<S: RealSignature<f64>, B: Bind<S>, X: Extras> Ode<S, B, X> {
    /// Integrates up to the last of the `times`, or to an event before it.
    ///
    /// # Errors
    /// If the times do not increase from the start on, a function or its plan fails, or the solver cannot go on.
    pub fn solve(&self, times: &[f64]) -> Result<Trajectory, Error> {
        self.erased().solve(times)
    }

    /// diffsol's builder, with the initial time, the parameters and the tolerances of these equations.
    ///
    /// ```
    /// use diffsol::{DenseMatrix, FaerSparseLU, OdeSolverMethod};
    /// use sparse_jacobian::{interop::Ode, prelude::*};
    ///
    /// #[sparse_jacobian]
    /// fn decay(y: &[f64]) -> [f64; 1] {
    ///     [-y[0]]
    /// }
    ///
    /// let ode = Ode::new(|_time| decay::bind(), 1.0, &[1.0])?;
    /// let problem = ode.builder().build_from_eqn(ode)?;
    /// let (states, _) = problem.tr_bdf2::<FaerSparseLU<f64>>()?.solve_dense(&[2.0])?;
    /// assert!((states.get_index(0, 0) - (-1.0_f64).exp()).abs() < 1e-4);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn builder(&self) -> OdeBuilder<SparseMatrix> {
        self.erased().builder()
    }
}

impl<'p, S: RealSignature<f64>, P: ParameterSet, C, X: Extras> Ode<S, WithParameters<'p, P, C>, X>
where
    WithParameters<'p, P, C>: Bind<S>,
{
    /// The same as [`solve`](Self::solve), with the derivatives by each parameter. The cost grows with their number.
    ///
    /// # Errors
    /// As for `solve`, or if no function gets some parameter.
    pub fn sensitivities(&self, times: &[f64]) -> Result<Trajectory, Error> {
        self.erased().sensitivities(times)
    }

    /// The gradient by the parameters of a loss on the solution at `times`, from one adjoint solve for all of them.
    ///
    /// `weights` gets the solution, and returns the derivative of the loss by each of its [`values`](Trajectory::values).
    ///
    /// # Errors
    /// As for [`sensitivities`](Self::sensitivities), if an event ends the solve early, or if there is a
    /// [`jump`](Self::jump).
    pub fn gradient(
        &self,
        times: &[f64],
        mut weights: impl FnMut(&Trajectory) -> Vec<f64>,
    ) -> Result<Vec<f64>, Error> {
        self.erased().gradient(times, &mut weights)
    }

    /// Moves the [`parameters`](Self::parameters) to where the [`values`](Trajectory::values) at `times` have the least
    /// squared distance from `data`.
    ///
    /// Each iteration is one solve with sensitivities. Where that fails, the step is shortened.
    ///
    /// # Errors
    /// As for [`Solver::fit`]. The parameters are then the best that were met.
    pub fn fit(&mut self, times: &[f64], data: &[f64]) -> Result<Solution, Unsolved> {
        self.fit_with(times, data, Solver::default())
    }

    /// The same with the solver's limits and observer. Its tolerance is by default the relative one of the steps.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit).
    pub fn fit_with(
        &mut self,
        times: &[f64],
        data: &[f64],
        solver: Solver<'_>,
    ) -> Result<Solution, Unsolved> {
        let (mut controls, start): (Controls<'_>, _) = (solver.controls, self.shared.parameters.clone());
        controls.tolerance.get_or_insert(self.shared.tolerances.0);
        let solve = &mut |parameters: &[f64]| {
            self.shared.parameters.copy_from_slice(parameters);
            self.sensitivities(times)?.whole(times)
        };
        let outcome =
            controls.fit(&mut Misfit { solve, data, jacobian: CsMat::zero((0, 0)), solves: 0 }, &start);
        self.shared
            .parameters
            .clone_from(outcome.as_ref().map_or_else(|unsolved| &unsolved.x, |solution| &solution.x));
        outcome
    }
}

/// The distance of a solution from data, as a function of the parameters.
struct Misfit<'a> {
    solve: &'a mut dyn FnMut(&[f64]) -> Result<Trajectory, Error>,
    data: &'a [f64],
    jacobian: CsMat<f64>,
    solves: usize,
}

impl Residuals for Misfit<'_> {
    fn at(&mut self, parameters: &[f64]) -> Result<Vec<f64>, Error> {
        self.solves += 1;
        let Trajectory { values, sensitivities, .. } = (self.solve)(parameters)?;
        Error::check_vector("the data", values.len(), self.data.len())?;
        let (rows, columns) = (values.len(), sensitivities.len());
        let (offsets, indices) =
            ((0..=columns).map(|column| column * rows), (0..columns).flat_map(|_| 0..rows));
        self.jacobian =
            CsMat::new_csc((rows, columns), offsets.collect(), indices.collect(), sensitivities.concat());
        Ok(values.iter().zip(self.data).map(|(value, measured)| value - measured).collect())
    }

    fn jacobian(&mut self, _: &[f64]) -> Result<CsMatView<'_, f64>, Error> {
        Ok(self.jacobian.view())
    }

    fn statistics(&self) -> Statistics {
        Statistics { jacobians: self.solves, ..Statistics::default() }
    }
}
