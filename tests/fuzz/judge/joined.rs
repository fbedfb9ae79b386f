//! Joins the functions of many programs into one, which chooses among them by a seed.
//!
//! Plans are generic over the function. Built anew for each program, they would take longer than its twins do.

#![allow(unused, reason = "only the generated crate joins functions")]

pub use sparse_jacobian::__twin::{BoundArgument, Inputs, Mode, Model, Outputs, bound};
pub use sparse_jacobian::{Bound, Error, Function, NeedsOutputs, Signature};

/// A program's seed, and its parameters `t` and `p`.
pub type Choice<R> = (u64, R, &'static [R]);

/// `outputs` is the length of the output, if the program works in place.
pub fn bind<S: Signature>(choice: Choice<S::Real>, outputs: Option<usize>) -> Bound<S, Choice<S::Real>> {
    match outputs {
        Some(length) => bound::<S, _, NeedsOutputs>(choice).outputs(length),
        None => bound(choice),
    }
}

// The next three name a bound function's hidden methods, which only generic code can do.

pub fn parameters<S: Signature>(f: impl Function<S>, each: &mut dyn FnMut(&[S::Real])) {
    f.list_parameters(each);
}

pub fn arguments<S: Signature>(f: impl Function<S>, each: &mut dyn FnMut(BoundArgument)) {
    f.list_arguments(each);
}

pub fn run<S: Signature, M: Mode>(
    f: impl Function<S>,
    inputs: Inputs<'_, S::Real, M>,
    outputs: Outputs<'_, S::Real, M>,
) -> Result<(), Error> {
    f.run(inputs, outputs, &mut Default::default())
}

/// Defines the function `$name`. All those in it have the types of `$like`, and are bound to `$t` and `$p`.
macro_rules! join {
    ($name:ident like $like:ty, |$t:ident, $p:ident| $($seed:literal => $bound:expr,)*) => {
        struct $name;

        const _: () = {
            use $crate::judge::joined::*;
            type Real = <$like as Signature>::Real;

            impl Signature for $name {
                type Real = Real;
                type Input<'a> = <$like as Signature>::Input<'a>;
                type Output = <$like as Signature>::Output;
                type Entry = <$like as Signature>::Entry;
                type Scratch<M: Mode> = ();
            }

            impl Model<Choice<Real>> for $name {
                fn parameters(&(seed, $t, $p): &Choice<Real>, each: &mut dyn FnMut(&[Real])) {
                    match seed { $($seed => parameters($bound, each),)* _ => unreachable!() }
                }

                fn arguments(&(seed, $t, $p): &Choice<Real>, each: &mut dyn FnMut(BoundArgument)) {
                    match seed { $($seed => arguments($bound, each),)* _ => unreachable!() }
                }

                fn run<M: Mode>(
                    &(seed, $t, $p): &Choice<Real>,
                    inputs: Inputs<'_, Real, M>,
                    outputs: Outputs<'_, Real, M>,
                    (): &mut (),
                ) -> Result<(), Error> {
                    match seed { $($seed => run($bound, inputs, outputs),)* _ => unreachable!() }
                }
            }
        };
    };
}
pub(crate) use join;
