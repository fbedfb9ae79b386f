//! For a twin that calls a bound function: flattens the arguments into numbers, and runs that function on their values.

#![allow(missing_docs, reason = "it is hidden from users")]

use super::parameters::Given;
use super::signature::Slices;
use crate::active::{Active, Mode, Numbers};
use crate::base::Error;
use crate::ops::Real;
use crate::plan::function::Runs;
use crate::plan::{BoundArgument, Inputs, Outputs, Signature};

/// Active numbers, end to end.
#[derive(Clone, Default)]
pub struct Carried<T: Real, M: Mode>(pub(crate) Vec<Active<T, M>>);

impl<T: Real, M: Mode> Carried<T, M> {
    /// Appends the numbers of a parameter, and returns what a bound function holds in its place.
    pub fn parameter<P>(&mut self, value: impl Numbers<T, M>) -> Given<P> {
        Given::Seeded(self.append(value))
    }

    /// Appends the numbers of `value`, and returns how many they are.
    pub(super) fn append(&mut self, value: impl Numbers<T, M>) -> usize {
        let before = self.0.len();
        value.append_to(&mut self.0);
        self.0.len() - before
    }
}

/// The values of an input.
#[derive(Clone, Copy)]
pub(crate) struct FlatInput<'a, T> {
    pub(crate) reals: &'a [T],
    /// For each slice, the number of its reals, and of those that make an element.
    pub(crate) spans: &'a [(usize, usize)],
}

impl<T: Copy> Slices<T> for FlatInput<'_, T> {
    fn reals(&self) -> impl Iterator<Item = (&[T], usize)>
    where
        T: 'static,
    {
        self.spans.iter().scan(self.reals, |rest, &(reals, parts)| Some((rest.split_off(..reals)?, parts)))
    }
}

/// A bound function, with these values for the reals of its parameters.
pub(crate) struct Plain<'a, F, T> {
    pub(crate) bound: &'a F,
    pub(crate) parameters: &'a [T],
}

impl<S: Signature, F: Runs<S>> Runs<S> for Plain<'_, F, S::Real> {
    fn output_length(&self) -> Option<usize> {
        self.bound.output_length()
    }

    fn list_parameters(&self, each: &mut dyn FnMut(&[S::Real])) {
        each(self.parameters);
    }

    fn list_arguments(&self, each: &mut dyn FnMut(BoundArgument)) {
        self.bound.list_arguments(each);
    }

    fn run<M: Mode>(
        &self,
        inputs: Inputs<'_, S::Real, M>,
        outputs: Outputs<'_, S::Real, M>,
        scratch: &mut S::Scratch<M>,
    ) -> Result<(), Error> {
        let mut spare = Vec::new();
        let parameters = inputs.seeded_or(self.parameters.iter(), &mut spare);
        self.bound.run(Inputs { parameters, ..inputs }, outputs, scratch)
    }
}
