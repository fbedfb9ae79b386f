//! Swaps the roles of a function's input and its parameters, for derivatives by the parameters.

use std::marker::PhantomData;

use super::signature::Slices;
use crate::active::{Active, Mode};
use crate::base::Error;
use crate::plan::function::Runs;
use crate::plan::{BoundArgument, Function, Inputs, Outputs, Signature};

/// Stands in a plan for the function `S` as one of its parameters. See
/// [`by_parameters`](crate::Derivatives::by_parameters).
#[derive(Debug)]
pub struct ByParameters<S>(PhantomData<S>);

impl<S: Signature> Signature for ByParameters<S> {
    type Real = S::Real;
    type Input<'a> = &'a [S::Real];
    type Output = S::Output;
    type Entry = S::Real;
    /// The former input, its lengths, and the function's own scratch.
    type Scratch<M: Mode> = (Vec<Active<S::Real, M>>, Vec<usize>, S::Scratch<M>);
}

/// `f` at the input `x`.
pub(crate) struct AtInput<'a, 'x, S: Signature, F> {
    pub(crate) f: &'a F,
    pub(crate) x: S::Input<'x>,
}

impl<S: Signature, F: Runs<S>> Runs<ByParameters<S>> for AtInput<'_, '_, S, F> {
    fn output_length(&self) -> Option<usize> {
        self.f.output_length()
    }

    fn list_parameters(&self, each: &mut dyn FnMut(&[S::Real])) {
        self.x.reals().for_each(|(values, _)| each(values));
    }

    /// The former input is only numbers.
    fn list_arguments(&self, _: &mut dyn FnMut(BoundArgument)) {}

    fn run<M: Mode>(
        &self,
        inputs: Inputs<'_, S::Real, M>,
        outputs: Outputs<'_, S::Real, M>,
        (spare, lengths, scratch): &mut <ByParameters<S> as Signature>::Scratch<M>,
    ) -> Result<(), Error> {
        let (mut expected, found) = (0, inputs.numbers.len());
        self.f.list_parameters(&mut |reals| expected += reals.len());
        if found != expected {
            return Err(Error::InputLength { input: 0, expected, found });
        }
        lengths.clear();
        lengths.extend(self.x.reals().map(|(values, parts)| values.len() / parts));
        let x = inputs.seeded_or(self.x.reals().flat_map(|(values, _)| values), spare);
        self.f.run(Inputs::new(x, lengths).with_parameters(inputs.numbers), outputs, scratch)
    }
}

impl<S: Signature, F: Runs<S>> Function<ByParameters<S>> for AtInput<'_, '_, S, F> {}
