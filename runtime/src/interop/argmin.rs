//! A function as a problem for argmin's optimizers.

use std::cell::RefCell;

use argmin::core::{CostFunction, Gradient};

use crate::base::Error;
use crate::plan::{Evaluator, Function, RealSignature};

/// A function that returns one number, as argmin's `CostFunction` and `Gradient` over `Vec<f64>`.
///
/// ```
/// use argmin::core::Executor;
/// use argmin::solver::{linesearch::MoreThuenteLineSearch, quasinewton::LBFGS};
/// use sparse_jacobian::{Evaluator, Options, Prepared, interop::Argmin, prelude::*};
///
/// #[sparse_jacobian]
/// fn valley(x: &[f64]) -> f64 {
///     100.0 * (x[1] - x[0] * x[0]).powi(2) + (1.0 - x[0]).powi(2)
/// }
///
/// let start = vec![-1.2, 1.0];
/// let problem = Argmin::new(Evaluator::new(valley::bind(), &Prepared, &start, Options::default())?)?;
/// let solver = LBFGS::new(MoreThuenteLineSearch::new(), 7);
/// let result = Executor::new(problem, solver).configure(|state| state.param(start).max_iters(100)).run()?;
/// assert!(result.state.best_cost < 1e-12);
/// # Ok::<(), argmin::core::Error>(())
/// ```
#[derive(Debug)]
pub struct Argmin<S: RealSignature<f64>, F>(RefCell<Evaluator<S, F>>);

impl<S: RealSignature<f64>, F: Function<S>> Argmin<S, F> {
    /// The problem of minimizing the evaluator's function.
    ///
    /// # Errors
    /// If its value is not one number.
    pub fn new(evaluator: Evaluator<S, F>) -> Result<Self, Error> {
        Error::check_scalar(evaluator.structure().rows()).map(|()| Self(evaluator.into()))
    }

    /// The evaluator, for its statistics.
    pub fn into_inner(self) -> Evaluator<S, F> {
        self.0.into_inner()
    }
}

impl<S: RealSignature<f64>, F: Function<S>> CostFunction for Argmin<S, F> {
    type Param = Vec<f64>;
    type Output = f64;

    fn cost(&self, x: &Vec<f64>) -> Result<f64, argmin::core::Error> {
        Ok(self.0.borrow_mut().value(x)?[0])
    }
}

impl<S: RealSignature<f64>, F: Function<S>> Gradient for Argmin<S, F> {
    type Param = Vec<f64>;
    type Gradient = Vec<f64>;

    fn gradient(&self, x: &Vec<f64>) -> Result<Vec<f64>, argmin::core::Error> {
        Ok(self.0.borrow_mut().vjp(x, &[1.0])?.to_vec())
    }
}
