//! Interior-point solvers. Both take Ipopt's options and give its status codes, so one type drives either.

#[cfg(feature = "ipopt")]
mod ipopt;
mod options;
#[cfg(feature = "pounce")]
mod pounce;
mod report;
mod session;
mod status;

use std::ops::ControlFlow;

pub use options::OptionValue;
use options::Settings;
pub use report::{Iterate, OptimizeError, Report};
use session::Session;
pub use status::Status;

use super::NonlinearProgram;

/// An interior-point solver with its options. It finds a local optimum of a [`NonlinearProgram`].
///
/// ```
/// use sparse_jacobian::nlp::{NonlinearProgram, Optimizer};
/// use sparse_jacobian::prelude::*;
///
/// /// The point of the unit disc that lies lowest along a diagonal.
/// #[sparse_jacobian]
/// fn problem(x: &[f64]) -> [f64; 2] {
///     [x[0] + x[1], x[0] * x[0] + x[1] * x[1]]
/// }
///
/// let mut program = NonlinearProgram::prepare(problem::bind(), &[0.0, 0.0])?;
/// program.set_constraint_bounds([f64::NEG_INFINITY..=1.0])?;
/// # #[cfg(feature = "ipopt")] {
/// let optimum = Optimizer::ipopt()?.option("tol", 1e-10).solve(&mut program)?;
/// assert!((optimum.objective + 2.0_f64.sqrt()).abs() < 1e-7);
/// # }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Optimizer {
    solver: Implementation,
    settings: Settings,
}

#[derive(Clone, Debug)]
enum Implementation {
    #[cfg(feature = "ipopt")]
    Ipopt(ipopt::Ipopt),
    #[cfg(feature = "pounce")]
    Pounce,
}

impl Optimizer {
    /// Loads Ipopt, 3.11 or later: the library that `IPOPT_LIBRARY` names, or else the system's.
    ///
    /// # Errors
    /// If there is none. The message says how to install it.
    #[cfg(feature = "ipopt")]
    pub fn ipopt() -> Result<Self, OptimizeError> {
        ipopt::Ipopt::find().map(Implementation::Ipopt).map(Self::new)
    }

    /// Loads Ipopt from this file, for an application that ships its own.
    ///
    /// # Errors
    /// If the file cannot be loaded, or lacks Ipopt's C interface.
    ///
    /// # Safety
    /// Loading a library runs its code. If it has that interface, it must have the default types: `double`
    /// for numbers and `int` for indices.
    #[cfg(feature = "ipopt")]
    pub unsafe fn ipopt_at(path: impl AsRef<std::path::Path>) -> Result<Self, OptimizeError> {
        // SAFETY: the caller has promised the same.
        unsafe { ipopt::Ipopt::open(path.as_ref()) }.map(Implementation::Ipopt).map(Self::new)
    }

    /// POUNCE, a port of Ipopt to Rust. It needs nothing installed.
    #[cfg(feature = "pounce")]
    pub fn pounce() -> Self {
        Self::new(Implementation::Pounce)
    }

    fn new(solver: Implementation) -> Self {
        Self { solver, settings: Settings::default() }
    }

    /// Sets one of [Ipopt's options](https://coin-or.github.io/Ipopt/OPTIONS.html), such as `tol` or `max_iter`.
    /// It is checked when a solve starts. Nothing is printed unless `print_level` is set.
    pub fn option(mut self, name: &str, value: impl Into<OptionValue>) -> Self {
        self.settings.set(name, value.into());
        self
    }

    /// Solves `program` from its start.
    ///
    /// Where the function returns an error or a number that is not finite, or a compiled plan refuses a point, the
    /// solver tries a shorter step.
    ///
    /// # Errors
    /// If the solver stops short of an optimum, an option is wrong, or a plan fails in any other way.
    ///
    /// # Panics
    /// If the function does. The solver is stopped first, and the program stays usable.
    pub fn solve(&self, program: &mut NonlinearProgram<'_>) -> Result<Report, OptimizeError> {
        self.solve_watching(program, |_| ControlFlow::Continue(()))
    }

    /// [`solve`](Self::solve), and shows each iteration to `watch`, which may end the solve.
    ///
    /// # Errors
    /// As for `solve`. After a `Break`, the status is [`Status::Interrupted`].
    pub fn solve_watching(
        &self,
        program: &mut NonlinearProgram<'_>,
        mut watch: impl FnMut(&Iterate) -> ControlFlow<()>,
    ) -> Result<Report, OptimizeError> {
        let settings = self.settings.with_defaults(program.start_multipliers().is_some())?;
        let mut session = Session::new(program, settings.needs_hessian(), &mut watch)?;
        let status = match &self.solver {
            #[cfg(feature = "ipopt")]
            Implementation::Ipopt(ipopt) => ipopt.solve(&mut session, &settings)?,
            #[cfg(feature = "pounce")]
            Implementation::Pounce => pounce::solve(&mut session, &settings)?,
        };
        session.finish(status)
    }
}
