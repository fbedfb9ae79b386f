//! Differential equations for diffsol.
//!
//! | File | Job |
//! |---|---|
//! | `mod.rs` | `Ode` and its constructors |
//! | `binding.rs` | The user's closures, and where the parameters go in what they bind |
//! | `equation.rs` | One function of the state, with its plans and its two Jacobians |
//! | `block.rs` | A sparse matrix, in the forms that diffsol asks for |
//! | `mass.rs` | The mass matrix and its checks |
//! | `callback.rs` | Those functions on diffsol's vectors, with their errors kept |
//! | `traits.rs` | diffsol's traits |
//! | `solve.rs` | Whole solves, their derivatives, and fits |

mod binding;
mod block;
mod callback;
mod equation;
mod mass;
mod solve;
mod traits;

use std::cell::RefCell;
use std::fmt;

use diffsol::op::OpStatistics;
use sprs::CsMat;

pub use binding::WithParameters;
use binding::{Bind, Probed};
use equation::{At, Equation, Extended, Extras, PlannedEquation, Role};
use mass::MassMatrix;
pub use solve::Trajectory;

use crate::base::Error;
use crate::plan::{Function, Options, ParameterSet, RealSignature, Route, Statistics};

/// The equations `M y' = f(t, y, p)` with their exact sparse Jacobians, for diffsol.
///
/// ```
/// use sparse_jacobian::{interop::Ode, prelude::*};
///
/// #[sparse_jacobian]
/// fn relax(y: &[f64], t: f64) -> [f64; 1] {
///     [-1e6 * (y[0] - t.cos())]
/// }
///
/// let trajectory = Ode::new(relax::bind, 0.0, &[0.0])?.solve(&[1.0])?;
/// assert!((trajectory.at(0)[0] - 1.0_f64.cos()).abs() < 1e-4);
/// # Ok::<(), sparse_jacobian::Error>(())
/// ```
///
/// [`solve`](Self::solve) and its relatives use the BDF method. For any other use of diffsol, an `Ode` is its
/// `OdeEquations`: see [`builder`](Self::builder).
///
/// `B` is the closure that binds the right-hand side `S`, and `X` holds the functions that were added to it.
pub struct Ode<S: RealSignature<f64>, B, X = ()> {
    rhs: PlannedEquation<S, B>,
    extras: X,
    shared: Shared,
}

/// What all functions of an [`Ode`] have in common.
struct Shared {
    t0: f64,
    y0: Vec<f64>,
    parameters: Vec<f64>,
    mass: Option<MassMatrix>,
    /// Relative and absolute.
    tolerances: (f64, f64),
    /// The last one in a callback.
    error: RefCell<Option<Error>>,
    /// Of the right-hand side.
    calls: RefCell<OpStatistics>,
}

impl Shared {
    fn new(t0: f64, y0: &[f64], parameters: Vec<f64>) -> Self {
        Self {
            t0,
            y0: y0.to_vec(),
            parameters,
            mass: None,
            tolerances: (1e-6, 1e-8),
            error: None.into(),
            calls: Default::default(),
        }
    }

    fn at<'a>(&'a self, t: f64, y: &'a [f64]) -> At<'a> {
        At { t, y, parameters: &self.parameters }
    }

    fn start(&self) -> At<'_> {
        self.at(self.t0, &self.y0)
    }
}

fn unfit(message: String) -> Error {
    Error::Equations { message }
}

impl<S: RealSignature<f64>, B: Fn(f64) -> F, F: Function<S>> Ode<S, B> {
    /// The equations whose right-hand side at time `t` is `bind(t)`, starting from `y0`. They have no parameters in
    /// diffsol's sense, whatever the function declares.
    ///
    /// The pattern is found at `t0`.
    ///
    /// # Errors
    /// As for [`Function::prepare`], or if the function has not one output for each state.
    pub fn new(bind: B, t0: f64, y0: &[f64]) -> Result<Self, Error> {
        Self::with_options(bind, t0, y0, Options::default())
    }

    /// The same with other options, such as a pattern that covers later times.
    ///
    /// diffsol needs a fixed pattern in an order of its own, so `grow` and `csc` have no effect.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn with_options(bind: B, t0: f64, y0: &[f64], options: Options) -> Result<Self, Error> {
        Self::planned(bind, Shared::new(t0, y0, Vec::new()), options)
    }
}

impl<'p, S, P, C, F> Ode<S, WithParameters<'p, P, C>>
where
    S: RealSignature<f64>,
    P: ParameterSet + Clone + Sync + 'static,
    C: Fn(f64, &'p P) -> F,
    F: Function<S>,
{
    /// The equations whose right-hand side is `bind(t, parameters)`, with sensitivities by
    /// [the numbers of `parameters`](ParameterSet).
    ///
    /// The closure must hand those numbers on as they are, to arguments that are listed in `parameters(..)`. Any
    /// arithmetic on them belongs in the function.
    ///
    /// ```
    /// use sparse_jacobian::{interop::Ode, prelude::*};
    ///
    /// #[sparse_jacobian(parameters(rate))]
    /// fn decay(y: &[f64], rate: f64) -> [f64; 1] {
    ///     [-rate * y[0]]
    /// }
    ///
    /// let ode = Ode::with_parameters(|_time, &rate| decay::bind(rate), 0.0, &[1.0], &0.5)?;
    /// let by_rate = ode.sensitivities(&[2.0])?.sensitivity(0, 0)[0];
    /// assert!((by_rate + 2.0 * (-1.0_f64).exp()).abs() < 1e-4);
    /// # Ok::<(), sparse_jacobian::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`new`](Ode::new), or if the closure does anything else with the parameters.
    pub fn with_parameters(bind: C, t0: f64, y0: &[f64], parameters: &'p P) -> Result<Self, Error> {
        let shared = Shared::new(t0, y0, parameters.numbers());
        Self::planned(WithParameters::new(bind, Probed::new(parameters), t0)?, shared, Options::default())
    }
}

/// Defines the methods that add a function, for one kind of closure.
macro_rules! extras {
    ($closure:path, $own:ty, $bind:ty, |$ode:pat_param, $given:ident| $make:expr) => {
        extras! { $closure, $own, $bind, |$ode, $given| $make;
            /// Makes a solve give the outputs of this function of the state, and not the state.
            output: Output,
            /// Ends a solve where an output of this function of the state changes its sign.
            events: Events,
            /// Makes a solve go on after each of its [`events`](Self::events), from the state that this function
            /// makes of the one before.
            jump: Jump,
            /// Starts from the state that this function makes of `y0`, so that the start can depend on the parameters.
            start: Start,
        }
    };
    ($closure:path, $own:ty, $bind:ty, |$ode:pat_param, $given:ident| $make:expr; $($(#[$doc:meta])* $name:ident: $role:ident,)*) => {$(
        $(#[$doc])*
        ///
        /// # Errors
        /// As for the constructor, whose closure this one is like.
        pub fn $name<S2, C2, F2>(self, $given: C2) -> Result<Ode<S, $own, Extended<X, S2, $bind>>, Error>
        where
            S2: RealSignature<f64>,
            C2: $closure,
            F2: Function<S2>,
        {
            let $ode = &self;
            let bind = $make;
            self.with_extra(Role::$role, bind)
        }
    )*};
}

impl<S: RealSignature<f64>, B: Fn(f64) -> F, F: Function<S>, X: Extras> Ode<S, B, X> {
    extras!(Fn(f64) -> F2, B, C2, |_, bind| bind);
}

impl<'p, S: RealSignature<f64>, P: ParameterSet + Clone, C, X: Extras> Ode<S, WithParameters<'p, P, C>, X> {
    extras!(Fn(f64, &'p P) -> F2, WithParameters<'p, P, C>, WithParameters<'p, P, C2>, |ode, bind| {
        WithParameters::new(bind, ode.rhs.bind.parameters.clone(), ode.shared.t0)?
    });

    /// The parameters, as they were last set or fitted.
    pub fn parameters(&self) -> P {
        let mut parameters = self.rhs.bind.parameters.given.clone();
        parameters.set_numbers(&self.shared.parameters).expect("their number never changes");
        parameters
    }

    /// Sets the parameters for later solves, with no new plan.
    ///
    /// # Errors
    /// If they differ from the first ones in more than their numbers.
    pub fn set_parameters(&mut self, parameters: &P) -> Result<(), Error> {
        self.rhs.bind.parameters.check_layout(parameters)?;
        self.shared.parameters = parameters.numbers();
        Ok(())
    }
}

impl<S: RealSignature<f64>, B: Bind<S>> Ode<S, B> {
    fn planned(bind: B, shared: Shared, options: Options) -> Result<Self, Error> {
        let rhs = PlannedEquation::new(bind, shared.start(), options)?;
        check_states(&rhs, &shared)?;
        Ok(Self { rhs, extras: (), shared })
    }
}

/// Fails unless `equation` has an output for each state.
fn check_states(equation: &dyn Equation, shared: &Shared) -> Result<(), Error> {
    match (shared.y0.len(), equation.outputs()) {
        (expected, found) if found != expected => Err(Error::OutputLength { expected, found }),
        _ => Ok(()),
    }
}

impl<S: RealSignature<f64>, B: Bind<S>, X: Extras> Ode<S, B, X> {
    /// Sets the constant mass matrix `M`, which is the identity by default.
    ///
    /// A state whose row and column are zero is algebraic. Its value in `y0` is a guess, from which diffsol finds the
    /// consistent one. If `M` is singular with no such state, `y0` must be consistent.
    ///
    /// # Errors
    /// If the matrix has another shape, or a zero on its diagonal beside other entries. If the algebraic equations do
    /// not fix the algebraic states at `y0`, as in a system of index 2.
    pub fn mass(mut self, matrix: &CsMat<f64>) -> Result<Self, Error> {
        self.shared.mass = Some(MassMatrix::new(matrix, &self.rhs, self.shared.start())?);
        Ok(self)
    }

    /// Compiles the right-hand side and its Jacobians for `device`. The other functions stay prepared.
    ///
    /// Each callback then compares the function's constants with the compiled ones. So a time that is not listed in
    /// `parameters(..)` ends the solve with [`Error::ConstantChanged`].
    ///
    /// # Errors
    /// As for [`Function::compile_with`], or [`Error::NotComparable`].
    pub fn compiled(mut self, device: &impl Route) -> Result<Self, Error> {
        self.rhs.reroute(device, self.shared.start())?;
        Ok(self)
    }
}

impl<S: RealSignature<f64>, B, X> Ode<S, B, X> {
    #[expect(clippy::type_complexity, reason = "the list of functions is in the type")]
    fn with_extra<S2: RealSignature<f64>, B2: Bind<S2>>(
        self,
        role: Role,
        bind: B2,
    ) -> Result<Ode<S, B, Extended<X, S2, B2>>, Error> {
        let equation = PlannedEquation::new(bind, self.shared.start(), Options::default())?;
        if matches!(role, Role::Jump | Role::Start) {
            check_states(&equation, &self.shared)?;
        }
        Ok(Ode { rhs: self.rhs, extras: (self.extras, role, equation), shared: self.shared })
    }

    /// Sets the tolerances of each step, which are 10⁻⁶ and 10⁻⁸ by default. Sensitivities are held to them too,
    /// each times the size of its parameter.
    #[must_use]
    pub fn tolerances(mut self, relative: f64, absolute: f64) -> Self {
        self.shared.tolerances = (relative, absolute);
        self
    }

    /// How often the right-hand side has been evaluated, and how often a compiled plan has left that to a prepared one.
    pub fn evaluations(&self) -> Statistics {
        self.rhs.evaluations()
    }

    /// The last error in a callback, as `problem.eqn.take_error()`. After this the equations can be used again.
    ///
    /// diffsol's callbacks cannot fail. Where the function does, they give NaN, and the solver tries a shorter step.
    /// After any other error they give NaN until it is taken, so that the solver fails.
    pub fn take_error(&self) -> Option<Error> {
        self.shared.error.take()
    }
}

impl<S: RealSignature<f64>, B, X> fmt::Debug for Ode<S, B, X> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ode").field("states", &self.shared.y0.len()).finish_non_exhaustive()
    }
}
