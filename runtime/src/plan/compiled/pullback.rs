//! The compiled gradient of a weighted sum of the Jacobian's entries.

use sprs::CsMatView;

use super::Point;
use super::pipeline::DERIVATIVE;
use super::runner::{Runner, VectorArgument, compiled_plans};
use super::transforms::Derivative;
use crate::active::Parts;
use crate::backend::{Device, DeviceSlice};
use crate::base::Error;
use crate::plan::{Runs, Signature};

const WEIGHTS: &str = "the weights";

/// The gradient of `sum(W * J)`, entry by entry, as kernels, from
/// [`compile_pullback`](crate::Derivatives::compile_pullback). It is the compiled form of [`Pullback`](crate::Pullback).
pub struct CompiledPullback<S: Signature, D: Device> {
    runner: Runner<S, D>,
}

impl<S: Signature, D: Device> CompiledPullback<S, D> {
    pub(crate) fn new(
        f: &impl Runs<S>,
        device: &D,
        x: S::Input<'_>,
        weights: CsMatView<'_, S::Entry>,
    ) -> Result<Self, Error> {
        // The parts of a complex entry are the first column of its real block.
        let parts = S::Entry::PARTS;
        let reals = |(_, (row, column))| (0..parts).map(move |part| (row * parts + part, column * parts));
        let places: Vec<(usize, usize)> = weights.iter().flat_map(reals).collect();
        let derivative = Derivative::Pullback { places: &places, shape: weights.shape(), parts };
        let weights = VectorArgument::on_host::<S::Real>(WEIGHTS, bytemuck::cast_slice(weights.data()));
        Ok(Self { runner: Runner::new(f, device, x, &derivative, &[weights])? })
    }

    /// Computes the gradient at `x`, for `weights` in the places and order of the first ones' stored entries.
    ///
    /// They may be on the plan's device, as the entries of a compiled Jacobian are.
    ///
    /// # Errors
    /// As for [`Compiled::evaluate`](crate::Compiled::evaluate).
    pub fn evaluate(
        &mut self,
        x: impl Point<S::Input<'static>, D>,
        weights: impl Point<&'static [S::Entry], D>,
    ) -> Result<(), Error> {
        self.runner.evaluate(&x, &[self.runner.argument(WEIGHTS, &weights)?])
    }

    /// The gradient by the input.
    pub fn input(&self) -> DeviceSlice<'_, S::Real, D> {
        self.gradients().0
    }

    /// The gradient by the arguments listed in `parameters(..)`: their reals, end to end, in that order.
    pub fn parameters(&self) -> DeviceSlice<'_, S::Real, D> {
        self.gradients().1
    }

    fn gradients(&self) -> (DeviceSlice<'_, S::Real, D>, DeviceSlice<'_, S::Real, D>) {
        let both = self.runner.output(DERIVATIVE);
        both.split_at(both.len() - self.runner.parameter_count())
    }
}

compiled_plans!(CompiledPullback);
