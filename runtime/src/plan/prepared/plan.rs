//! [`Plan`], the public plan for a Jacobian.

use std::cell::RefCell;
use std::panic::Location;

use smallvec::SmallVec;
use sprs::{CsMat, CsMatView};

use super::engine::Precompiled;
use super::erased::{BoundTwins, Scratches};
use super::jacobian::ColoredJacobian;
use crate::active::Parts;
use crate::base::{Error, Site, limits};
use crate::plan::model::call::{self, Invalidate};
use crate::plan::{Function, Options, Signature, Slices};
use crate::sparse::Pattern;

/// The pattern, colors and memory for evaluating the function `S` and its Jacobian again and again.
///
/// A plan borrows nothing, is `Send`, and allocates nothing of its own unless it is strict, its pattern grows,
/// or it has row colors and meets a path over twice as long as any before.
///
/// ```
/// use sparse_jacobian::{Plan, prelude::*};
///
/// #[sparse_jacobian]
/// fn decay(u: &[f64], du: &mut [f64], rate: f64) {
///     for i in 0..u.len() {
///         du[i] = -rate * u[i] * u[i];
///     }
/// }
///
/// let mut plan: Plan<decay> = decay::bind(1.0).outputs(2).prepare(&[1.0, 1.0])?;
/// plan.evaluate(&decay::bind(0.5).outputs(2), &[2.0, 4.0])?;
/// assert_eq!(plan.value(), [-2.0, -8.0]);
/// assert_eq!(plan.jacobian().data(), [-2.0, -4.0]);
/// # Ok::<(), sparse_jacobian::Error>(())
/// ```
pub struct Plan<S: Signature> {
    /// The length of each input, in elements.
    pub(super) lengths: Vec<usize>,
    options: Options,
    unmerged: Vec<Site>,
    pub(super) current: ColoredJacobian<S>,
    scratch: Scratches<S>,
}

impl<S: Signature> Plan<S> {
    pub(crate) fn new(f: &impl Function<S>, x: S::Input<'_>, mut options: Options) -> Result<Self, Error> {
        options.check_for_jacobian()?;
        let lengths = call::lengths(f, x)?;
        let _span = tracing::info_span!("prepare", unknowns = call::unknowns(x)).entered();
        let mut scratch = Scratches::default();
        let (mut pattern, unmerged) = match options.pattern.take() {
            Some(pattern) => (Self::checked(pattern?, call::unknowns(x))?, Vec::new()),
            None => {
                Self::detect(&BoundTwins { f, lengths: &lengths, scratch: RefCell::new(&mut scratch) }, x)?
            }
        };
        if options.diagonal {
            pattern = pattern.with_diagonal()?;
        }
        let current = ColoredJacobian::new(pattern, options.colors.take().as_deref(), &options)?;
        let mut plan = Self { lengths, options, unmerged, current, scratch };
        tracing::info_span!("evaluate").in_scope(|| plan.evaluate(f, x))?;
        Ok(plan)
    }

    fn detect(
        f: &BoundTwins<'_, S, impl Function<S>>,
        x: S::Input<'_>,
    ) -> Result<(Pattern, Vec<Site>), Error> {
        let (pattern, sites) = (Precompiled::get().detect)(f, &slices(&x))?;
        Ok((pattern.coarsened(S::Entry::PARTS), sites))
    }

    /// A user's pattern, if its shape can be that of a function of this many reals.
    fn checked(pattern: Pattern, reals: usize) -> Result<Pattern, Error> {
        let (expected, found) = (reals / S::Entry::PARTS, pattern.cols());
        if found != expected {
            return Err(Error::OptionLength { option: "pattern", expected, found });
        }
        let rows = pattern.rows() * S::Entry::PARTS;
        if !rows.is_multiple_of(S::Output::PARTS) {
            return Err(Error::OutputLength { expected: rows + 1, found: rows });
        }
        limits::OUTPUTS.check(rows).map(|()| pattern)
    }

    /// Computes the value and the Jacobian at `x`. `f` may be bound to other constants than before.
    ///
    /// # Errors
    /// If a length differs from the plan's, the function fails, the pattern no longer holds, or a
    /// [strict](Options::strict) plan objects. The plan stays usable, and until then holds either its previous results or NaNs.
    pub fn evaluate(&mut self, f: &impl Function<S>, x: S::Input<'_>) -> Result<(), Error> {
        call::check_lengths(f, x, &self.lengths, self.value().len())?;
        self.whole_or_nan(|plan| plan.evaluate_or_grow(f, x))
    }

    fn evaluate_or_grow(&mut self, f: &impl Function<S>, x: S::Input<'_>) -> Result<(), Error> {
        let Self { lengths, options, unmerged, current, scratch } = self;
        let (f, reals) = (&BoundTwins { f, lengths, scratch: RefCell::new(scratch) }, &slices(&x));
        match current.evaluate(f, reals, options.is_guarded()) {
            Err(Error::PatternChanged { .. }) if options.grow => {
                let (found, sites) = Self::detect(f, x)?;
                *current = ColoredJacobian::new(current.engine.pattern().union(&found)?, None, options)?;
                merge(unmerged, sites);
                current.evaluate(f, reals, true)?;
            }
            outcome => outcome?,
        }
        if options.strict { current.engine.check_strictly(f, reals) } else { Ok(()) }
    }

    /// The function's value at the last point.
    pub fn value(&self) -> &[S::Output] {
        bytemuck::cast_slice(&self.current.value)
    }

    /// The Jacobian at the last point, with sorted indices: CSR, unless [`Options::csc`] was set.
    ///
    /// An entry stays stored when it is zero, so a solver's symbolic analysis stays valid.
    pub fn jacobian(&self) -> CsMatView<'_, S::Entry> {
        self.current.matrix.view()
    }

    /// Consumes the plan, and returns the Jacobian at the last point.
    pub fn into_jacobian(self) -> CsMat<S::Entry> {
        self.current.matrix
    }

    /// The number of directions that each evaluation propagates, forward and reverse together.
    pub fn colors(&self) -> usize {
        self.current.engine.colors()
    }

    /// The places in the source where values made a decision whose other outcomes the pattern may
    /// not cover: an index, a loop's end, a variant, or an arm that could not be run.
    ///
    /// If there are none, the pattern holds for every input while the constants keep their
    /// structure. A plan with the user's own pattern has not looked, and lists none.
    pub fn value_dependent_lines(&self) -> &[&'static Location<'static>] {
        &self.unmerged
    }
}

/// The reals of each input. A function has at most eight.
fn slices<T: 'static>(x: &impl Slices<T>) -> SmallVec<[&[T]; 8]> {
    let mut slices = SmallVec::new();
    x.reals().for_each(|(reals, _)| slices.push(reals));
    slices
}

fn merge(sites: &mut Vec<Site>, more: Vec<Site>) {
    sites.extend(more);
    sites.sort_unstable();
    sites.dedup();
}

impl<S: Signature> Invalidate for Plan<S> {
    fn invalidate(&mut self) {
        self.current.invalidate();
    }
}
