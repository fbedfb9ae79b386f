//! Nonlinear systems and least squares, on faer's sparse factorizations.
//!
//! Both minimize the length of the residual with one trust-region iteration (`trust_region`). They differ in the step:
//! Powell's dogleg with LU (`dogleg`), and Levenberg-Marquardt with Cholesky (`damped`).

mod damped;
mod dogleg;
mod linear_model;
mod outcome;
mod trust_region;

use std::fmt;
use std::ops::ControlFlow;

use sprs::CsMatView;

#[cfg(feature = "diffsol")]
pub(in crate::interop) use dogleg::is_singular;
pub use outcome::{Convergence, Progress, Setback, Solution, Unsolved};
pub(in crate::interop) use trust_region::Residuals;
use trust_region::{Method, minimize};

use crate::base::Error;
use crate::plan::{EitherPlan, Function, Options, Prepared, RealSignature, Route, Statistics, Wanted};

/// Solves a nonlinear system or a least-squares problem, with a function's exact sparse Jacobian.
///
/// ```
/// use sparse_jacobian::{interop::Solver, prelude::*};
///
/// #[sparse_jacobian]
/// fn crossing(x: &[f64]) -> [f64; 2] {
///     [x[0] * x[0] + x[1] * x[1] - 25.0, x[1] - 4.0]
/// }
///
/// let solution = Solver::default().solve(&crossing::bind(), &[1.0, 1.0])?;
/// assert!((solution.x[0] - 3.0).abs() < 1e-10);
/// # Ok::<(), sparse_jacobian::interop::Unsolved>(())
/// ```
///
/// A trial point where the function returns an `Err`, `None` or NaN only shortens the step. Each iteration is a
/// `tracing` event.
#[must_use]
pub struct Solver<'a, R = Prepared> {
    route: R,
    options: Options,
    pub(in crate::interop) controls: Controls<'a>,
}

type Observer<'a> = Box<dyn Fn(&Progress<'_>) -> ControlFlow<()> + 'a>;

/// When to stop.
#[derive(Default)]
pub(in crate::interop) struct Controls<'a> {
    pub(in crate::interop) tolerance: Option<f64>,
    iterations: Option<usize>,
    observer: Option<Observer<'a>>,
}

impl Controls<'_> {
    /// Minimizes the sum of the squares of `residuals`.
    #[cfg(feature = "diffsol")]
    pub(in crate::interop) fn fit(
        &self,
        residuals: &mut dyn Residuals,
        start: &[f64],
    ) -> Result<Solution, Unsolved> {
        minimize(residuals, &mut damped::Damped::default(), start, self)
    }
}

impl Default for Solver<'_> {
    fn default() -> Self {
        Self { route: Prepared, options: Options::default(), controls: Controls::default() }
    }
}

impl<'a, R: Route> Solver<'a, R> {
    /// Evaluates with plans compiled for `device`.
    pub fn compiled<D: Route>(self, device: &D) -> Solver<'a, D> {
        Solver { route: device.clone(), options: self.options, controls: self.controls }
    }

    /// The options of the plan. The solver sets `csc` and `grow` itself.
    pub fn options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// The tolerance of each kind of [`Convergence`]. It is 10⁻¹⁰ by default.
    pub fn tolerance(mut self, tolerance: f64) -> Self {
        self.controls.tolerance = Some(tolerance);
        self
    }

    /// The most steps to try, each with one value. It is 200 for a system and 1,000 for a fit by default.
    pub fn max_iterations(mut self, iterations: usize) -> Self {
        self.controls.iterations = Some(iterations);
        self
    }

    /// Shows `observer` the start and each better point. It can end the solve with `Break`.
    pub fn on_progress(mut self, observer: impl Fn(&Progress<'_>) -> ControlFlow<()> + 'a) -> Self {
        self.controls.observer = Some(Box::new(observer));
        self
    }

    /// Finds a point near `start` where all outputs of `f` are zero. There must be one for each unknown.
    ///
    /// It takes Newton's steps while they shorten the residual, and else turns toward steepest descent.
    ///
    /// # Errors
    /// If it finds none. The error says why, and keeps the best point.
    pub fn solve<S: RealSignature<f64>>(
        &self,
        f: &impl Function<S>,
        start: &[f64],
    ) -> Result<Solution, Unsolved> {
        self.run(f, &mut dogleg::Dogleg::default(), start)
    }

    /// Finds a point near `start` where the sum of the squares of the outputs of `f` has a minimum.
    ///
    /// # Errors
    /// If it finds none. The error says why, and keeps the best point.
    pub fn fit<S: RealSignature<f64>>(
        &self,
        f: &impl Function<S>,
        start: &[f64],
    ) -> Result<Solution, Unsolved> {
        self.run(f, &mut damped::Damped::default(), start)
    }

    fn run<S: RealSignature<f64>>(
        &self,
        function: &impl Function<S>,
        method: &mut dyn Method,
        start: &[f64],
    ) -> Result<Solution, Unsolved> {
        let (options, wanted) =
            (self.options.clone().csc(true).grow(true), Wanted { value: true, by_parameters: false });
        let plan = self
            .route
            .plan(function, start, options, wanted)
            .map_err(|error| Unsolved::at_start(error, start))?;
        minimize(&mut Planned { function, plan, is_at_start: true }, method, start, &self.controls)
    }
}

impl<R: fmt::Debug> fmt::Debug for Solver<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Solver")
            .field("route", &self.route)
            .field("tolerance", &self.controls.tolerance)
            .field("max_iterations", &self.controls.iterations)
            .finish_non_exhaustive()
    }
}

/// A function with its plan.
struct Planned<'a, S: RealSignature<f64>, F> {
    function: &'a F,
    plan: EitherPlan<S>,
    /// Whether the next Jacobian is the first, which the set-up has computed.
    is_at_start: bool,
}

impl<S: RealSignature<f64>, F: Function<S>> Residuals for Planned<'_, S, F> {
    fn at(&mut self, x: &[f64]) -> Result<Vec<f64>, Error> {
        let mut residuals = vec![0.0; self.plan.shape().0];
        self.plan.value_into(self.function, x, &mut residuals).map(|()| residuals)
    }

    fn jacobian(&mut self, x: &[f64]) -> Result<CsMatView<'_, f64>, Error> {
        if !std::mem::take(&mut self.is_at_start) {
            self.plan.evaluate(self.function, x)?;
        }
        Ok(self.plan.jacobian())
    }

    fn statistics(&self) -> Statistics {
        self.plan.statistics()
    }
}
