//! Products with the Hessian, with no matrix and no pattern.

use std::fmt;

use num_traits::{One, Zero};

use super::linearization::multiply;
use super::recorder::{Recorder, narrow, widen};
use crate::active::reverse::{Curvature, Hessian, SweepBuffers};
use crate::base::Error;
use crate::plan::model::call::Invalidate;
use crate::plan::{Function, Signature};

/// The Hessian of the function `S` at one point, known by its products.
///
/// An evaluation runs the function once and gives the gradient. Each product then takes two sweeps over the
/// operations that lead to a nonlinear one. Nothing allocates, unless a path is over twice as long as any
/// before it.
///
/// ```
/// use sparse_jacobian::prelude::*;
///
/// #[sparse_jacobian]
/// fn energy(x: &[f64]) -> f64 {
///     x[0] * x[0] * x[1]
/// }
///
/// let mut plan = energy::bind().prepare_hvp(&[1.0, 1.0])?;
/// plan.evaluate(&energy::bind(), &[2.0, 3.0])?;
/// assert_eq!(plan.gradient(), [12.0, 4.0]);
/// assert_eq!(plan.hvp(&[1.0, 0.0])?, [6.0, 4.0]);
/// # Ok::<(), sparse_jacobian::Error>(())
/// ```
pub struct HvpPlan<S: Signature> {
    pub(super) recorder: Recorder<S, true>,
    pub(super) curvature: Curvature,
    work: SweepBuffers<f64>,
    gradient: Vec<S::Real>,
    product: Vec<S::Real>,
}

/// A multiplier for each real of the output, or `None` for a function that returns one number.
pub(super) type Multipliers<'a, S> = Option<&'a [<S as Signature>::Real]>;

impl<S: Signature> HvpPlan<S> {
    pub(crate) fn new(
        f: &impl Function<S>,
        x: S::Input<'_>,
        multipliers: Multipliers<'_, S>,
    ) -> Result<Self, Error> {
        let mut recorder = Recorder::new(f, x, false)?;
        recorder.record(f, x)?;
        let zeros = vec![S::Real::zero(); recorder.unknowns];
        let (curvature, work) = Default::default();
        let mut plan = Self { recorder, curvature, work, gradient: zeros.clone(), product: zeros };
        plan.check(f, x, multipliers)?;
        plan.differentiate(f, x, multipliers)?;
        Ok(plan)
    }

    pub(super) fn check(
        &self,
        f: &impl Function<S>,
        x: S::Input<'_>,
        multipliers: Multipliers<'_, S>,
    ) -> Result<(), Error> {
        self.recorder.check(f, x)?;
        match multipliers {
            Some(multipliers) => {
                Error::check_vector("the multipliers", self.recorder.value.len(), multipliers.len())
            }
            None => Error::check_scalar(self.recorder.value.len()),
        }
    }

    /// Runs the function, and tells whether its tape has a new structure.
    pub(super) fn run(
        &mut self,
        f: &impl Function<S>,
        x: S::Input<'_>,
        multipliers: Multipliers<'_, S>,
    ) -> Result<bool, Error> {
        self.recorder.record(f, x)?;
        self.differentiate(f, x, multipliers)
    }

    fn differentiate(
        &mut self,
        f: &impl Function<S>,
        x: S::Input<'_>,
        multipliers: Multipliers<'_, S>,
    ) -> Result<bool, Error> {
        let changed = self.weigh(multipliers, true)?;
        Ok(changed | (self.recorder.record_one_side(f, x)? && self.weigh(multipliers, false)?))
    }

    fn weigh(&mut self, multipliers: Multipliers<'_, S>, takes_gradient: bool) -> Result<bool, Error> {
        let changed = self.recorder.tape.take_structure_changed();
        let (tape, one) = (&self.recorder.tape, [S::Real::one()]);
        self.curvature.update(tape, changed)?;
        let seed = |slots: &mut [f64]| widen(multipliers.unwrap_or(&one), slots);
        let gradient = self.curvature.weigh(tape, self.work.fit_both(tape)?, seed)?;
        if takes_gradient {
            narrow(gradient, &mut self.gradient);
        }
        Ok(changed)
    }

    /// Moves to the point `x`. `f` may be bound to other constants than before, and may take any other path.
    ///
    /// # Errors
    /// If the value is not one real number, a length differs from the plan's, or the function fails. The plan
    /// stays usable, and until then gives either its previous results or NaNs.
    pub fn evaluate(&mut self, f: &impl Function<S>, x: S::Input<'_>) -> Result<(), Error> {
        self.check(f, x, None)?;
        self.whole_or_nan(|plan| plan.run(f, x, None).map(drop))
    }

    /// The same for the sum of the outputs, each times its multiplier.
    ///
    /// # Errors
    /// As for [`evaluate`](Self::evaluate), but there must be a multiplier for each real of the output.
    pub fn evaluate_lagrangian(
        &mut self,
        f: &impl Function<S>,
        x: S::Input<'_>,
        multipliers: &[S::Real],
    ) -> Result<(), Error> {
        self.check(f, x, Some(multipliers))?;
        self.whole_or_nan(|plan| plan.run(f, x, Some(multipliers)).map(drop))
    }

    /// The function's value at the last point.
    pub fn value(&self) -> &[S::Output] {
        self.recorder.elements()
    }

    /// The gradient at the last point.
    pub fn gradient(&self) -> &[S::Real] {
        &self.gradient
    }

    /// The product `H v`.
    ///
    /// # Errors
    /// If `v` does not have a number for each real of the input.
    pub fn hvp(&mut self, v: &[S::Real]) -> Result<&[S::Real], Error> {
        Error::check_vector("the direction", self.recorder.unknowns, v.len())?;
        let hessian = self.recorder.is_whole.then_some(Hessian(&self.curvature));
        Ok(multiply(hessian, v, &mut self.work, &mut self.product, v.len()))
    }
}

impl<S: Signature> Invalidate for HvpPlan<S> {
    fn invalidate(&mut self) {
        self.recorder.invalidate();
        self.gradient.invalidate();
    }
}

impl<S: Signature> fmt::Debug for HvpPlan<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.recorder.debug("HvpPlan", f)
    }
}
