//! Why a solver has stopped.

use std::fmt;

/// Why a solver has stopped. All but the first three come in an [`OptimizeError::Stopped`](super::OptimizeError).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// The conditions for a local optimum hold to `tol`.
    Optimal,
    /// They hold to `acceptable_tol`, and further steps did not reach `tol`.
    Acceptable,
    /// There are as many equations as unknowns, and the point satisfies them.
    Feasible,
    /// The point violates the constraints, and no point nearby violates them less.
    Infeasible,
    /// The steps have become too small to change the point.
    StepTooSmall,
    /// The unknowns grow without bound.
    Diverging,
    /// The closure that watches the solve has ended it.
    Interrupted,
    /// `max_iter` was reached.
    IterationLimit,
    /// `max_cpu_time` or `max_wall_time` was reached.
    TimeLimit,
    /// Neither the line search nor a search for a more feasible point succeeded.
    RestorationFailed,
    /// The linear system for a step could not be solved.
    StepFailed,
    /// There are more equations than unknowns.
    TooManyEquations,
    /// The options contradict each other, or name something that is not installed.
    InvalidOption,
    /// The function or a derivative has failed or is not finite, at a point that the solver could not reject.
    InvalidNumber,
    /// The solver has too little memory.
    OutOfMemory,
    /// Any other of Ipopt's `ApplicationReturnStatus` codes.
    Other(i32),
}

impl Status {
    pub(super) fn from_code(code: i32) -> Self {
        match code {
            0 => Self::Optimal,
            1 => Self::Acceptable,
            2 => Self::Infeasible,
            3 => Self::StepTooSmall,
            4 => Self::Diverging,
            5 => Self::Interrupted,
            6 => Self::Feasible,
            -1 => Self::IterationLimit,
            -2 => Self::RestorationFailed,
            -3 => Self::StepFailed,
            -4 | -5 => Self::TimeLimit,
            -10 => Self::TooManyEquations,
            -12 => Self::InvalidOption,
            -13 => Self::InvalidNumber,
            -102 => Self::OutOfMemory,
            other => Self::Other(other),
        }
    }

    pub(super) fn is_solved(self) -> bool {
        matches!(self, Self::Optimal | Self::Acceptable | Self::Feasible)
    }
}

/// The cause, and for a failure the remedy.
impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Optimal => "optimal",
            Self::Acceptable => "optimal to the acceptable tolerance",
            Self::Feasible => "feasible, with no freedom left to optimize",
            Self::Infeasible => "no point nearby meets the constraints; check their bounds, or try another start",
            Self::StepTooSmall => "the steps have become too small; scale the problem, or raise `tol`",
            Self::Diverging => "the unknowns grow without bound; look for a missing bound or a wrong sign",
            Self::Interrupted => "it was interrupted",
            Self::IterationLimit => "it has reached the limit; raise `max_iter`, or scale the problem",
            Self::TimeLimit => "its time is up; raise `max_cpu_time` or `max_wall_time`",
            Self::RestorationFailed => {
                "it found no acceptable step; check that the function is smooth, or try another start"
            }
            Self::StepFailed => {
                "it could not compute a step; scale the problem, and remove constraints that repeat others"
            }
            Self::TooManyEquations => {
                "there are more equations than unknowns; remove some, or give those that are inequalities their \
                 range with `set_constraint_bounds`"
            }
            Self::InvalidOption => "it cannot follow its options; set `print_level` to 5 to see why",
            Self::InvalidNumber => {
                "the function or a derivative has no finite value at a point that it needs; \
                 start inside the function's domain, and set bounds that keep the unknowns there"
            }
            Self::OutOfMemory => "it ran out of memory; free some, or choose another `linear_solver`",
            Self::Other(code) => return write!(f, "it failed with code {code}; set `print_level` to 5 to see why"),
        })
    }
}
