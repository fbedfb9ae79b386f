//! The outcome of a check against finite differences.

use std::fmt;
use std::panic::Location;

use crate::base::Error;

/// How far a Jacobian is from finite differences. It prints as a sentence that names the worst entry.
///
/// One from [`Function::check`](crate::Function::check) covers the Hessian too.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Comparison {
    jacobian: Option<Mismatch>,
    /// The Hessian's worst entry, or why it was not checked. `None` if only a Jacobian was given.
    hessian: Option<Result<Option<Mismatch>, &'static str>>,
    /// The cause and the site of the error that a strict plan would give.
    strict_error: Option<(&'static str, &'static Location<'static>)>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Mismatch {
    pub(super) entry: (usize, usize),
    pub(super) error: f64,
    pub(super) stored: Option<f64>,
    pub(super) estimate: f64,
}

impl Comparison {
    pub(super) fn of(jacobian: Option<Mismatch>) -> Self {
        Self { jacobian, hessian: None, strict_error: None }
    }

    pub(crate) fn with_hessian(self, hessian: Result<Self, Error>) -> Self {
        let hessian = hessian.map(|comparison| comparison.jacobian).map_err(|error| match error {
            Error::NoSecondDerivative { .. } => "a stated slope cannot be differentiated",
            Error::TiedValues { .. } => "eigenvalues or singular values tie",
            Error::TooLarge { .. } | Error::OutOfMemory { .. } => "it is too large",
            _ => "computing it fails, as `prepare_lagrangian` will explain",
        });
        Self { hessian: Some(hessian), ..self }
    }

    pub(crate) fn with_strict_error(self, error: Option<Error>) -> Self {
        let strict_error = match error {
            Some(Error::ZeroTimesInfinity { location }) => Some(("a zero meets an infinite slope", location)),
            Some(Error::Unconverged { location }) => {
                Some(("a loop ends before its derivative has converged", location))
            }
            _ => None,
        };
        let disagrees = self.jacobian.is_some() || matches!(self.hessian, Some(Ok(Some(_))));
        Self { strict_error: strict_error.filter(|_| disagrees), ..self }
    }

    /// The Jacobian's largest disagreement that the differences' own error does not explain, relative to the
    /// largest entry in its row. It is infinite where either side is not finite.
    ///
    /// A correct Jacobian of a smooth `f64` function stays below about `1e-6`.
    pub fn error(&self) -> f64 {
        self.jacobian.map_or(0.0, |worst| worst.error)
    }

    /// The row and column of that disagreement, if there is any. The Jacobian may not store this entry.
    pub fn worst_entry(&self) -> Option<(usize, usize)> {
        self.jacobian.map(|worst| worst.entry)
    }

    /// The same measure for the Hessian of a weighted sum of the outputs, if that was checked.
    pub fn hessian_error(&self) -> Option<f64> {
        Some(self.hessian?.ok()?.map_or(0.0, |worst| worst.error))
    }

    /// The line that a disagreement likely comes from, if a [strict](crate::Options::strict) plan would name one.
    pub fn location(&self) -> Option<&'static Location<'static>> {
        self.strict_error.map(|(_, location)| location)
    }
}

impl Mismatch {
    fn describe(self, matrix: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { entry, error, stored, estimate } = self;
        match stored {
            Some(stored) => write!(f, "the worst entry is {entry:?}: the {matrix} has {stored:.6e}")?,
            None => write!(f, "the worst entry is {entry:?}: the {matrix} lacks it")?,
        }
        write!(f, ", and finite differences give {estimate:.6e} (relative error {error:.1e})")
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.jacobian, self.hessian) {
            (Some(worst), _) => worst.describe("Jacobian", f)?,
            (None, Some(Ok(Some(_)))) => f.write_str("the Jacobian agrees with finite differences")?,
            (None, _) => {
                f.write_str("every entry agrees with finite differences, as far as they can tell")?
            }
        }
        match self.hessian {
            Some(Ok(Some(worst))) => {
                f.write_str("; of second order, ").and_then(|()| worst.describe("Hessian", f))?
            }
            Some(Err(reason)) => write!(f, "; the Hessian was not checked, as {reason}")?,
            None | Some(Ok(None)) => {}
        }
        self.strict_error.map_or(Ok(()), |(cause, location)| write!(f, "; {cause} at {location}"))
    }
}
