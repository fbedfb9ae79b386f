//! What a solve tells while it runs, and when it ends.

use std::fmt;
use std::time::Duration;

use super::{OptionValue, Status};
use crate::base::Error;
use crate::nlp::LagrangeMultipliers;

/// Where a solve has ended. Numbers that the solver never got to are NaN.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// Why it has ended.
    pub status: Status,
    /// The unknowns.
    pub x: Vec<f64>,
    /// The objective there.
    pub objective: f64,
    /// The constraints there.
    pub constraints: Vec<f64>,
    /// The multipliers there.
    pub multipliers: LagrangeMultipliers,
    /// The number of steps taken.
    pub iterations: usize,
    /// The time spent on the function and its derivatives. The rest is the solver's own.
    pub evaluation_time: Duration,
    /// The latest error for which a point was rejected.
    pub rejection: Option<Error>,
}

/// Without the vectors, which would fill the screen when `main` returns an error.
impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Report")
            .field("status", &self.status)
            .field("objective", &self.objective)
            .field("iterations", &self.iterations)
            .field("rejection", &self.rejection)
            .finish_non_exhaustive()
    }
}

/// The state of a solve after an iteration, for [`solve_watching`](super::Optimizer::solve_watching).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Iterate {
    /// The number of steps so far.
    pub iteration: usize,
    /// The objective.
    pub objective: f64,
    /// The largest violation of a constraint.
    pub primal_infeasibility: f64,
    /// The largest entry of the Lagrangian's gradient, in the solver's scaling.
    pub dual_infeasibility: f64,
    /// The barrier parameter.
    pub barrier: f64,
    /// The fraction of the full step that the line search took.
    pub step_length: f64,
    /// Whether the solver seeks feasibility alone for now. The other fields are then of that problem.
    pub is_restoring: bool,
}

/// Why a solve gave no optimum. Each message names the cause and the remedy.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum OptimizeError {
    /// The solver has stopped at a point that is no optimum.
    Stopped(Box<Report>),
    /// A plan has failed in a way that a shorter step cannot mend.
    Evaluation(Error),
    /// The solver has no option of this name, or does not take this value for it.
    #[non_exhaustive]
    Option {
        /// The name.
        name: String,
        /// The value.
        value: OptionValue,
    },
    /// The solver cannot be loaded, or cannot take a problem of this shape.
    #[non_exhaustive]
    Solver {
        /// What is wrong, and what to install or do.
        message: String,
    },
}

impl fmt::Display for OptimizeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stopped(report) => {
                write!(f, "the solver stopped after {} iterations: {}", report.iterations, report.status)?;
                report
                    .rejection
                    .iter()
                    .try_for_each(|error| write!(f, " (it rejected a point where {error})"))
            }
            Self::Evaluation(error) => error.fmt(f),
            Self::Option { name, value } => write!(
                f,
                "the solver does not take {value} for the option `{name}`; check the name and the value's range, \
                 and write 10.0 for a real number and 10 for a count"
            ),
            Self::Solver { message } => f.write_str(message),
        }
    }
}

impl From<Error> for OptimizeError {
    fn from(error: Error) -> Self {
        Self::Evaluation(error)
    }
}

impl std::error::Error for OptimizeError {}
