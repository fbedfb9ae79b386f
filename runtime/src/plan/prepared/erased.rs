//! The user's function behind a trait object, so that the engines are compiled once, with the library.
//!
//! Generic over the function, they would be compiled anew in each user's crate, and take as long as the twins do.

use std::any::Any;
use std::cell::RefCell;
use std::marker::PhantomData;

use super::forward::engine::built;
use crate::active::reverse::Linearize;
use crate::active::{Duals, Element, Fast, Mode, Parts, SparseDuals, StrongZero};
use crate::base::Error;
use crate::ops::Real;
use crate::plan::{BoundArgument, Inputs, Outputs, Runs, Signature};
use crate::trace::Record;

/// The signature of any function, as one from a slice of reals to reals.
pub(super) struct ErasedSignature<T>(PhantomData<T>);

impl<T: Real + Element<Real = T>> Signature for ErasedSignature<T> {
    type Real = T;
    type Input<'a> = &'a [T];
    type Output = T;
    type Entry = T;
    type Scratch<M: Mode> = ();
}

/// A function with its constants bound, and what it needs to run.
pub(super) struct BoundTwins<'a, S: Signature, F> {
    pub(super) f: &'a F,
    /// Of each input, in elements.
    pub(super) lengths: &'a [usize],
    pub(super) scratch: RefCell<&'a mut Scratches<S>>,
}

/// It is never inlined, so that modes which are the same type share one copy of the twin.
#[inline(never)]
fn run<S: Signature, M: Mode>(
    f: &impl Runs<S>,
    inputs: Inputs<'_, S::Real, M>,
    outputs: Outputs<'_, S::Real, M>,
    scratch: &mut S::Scratch<M>,
) -> Result<(), Error> {
    f.run(inputs, outputs, scratch)
}

type TwinMethod<T, M> = fn(&dyn Twins<T>, Inputs<'_, T, M>, Outputs<'_, T, M>) -> Result<(), Error>;

/// Defines all that has one part for each of these modes.
macro_rules! modes {
    ($($name:ident: $mode:ty,)*) => {
        /// A function in each mode that a prepared Jacobian may run it in.
        pub(super) trait Twins<T: Real> {
            /// In reals, for a function that works in place.
            fn output_reals(&self) -> Option<usize>;
            fn record(&self, inputs: Inputs<'_, T, Record>, outputs: Outputs<'_, T, Record>) -> Result<(), Error>;
            $(fn $name(&self, inputs: Inputs<'_, T, $mode>, outputs: Outputs<'_, T, $mode>) -> Result<(), Error>;)*
        }

        /// The function's scratch arguments in the modes that run again and again.
        pub(super) struct Scratches<S: Signature> {
            $($name: S::Scratch<$mode>,)*
        }

        impl<S: Signature> Default for Scratches<S> {
            fn default() -> Self {
                Self { $($name: Default::default(),)* }
            }
        }

        impl<S: Signature, F: Runs<S>> Twins<S::Real> for BoundTwins<'_, S, F> {
            fn output_reals(&self) -> Option<usize> {
                self.f.output_length().map(|length| length * S::Output::PARTS)
            }

            fn record(&self, inputs: Inputs<'_, S::Real, Record>, outputs: Outputs<'_, S::Real, Record>) -> Result<(), Error> {
                run(self.f, inputs.with_lengths(self.lengths), outputs, &mut Default::default())
            }

            $(fn $name(&self, inputs: Inputs<'_, S::Real, $mode>, outputs: Outputs<'_, S::Real, $mode>) -> Result<(), Error> {
                run(self.f, inputs.with_lengths(self.lengths), outputs, &mut self.scratch.borrow_mut().$name)
            })*
        }

        fn method_for<T: Real, M: Mode>() -> TwinMethod<T, M> {
            let record: TwinMethod<T, Record> = |twins, inputs, outputs| twins.record(inputs, outputs);
            $(let $name: TwinMethod<T, $mode> = |twins, inputs, outputs| twins.$name(inputs, outputs);)*
            let methods = [&record as &dyn Any, $(&$name),*];
            *methods.into_iter().find_map(<dyn Any>::downcast_ref).expect("the engines use only the listed modes")
        }
    };
}

modes! {
    one_block: Duals<{ built(1) }, Fast>,
    two_blocks: Duals<{ built(2) }, Fast>,
    three_blocks: Duals<{ built(3) }, Fast>,
    four_blocks: Duals<{ built(4) }, Fast>,
    strong_zero: Duals<1, StrongZero>,
    sparse: SparseDuals,
    linearize: Linearize<false>,
}

impl<T: Real + Element<Real = T>> Runs<ErasedSignature<T>> for &dyn Twins<T> {
    fn output_length(&self) -> Option<usize> {
        self.output_reals()
    }

    /// A Jacobian does not follow the parameters.
    fn list_parameters(&self, _: &mut dyn FnMut(&[T])) {}

    /// Only a compiled route watches its constants.
    fn list_arguments(&self, _: &mut dyn FnMut(BoundArgument)) {}

    fn run<M: Mode>(
        &self,
        inputs: Inputs<'_, T, M>,
        outputs: Outputs<'_, T, M>,
        (): &mut (),
    ) -> Result<(), Error> {
        method_for::<T, M>()(*self, inputs, outputs)
    }
}
