//! The gradient of a weighted sum of the Jacobian's entries.
//!
//! The sum is one term `wᵀ J v` for each color, with the color's seed on one side and the weights of its
//! entries on the other. Each term's gradient takes a forward and a reverse sweep.

use std::fmt;

use num_traits::Zero;
use sprs::CsMatView;

use super::bicolored::{BicolorMaps, cheapest};
use super::compression::Guard;
use super::recorder::{Recorder, narrow};
use crate::active::Parts;
use crate::active::reverse::{Curvature, SweepBuffers, SweepLanes};
use crate::base::{Error, limits};
use crate::plan::model::call::Invalidate;
use crate::plan::model::detect::detect;
use crate::plan::{Function, Signature};
use crate::sparse::Pattern;

/// The gradient of `sum(W * J)`, entry by entry, for the Jacobian `J` of the function `S`.
///
/// With `W` the derivative of a loss by `J`, that is the loss's gradient. The cost grows with the colors of
/// `J`. Nothing allocates, unless a path is over twice as long as any before it.
///
/// ```
/// use sparse_jacobian::prelude::*;
///
/// #[sparse_jacobian(parameters(rate))]
/// fn decay(u: &[f64], rate: f64) -> Vec<f64> {
///     u.iter().map(|u| -rate * u * u).collect()
/// }
///
/// // Half the squared Frobenius norm of J has the weights J.
/// let (f, u) = (decay::bind(0.5), [1.0, 3.0]);
/// let j = f.jacobian(&u)?;
/// let pullback = f.pullback(&u, j.view())?;
/// assert_eq!((pullback.input(), pullback.parameters()), (&[1.0, 3.0][..], &[20.0][..]));
/// # Ok::<(), sparse_jacobian::Error>(())
/// ```
pub struct Pullback<S: Signature> {
    recorder: Recorder<S, true>,
    /// The Jacobian's pattern over the reals.
    pattern: Pattern,
    maps: BicolorMaps,
    /// The number of weights.
    weights: usize,
    guard: Guard,
    curvature: Curvature,
    lanes: SweepBuffers<SweepLanes>,
    sum: SweepBuffers<f64>,
    /// The gradient by the input, and then by the parameters.
    gradient: Vec<S::Real>,
}

impl<S: Signature> Pullback<S> {
    pub(crate) fn new(
        f: &impl Function<S>,
        x: S::Input<'_>,
        weights: CsMatView<'_, S::Entry>,
    ) -> Result<Self, Error> {
        let recorder = Recorder::new(f, x, true)?;
        let (pattern, _) = detect(f, x, &recorder.lengths)?;
        Error::check_vector("a column of the weights", pattern.rows(), weights.rows())?;
        Error::check_vector("a row of the weights", pattern.cols(), weights.cols())?;
        let parts = S::Entry::PARTS;
        let pattern = pattern.union(&Pattern::of(&weights))?.refined(parts).into_owned();
        limits::ENTRIES.check(pattern.nnz())?;

        // The parts of a complex entry are the first column of its real block.
        let mut targets = vec![None; pattern.nnz()];
        let reals = weights
            .iter()
            .flat_map(|(_, (row, column))| (0..parts).map(move |part| (row * parts + part, column * parts)));
        for ((row, column), weight) in reals.zip(0..) {
            pattern.position(row, column).into_iter().for_each(|entry| targets[entry] = Some(weight));
        }
        let coloring = cheapest(&pattern)?;
        let (guard, curvature, lanes, sum) = Default::default();
        let mut plan = Self {
            gradient: vec![S::Real::zero(); recorder.unknowns + recorder.followed()],
            recorder: recorder.with_outputs(pattern.rows())?,
            maps: BicolorMaps::new(&coloring, targets),
            weights: weights.nnz(),
            pattern,
            guard,
            curvature,
            lanes,
            sum,
        };
        plan.run(f, x, weights.data())?;
        Ok(plan)
    }

    /// Computes the gradient at `x`, for `weights` in the places and order of the first ones' stored entries.
    ///
    /// # Errors
    /// If a length differs from the plan's, the function fails, or its pattern no longer holds. The plan
    /// stays usable, and until then holds either its previous results or NaNs.
    pub fn evaluate(
        &mut self,
        f: &impl Function<S>,
        x: S::Input<'_>,
        weights: &[S::Entry],
    ) -> Result<(), Error> {
        self.recorder.check(f, x)?;
        Error::check_vector("the weights", self.weights, weights.len())?;
        self.whole_or_nan(|plan| plan.run(f, x, weights))
    }

    fn run(&mut self, f: &impl Function<S>, x: S::Input<'_>, weights: &[S::Entry]) -> Result<(), Error> {
        self.recorder.record(f, x)?;
        self.recorder.record_one_side(f, x)?;
        let changed = self.recorder.tape.take_structure_changed();
        let Self { maps, curvature, lanes, sum, .. } = self;
        let (tape, weights): (_, &[S::Real]) = (&self.recorder.tape, bytemuck::cast_slice(weights));
        curvature.update(tape, changed)?;
        curvature.start_pullback(tape, changed, sum.fit(tape)?)?;
        // An entry that is zero here may still have a gradient, so a path through a zero partial violates the pattern
        // too.
        let violation = self
            .guard
            .by_structure(changed, |work| Ok(maps.find_violation(&self.pattern, tape, work.fit(tape)?)))?;
        if let Some(row) = violation {
            return Err(Error::PatternChanged { row: row / S::Entry::PARTS });
        }
        lanes.fit_both(tape)?;
        for sweep in maps.columns.sweeps() {
            curvature.pull_back(tape, lanes, |v| sweep.seed(v), |w| sweep.weigh(weights, w), sum);
        }
        for sweep in maps.rows.sweeps() {
            curvature.pull_back(tape, lanes, |v| sweep.weigh(weights, v), |w| sweep.seed(w), sum);
        }
        narrow(curvature.finish_pullback(sum), &mut self.gradient);
        Ok(())
    }

    /// The function's value at the last point.
    pub fn value(&self) -> &[S::Output] {
        self.recorder.elements()
    }

    /// The gradient by the input.
    pub fn input(&self) -> &[S::Real] {
        &self.gradient[..self.recorder.unknowns]
    }

    /// The gradient by the arguments listed in `parameters(..)`: their reals, end to end, in that order.
    pub fn parameters(&self) -> &[S::Real] {
        &self.gradient[self.recorder.unknowns..]
    }
}

impl<S: Signature> Invalidate for Pullback<S> {
    fn invalidate(&mut self) {
        self.recorder.invalidate();
        self.gradient.invalidate();
    }
}

impl<S: Signature> fmt::Debug for Pullback<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.recorder.debug("Pullback", f)
    }
}
