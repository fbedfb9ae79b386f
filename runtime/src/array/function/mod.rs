//! A function of arrays with its constants bound.
//!
//! `traced` runs it to get a graph. `derivatives` returns that graph's derivatives as lazy arrays, and `compiled` makes
//! plans of them. A Jacobian gets its structure from `pattern` and its directions from `seeds`.

mod arguments;
mod compiled;
mod derivatives;
mod pattern;
mod seeds;
mod traced;

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;

pub use arguments::Outcome;
use arguments::{Arguments, Held, Output, Supplies};
pub use compiled::{Compiled, WithGradient, WithJacobian, WithValue};
pub use derivatives::Pullback;
use traced::Traced;

use super::raw::Raw;
use super::{Array, symbol};
use crate::active::Parts;
use crate::backend::Device;
use crate::base::Error;
use crate::plan::{NeedsOutputs, Ready};

type DeviceOf<Y> = <Y as Output>::Device;
type RealOf<Y> = <<Y as Output>::Element as Parts>::Real;

/// Calls the function with its constants, inputs and parameters, and with zeros for an output in place.
type ArrayCall<X, Y, P, Constants> =
    fn(&Constants, <X as Arguments<Y>>::Traced, <P as Arguments<Y>>::Traced, Y) -> Result<Y, Error>;

/// What `bind` returns for a function from the arrays `X` to the array `Y`, with parameters `P`.
///
/// `X` and `P` are tuples unless they have one member. Wherever a method takes an `x`, pass a reference to an
/// array, a [`DeviceSlice`](crate::DeviceSlice) for a vector, or a tuple of these.
///
/// The `compile` methods give plans to evaluate again and again. The others give arrays, and so can be called
/// within a function that is itself differentiated. Each call runs the function once, to see what it does.
pub struct Bound<X: Arguments<Y>, Y: Output, P: Arguments<Y>, Constants, Outputs = Ready> {
    constants: Constants,
    parameters: Vec<Held<DeviceOf<Y>>>,
    call: ArrayCall<X, Y, P, Constants>,
    outputs: Option<usize>,
    state: PhantomData<Outputs>,
}

/// What `bind` calls.
pub fn bound<X: Arguments<Y>, Y: Output, P: Arguments<Y>, Constants, Outputs>(
    constants: Constants,
    parameters: impl Supplies<P, DeviceOf<Y>>,
    call: ArrayCall<X, Y, P, Constants>,
) -> Bound<X, Y, P, Constants, Outputs> {
    let parameters = parameters.each().map(Held::from).collect();
    Bound { constants, parameters, call, outputs: None, state: PhantomData }
}

impl<X: Arguments<Y>, Y: Output, P: Arguments<Y>, Constants> Bound<X, Y, P, Constants, NeedsOutputs> {
    /// Sets the length of the vector that an in-place function writes to. Every other method needs it.
    pub fn outputs(self, length: usize) -> Bound<X, Y, P, Constants> {
        let Self { constants, parameters, call, .. } = self;
        Bound { constants, parameters, call, outputs: Some(length), state: PhantomData }
    }
}

/// The arguments of one call: the inputs, and after them the parameters.
struct Point<D: Device> {
    arguments: Vec<Raw<D>>,
    inputs: usize,
}

impl<D: Device> Point<D> {
    fn device(&self) -> &D {
        &self.arguments[0].device
    }

    fn inputs(&self) -> Range<usize> {
        0..self.inputs
    }

    fn parameters(&self) -> Range<usize> {
        self.inputs..self.arguments.len()
    }
}

impl<X: Arguments<Y>, Y: Output, P: Arguments<Y>, Constants> Bound<X, Y, P, Constants> {
    fn point(&self, x: impl Supplies<X, DeviceOf<Y>>) -> Result<Point<DeviceOf<Y>>, Error> {
        let inputs: Vec<_> = x.each().map(Held::from).collect();
        let device = match inputs.first() {
            Some(Held::Array(first)) => first.clone()?.device,
            _ => return Err(Error::Internal { message: "a function's first input is no array".into() }),
        };
        let arguments = inputs.iter().chain(&self.parameters).map(|held| held.on(&device));
        Ok(Point { arguments: arguments.collect::<Result<_, _>>()?, inputs: inputs.len() })
    }

    fn trace(&self, arguments: &[Raw<DeviceOf<Y>>]) -> Result<Traced<DeviceOf<Y>>, Error> {
        Traced::new(arguments, |stand_ins| {
            let parameters =
                stand_ins[stand_ins.len() - self.parameters.len()..].iter().zip(&self.parameters);
            let numbers = parameters.filter(|(_, held)| matches!(held, Held::Number(_)));
            let zeros = Array::<Y::Element, _>::zeros(&stand_ins[0].device, [self.outputs.unwrap_or(0)]);
            let output =
                symbol::with_scalars(numbers.map(|(number, _)| number.clone()).collect(), &|symbols| {
                    let mut next = in_turn(stand_ins.to_vec());
                    let (x, p) = (X::traced(&mut next, symbols), P::traced(&mut next, symbols));
                    (self.call)(&self.constants, x, p, Y::from_raw(zeros.raw.clone()))
                        .map(|y| y.raw().clone())
                })?;
            match (output.node().map(|_| output.len())?, self.outputs) {
                (found, Some(expected)) if found != expected => Err(Error::OutputLength { expected, found }),
                _ => Ok(output),
            }
        })
    }
}

/// Hands out `items`, of which there is one for each member of a tuple.
fn in_turn<T>(items: Vec<T>) -> impl FnMut() -> T {
    let mut items = items.into_iter();
    move || items.next().expect("the type of the arguments gives their number")
}

impl<X: Arguments<Y>, Y: Output, P: Arguments<Y>, Constants, Outputs> fmt::Debug
    for Bound<X, Y, P, Constants, Outputs>
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bound").field("outputs", &self.outputs).finish_non_exhaustive()
    }
}
