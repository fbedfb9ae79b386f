//! What a solve ends with.

use std::fmt;

use crate::base::Error;
use crate::plan::Statistics;

/// The point at which a solve has converged.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Solution {
    /// The unknowns.
    pub x: Vec<f64>,
    /// The function's outputs there.
    pub residuals: Vec<f64>,
    /// Their Euclidean length.
    pub norm: f64,
    /// The steps that were tried.
    pub iterations: usize,
    /// The evaluations that they took.
    pub statistics: Statistics,
    /// The test that has ended the solve.
    pub convergence: Convergence,
}

/// Why a point counts as a solution. Only a fit ends by its step or its gradient.
///
/// Where rounding or noise keeps every step from shortening the residual, the square root of the tolerance is enough
/// for those two, with each column at the greatest length that it has had, and the tolerance itself for each residual.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Convergence {
    /// Each residual is within the tolerance, or as small as the rounding of the unknowns allows. If the residuals
    /// were all below 1 at the start, the tolerance is relative to the largest.
    Residual,
    /// The Gauss-Newton step is within the tolerance of the unknowns, each weighted by the length of its column.
    Step,
    /// The cosine between the residual and each column of the Jacobian is within the tolerance.
    Gradient,
}

/// The best point so far, for [`Solver::on_progress`](super::Solver::on_progress).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// The steps that were tried.
    pub iterations: usize,
    /// The unknowns.
    pub x: &'a [f64],
    /// The Euclidean length of the residual there.
    pub norm: f64,
}

/// A solve that has not converged, with the best point that it has met.
#[derive(Clone)]
#[non_exhaustive]
pub struct Unsolved {
    /// Why it has ended.
    pub cause: Setback,
    /// The point with the shortest residual.
    pub x: Vec<f64>,
    /// The Euclidean length of that residual, or NaN if there was none.
    pub norm: f64,
    /// The steps that were tried.
    pub iterations: usize,
}

/// Why a solve has ended with no solution.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Setback {
    /// It has tried as many steps as it may.
    IterationLimit,
    /// No step shortens the residual.
    Stalled,
    /// The system's Jacobian is singular, and steepest descent has not led away from that.
    Singular,
    /// The whole Jacobian has vanished, as at a maximum or where exponentials have underflowed.
    Flat,
    /// The residual or the Jacobian is NaN or infinite, at the best point or at every step from it.
    #[non_exhaustive]
    NotFinite {
        /// The first such output.
        row: usize,
        /// For an entry of the Jacobian, its unknown.
        column: Option<usize>,
    },
    /// The observer has asked for it.
    Interrupted,
    /// The function or its plan has failed, or does not fit the method.
    Error(Box<Error>),
}

impl From<Error> for Setback {
    fn from(error: Error) -> Self {
        Self::Error(Box::new(error))
    }
}

impl Unsolved {
    pub(in crate::interop) fn at_start(error: Error, start: &[f64]) -> Self {
        Self { cause: error.into(), x: start.to_vec(), norm: f64::NAN, iterations: 0 }
    }
}

impl fmt::Display for Setback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::IterationLimit => f.write_str(
                "the limit of iterations was reached; raise `max_iterations`, or start nearer to the solution",
            ),
            Self::Stalled => f.write_str(
                "no step shortens the residual, as at a local minimum of its length, a kink or the level of noise; \
                 start elsewhere, or raise `tolerance` if this is close enough",
            ),
            Self::Singular => f.write_str(
                "the Jacobian is singular; look for an equation that repeats others or an unknown that none \
                 fixes, start elsewhere, or use `fit`",
            ),
            Self::Flat => f.write_str("no output depends on any unknown here; start elsewhere, or if the function finds a root by bisection, \
                 pass that through `implicit`"),
            Self::NotFinite { row, column: None } => {
                write!(f, "output {row} is not finite; start inside the function's domain, and check its data")
            }
            Self::NotFinite { row, column: Some(column) } => write!(
                f,
                "the derivative of output {row} by unknown {column} is not finite; start elsewhere, or smooth the \
                 root or the division that causes it"
            ),
            Self::Interrupted => f.write_str("the observer has ended the solve"),
            Self::Error(error) => error.fmt(f),
        }
    }
}

impl fmt::Display for Unsolved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self { cause, iterations: 0, .. } => write!(f, "no solution, at the start: {cause}"),
            Self { cause, norm, iterations, .. } => {
                write!(f, "no solution after {iterations} iterations, with a residual of {norm:.3e}: {cause}")
            }
        }
    }
}

/// The message, as `main` and `unwrap` print this, and the point may be long.
impl fmt::Debug for Unsolved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Unsolved {}
