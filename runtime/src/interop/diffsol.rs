//! A right-hand side as diffsol's equations. Only this file names diffsol, whose interface changes often.

use std::cell::RefCell;
use std::fmt;

use diffsol::op::OpStatistics;
use diffsol::{
    ConstantOp, FaerContext, FaerSparseMat, FaerVec, Matrix, NonLinearOp, NonLinearOpJacobian, OdeEquations,
    OdeEquationsRef, Op, UnitCallable, Vector,
};
use faer::sparse::SymbolicSparseColMat;

use super::{AsFaer, RealSignature};
use crate::base::Error;
use crate::plan::{Function, Options, Plan, ValuePlan};

type SparseMatrix = FaerSparseMat<f64>;
type State = FaerVec<f64>;

/// The equations `y' = f(t, y)` with their exact sparse Jacobian, for diffsol's `OdeBuilder::build_from_eqn`.
///
/// ```
/// use diffsol::{FaerSparseLU, FaerSparseMat, OdeBuilder, OdeSolverMethod, DenseMatrix};
/// use sparse_jacobian::{interop::Ode, prelude::*};
///
/// #[sparse_jacobian]
/// fn relax(y: &[f64], t: f64) -> [f64; 1] {
///     [-1e6 * (y[0] - t.cos())]
/// }
///
/// let ode = Ode::new(relax::bind, 0.0, &[0.0])?;
/// let problem = OdeBuilder::<FaerSparseMat<f64>>::new().build_from_eqn(ode)?;
/// let (states, _) = problem.bdf::<FaerSparseLU<f64>>()?.solve_dense(&[1.0])?;
/// assert!((states.get_index(0, 0) - 1.0_f64.cos()).abs() < 1e-4);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// diffsol's callbacks cannot fail. Where the function does, they give NaN, and the solver tries a shorter
/// step. After any other error they give NaN for good, so that the solver fails, and
/// [`take_error`](Self::take_error) tells why.
pub struct Ode<S: RealSignature<f64>, B> {
    bind: B,
    start: State,
    work: RefCell<OdeState<S>>,
}

struct OdeState<S: RealSignature<f64>> {
    plan: Plan<S>,
    values: ValuePlan<S>,
    error: Option<Error>,
    statistics: OpStatistics,
}

impl<S: RealSignature<f64>> OdeState<S> {
    /// Whether `step` could be tried, and succeeded.
    fn attempt(&mut self, step: impl FnOnce(&mut Self) -> Result<(), Error>) -> bool {
        let may_go_on = matches!(self.error, None | Some(Error::Function { .. }));
        may_go_on && step(self).map_err(|error| self.error = Some(error)).is_ok()
    }
}

impl<S: RealSignature<f64>, B: Fn(f64) -> F, F: Function<S>> Ode<S, B> {
    /// The equations whose right-hand side at time `t` is `bind(t)`, starting from `y0`.
    ///
    /// The pattern is found at `t0`, which the builder must be told too unless it is 0.
    ///
    /// # Errors
    /// As for [`Function::prepare`], or if the function has not one output for each state.
    pub fn new(bind: B, t0: f64, y0: &[f64]) -> Result<Self, Error> {
        Self::with_options(bind, t0, y0, Options::default())
    }

    /// The same with other options, such as a pattern that covers later times.
    ///
    /// diffsol needs a fixed pattern, by columns, so `grow` and `csc` have no effect.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn with_options(bind: B, t0: f64, y0: &[f64], options: Options) -> Result<Self, Error> {
        let plan = bind(t0).prepare_with(y0, options.grow(false).csc(true))?;
        if plan.value().len() != y0.len() {
            return Err(Error::OutputLength { expected: y0.len(), found: plan.value().len() });
        }
        let work =
            OdeState { plan, values: ValuePlan::new(), error: None, statistics: OpStatistics::default() };
        Ok(Self { bind, start: State::from_slice(y0, FaerContext::default()), work: work.into() })
    }

    /// The last error in a callback, as `problem.eqn.take_error()`. After this the equations can be used again.
    pub fn take_error(&self) -> Option<Error> {
        self.work.borrow_mut().error.take()
    }
}

impl<S: RealSignature<f64>, B> fmt::Debug for Ode<S, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ode").field("states", &self.start.len()).finish_non_exhaustive()
    }
}

impl<S: RealSignature<f64>, B> Op for Ode<S, B> {
    type T = f64;
    type V = State;
    type M = SparseMatrix;
    type C = FaerContext;

    fn context(&self) -> &FaerContext {
        self.start.context()
    }

    fn nstates(&self) -> usize {
        self.start.len()
    }

    fn nout(&self) -> usize {
        self.start.len()
    }

    fn nparams(&self) -> usize {
        0
    }

    fn statistics(&self) -> OpStatistics {
        self.work.borrow().statistics.clone()
    }
}

impl<S: RealSignature<f64>, B> ConstantOp for Ode<S, B> {
    fn call_inplace(&self, _: f64, y: &mut State) {
        y.copy_from(&self.start);
    }
}

impl<S: RealSignature<f64>, B: Fn(f64) -> F, F: Function<S>> NonLinearOp for Ode<S, B> {
    fn call_inplace(&self, y: &State, t: f64, rate: &mut State) {
        rate.for_each_batch_host([y], |rate, [y], _| {
            let mut work = self.work.borrow_mut();
            work.statistics.increment_call();
            if !work.attempt(|work| work.values.evaluate(&(self.bind)(t), y, rate)) {
                rate.fill(f64::NAN);
            }
        });
    }
}

impl<S: RealSignature<f64>, B: Fn(f64) -> F, F: Function<S>> NonLinearOpJacobian for Ode<S, B> {
    fn jac_mul_inplace(&self, y: &State, t: f64, direction: &State, product: &mut State) {
        product.for_each_batch_host([y, direction], |product, [y, direction], _| {
            let mut work = self.work.borrow_mut();
            work.statistics.increment_jac_mul();
            if work.attempt(|work| work.plan.evaluate(&(self.bind)(t), y)) {
                product.fill(0.0);
                sprs::prod::mul_acc_mat_vec_csc(work.plan.jacobian(), direction, product);
            } else {
                product.fill(f64::NAN);
            }
        });
    }

    /// A failure leaves `matrix` as it was, as diffsol panics on one that it cannot factor.
    fn jacobian_inplace(&self, y: &State, t: f64, matrix: &mut SparseMatrix) {
        let mut work = self.work.borrow_mut();
        work.statistics.increment_matrix();
        for (batch, matrix) in matrix.inner_mut().iter_mut().enumerate() {
            let y = diffsol::VectorCommon::inner(y).col_as_slice(batch);
            if work.attempt(|work| work.plan.evaluate(&(self.bind)(t), y)) {
                matrix.val_mut().copy_from_slice(work.plan.jacobian().data());
            }
        }
    }

    fn jacobian_sparsity(&self) -> Option<SymbolicSparseColMat<usize>> {
        let work = self.work.borrow();
        let jacobian = work.plan.jacobian().as_faer_csc().expect("it was prepared by columns");
        Some(jacobian.symbolic().to_owned().expect("there is memory for the pattern"))
    }
}

impl<'a, S: RealSignature<f64>, B: Fn(f64) -> F, F: Function<S>> OdeEquationsRef<'a> for Ode<S, B> {
    type Rhs = &'a Self;
    type Init = &'a Self;
    type Mass = UnitCallable<SparseMatrix>;
    type Root = UnitCallable<SparseMatrix>;
    type Out = UnitCallable<SparseMatrix>;
    type Reset = UnitCallable<SparseMatrix>;
}

impl<S: RealSignature<f64>, B: Fn(f64) -> F, F: Function<S>> OdeEquations for Ode<S, B> {
    fn rhs(&self) -> &Self {
        self
    }

    fn init(&self) -> &Self {
        self
    }

    fn mass(&self) -> Option<UnitCallable<SparseMatrix>> {
        None
    }

    fn set_params(&mut self, _: &State) {}

    fn get_params(&self, _: &mut State) {}
}
