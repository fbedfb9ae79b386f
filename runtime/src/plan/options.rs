//! Choices for a plan.

use std::ops::Deref;

use sprs::{CsMatBase, SpIndex};

use crate::base::{Error, limits};
use crate::sparse::Pattern;
use crate::sparse::coloring::Scheme;

/// Choices for [`prepare_with`](crate::Function::prepare_with), [`compile_with`](crate::Function::compile_with) and
/// Hessians. A choice that a plan cannot follow is an error.
///
/// ```
/// use sparse_jacobian::{Options, prelude::*};
///
/// #[sparse_jacobian]
/// fn swap(x: &[f64]) -> [f64; 2] {
///     [x[1], x[0]]
/// }
///
/// let plan = swap::bind().prepare_with(&[1.0, 2.0], Options::default().diagonal(true).csc(true))?;
/// assert!(plan.jacobian().is_csc());
/// assert_eq!(plan.jacobian().data(), [0.0, 1.0, 1.0, 0.0]);
/// # Ok::<(), sparse_jacobian::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    pub(super) pattern: Option<Result<Pattern, Error>>,
    pub(super) colors: Option<Vec<usize>>,
    pub(super) scheme: Option<Scheme>,
    pub(super) lower_triangle: bool,
    /// Whether the plan is thrown away after its first evaluation.
    pub(super) once: bool,
    /// Whether a compiled plan leaves out the value and the gradient.
    pub(super) matrix_only: bool,
    pub(super) diagonal: bool,
    pub(super) csc: bool,
    pub(super) grow: bool,
    pub(super) strict: bool,
    unguarded: bool,
}

impl Options {
    /// Uses the stored entries of `matrix` as the pattern, in place of detection.
    pub fn pattern<N, I: SpIndex, P: SpIndex>(
        mut self,
        matrix: &CsMatBase<
            N,
            I,
            impl Deref<Target = [P]>,
            impl Deref<Target = [I]>,
            impl Deref<Target = [N]>,
            P,
        >,
    ) -> Self {
        let fits = limits::OUTPUTS.check(matrix.rows()).and(limits::UNKNOWNS.check(matrix.cols()));
        let fits = fits.and(limits::ENTRIES.check(matrix.nnz()));
        self.pattern = Some(fits.map(|()| Pattern::of(&matrix.view())));
        self
    }

    /// Uses these colors, one for each column. They are checked against the pattern, and replaced if it grows.
    pub fn colors(mut self, colors: &[usize]) -> Self {
        self.colors = Some(colors.to_vec());
        self
    }

    /// Colors a Jacobian by [`Columns`](Scheme::Columns), by [`Rows`](Scheme::Rows) or by
    /// [both](Scheme::Bicolor). By default the scheme with the lowest estimated cost is taken.
    pub fn scheme(mut self, scheme: Scheme) -> Self {
        self.scheme = Some(scheme);
        self
    }

    /// Stores only the entries of a Hessian that lie on or below its diagonal, as Ipopt takes it. Off by default.
    pub fn lower_triangle(mut self, on: bool) -> Self {
        self.lower_triangle = on;
        self
    }

    /// Stores every diagonal entry, as a solver that forms `I - h J` in place needs. Off by default.
    pub fn diagonal(mut self, on: bool) -> Self {
        self.diagonal = on;
        self
    }

    /// Stores the matrix by columns. Off by default.
    pub fn csc(mut self, on: bool) -> Self {
        self.csc = on;
        self
    }

    /// Extends the pattern when an evaluation needs an entry that it lacks. Off by default, so that
    /// such an evaluation fails. Growing allocates, never removes an entry, and turns the guard on.
    pub fn grow(mut self, on: bool) -> Self {
        self.grow = on;
        self
    }

    /// Checks in each evaluation that the pattern still holds. On by default. Without the guard, a
    /// missing entry is left out or added to another of its color, with no error.
    pub fn guard(mut self, on: bool) -> Self {
        self.unguarded = !on;
        self
    }

    /// Fails an evaluation in which a convention, and not calculus, decides an entry. Off by default.
    ///
    /// The errors are [`Error::ZeroTimesInfinity`] and [`Error::Unconverged`], and name the line. Each evaluation
    /// runs the function once more, on a tape, and allocates.
    ///
    /// ```
    /// use sparse_jacobian::{Error, Options, prelude::*};
    ///
    /// #[sparse_jacobian]
    /// fn uptake(s: &[f64]) -> f64 {
    ///     3.0 / (1.0 + 0.5 / s[0]) // its slope at 0 is 6
    /// }
    ///
    /// let (f, strict) = (uptake::bind(), Options::default().strict(true));
    /// assert_eq!(f.jacobian(&[0.0])?.data(), [0.0]);
    /// assert!(matches!(f.prepare_with(&[0.0], strict), Err(Error::ZeroTimesInfinity { .. })));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn strict(mut self, on: bool) -> Self {
        self.strict = on;
        self
    }

    /// Those of a plan for one evaluation.
    pub(super) fn once() -> Self {
        Self { once: true, ..Self::default() }
    }

    /// For a caller that has the value and the gradient from other plans. In a compiled plan they are then empty.
    pub(crate) fn matrix_only(self) -> Self {
        Self { matrix_only: true, ..self }
    }

    pub(super) fn check_for_jacobian(&self) -> Result<(), Error> {
        let conflict = |option, reason| Err(Error::OptionConflict { option, reason });
        match self.scheme {
            _ if self.lower_triangle => conflict("lower_triangle", "a Jacobian is not symmetric"),
            Some(Scheme::Star | Scheme::Acyclic) => conflict(
                "scheme",
                "a Jacobian is not symmetric, and takes only `Columns`, `Rows` or `Bicolor`",
            ),
            Some(Scheme::Rows | Scheme::Bicolor) if self.colors.is_some() => {
                conflict("colors", "the scheme colors rows too")
            }
            _ => Ok(()),
        }
    }

    pub(super) fn check_for_hessian(&self) -> Result<(), Error> {
        let conflict = |option| {
            Err(Error::OptionConflict { option, reason: "a Hessian gets a star coloring of its own" })
        };
        match self.scheme {
            _ if self.colors.is_some() => conflict("colors"),
            None | Some(Scheme::Star) => Ok(()),
            Some(_) => conflict("scheme"),
        }
    }

    pub(super) fn check_for_compiling(&self) -> Result<(), Error> {
        let conflict = |option, reason| Err(Error::OptionConflict { option, reason });
        match self {
            Self { colors: Some(_), .. } => conflict("colors", "a compiled plan uses no coloring"),
            Self { scheme: Some(_), .. } => conflict("scheme", "a compiled plan uses no coloring"),
            Self { grow: true, .. } => {
                conflict("grow", "the pattern of a compiled plan is part of its kernels")
            }
            Self { strict: true, .. } => conflict("strict", "only a prepared plan runs the function again"),
            _ => Ok(()),
        }
    }

    pub(super) fn is_guarded(&self) -> bool {
        self.grow || !self.unguarded
    }
}
