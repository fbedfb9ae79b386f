//! A bound function whose parameters can be set afterwards, as those of a compiled plan can.

use super::parameters::Listed;
use crate::active::Mode;
use crate::base::Error;
use crate::plan::function::Runs;
use crate::plan::{BoundArgument, Function, Inputs, Outputs, ParameterLengths, Signature};

/// The reals of each parameter, in the order of `parameters(..)`.
pub(crate) struct ParameterValues<T>(Vec<Vec<T>>, ParameterLengths);

impl<T: Clone> ParameterValues<T> {
    pub(crate) fn of<S: Signature<Real = T>>(f: &impl Runs<S>) -> Self {
        let mut lists = Vec::new();
        f.list_parameters(&mut |reals| lists.push(reals.to_vec()));
        Self(lists, ParameterLengths::of(f))
    }

    #[cfg(feature = "diffsol")]
    pub(crate) fn reals_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.iter_mut().flatten()
    }

    /// Fails, and changes nothing, if the number of `values` or a length differs.
    pub(crate) fn set(&mut self, values: &impl Listed<T>) -> Result<(), Error> {
        self.1.check(|each| values.list(each))?;
        self.0.clear();
        values.list(&mut |reals| self.0.push(reals.to_vec()));
        Ok(())
    }
}

impl<T> Listed<T> for &ParameterValues<T> {
    fn list(&self, each: &mut dyn FnMut(&[T])) {
        self.0.iter().for_each(|reals| each(reals));
    }
}

/// `f`, with `parameters` in place of those that it was bound to.
pub(crate) struct Rebound<F, T> {
    pub(crate) f: F,
    pub(crate) parameters: ParameterValues<T>,
}

impl<S: Signature, F: Runs<S>> Runs<S> for Rebound<F, S::Real> {
    fn output_length(&self) -> Option<usize> {
        self.f.output_length()
    }

    fn list_parameters(&self, each: &mut dyn FnMut(&[S::Real])) {
        (&self.parameters).list(each);
    }

    fn list_arguments(&self, each: &mut dyn FnMut(BoundArgument)) {
        self.f.list_arguments(each);
    }

    fn run<M: Mode>(
        &self,
        inputs: Inputs<'_, S::Real, M>,
        outputs: Outputs<'_, S::Real, M>,
        scratch: &mut S::Scratch<M>,
    ) -> Result<(), Error> {
        let mut spare = Vec::new();
        let parameters = inputs.seeded_or(self.parameters.0.iter().flatten(), &mut spare);
        self.f.run(inputs.with_parameters(parameters), outputs, scratch)
    }
}

impl<S: Signature, F: Runs<S>> Function<S> for Rebound<F, S::Real> {}
