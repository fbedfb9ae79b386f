//! Numbers that are not known yet: the elements that a map sees, and parameters that are no arrays.
//!
//! All symbols that are alive together are leaves of one tape, so that a map can capture a parameter.
//! The first leaves serve one map after another. The rest are handed to parameters.

use std::any::Any;
use std::cell::RefCell;
use std::panic::Location;
use std::rc::Rc;

use num_complex::Complex;

use super::raw::Raw;
use crate::graph::{self, Node, Recorded, Tape, Trace};
use crate::kernel::{Body, Precision, Value};
use crate::number::{Active, ActiveComplex, Real};
use crate::plan::{Inputs, Parts};
use crate::{Device, Element, Error};

/// Stands for a `T` in a [`map`](super::Array::map), and notes what is done to it.
///
/// It has the operators and methods of `T`, and mixes with plain numbers. It cannot be stored beyond the map.
pub type Symbol<T> = <T as Parts>::Lifted<Trace>;

/// The most reals that one map takes, and the most in parameters that are no arrays.
const MOST_REALS: usize = 256;

/// A map's function runs on this value, which lies in the domain of most functions.
const SAMPLE: f64 = 0.5;

#[derive(Clone, Default)]
struct Scope {
    /// For each leaf of a parameter: an array with no axes, and which part of it.
    scalars: Vec<(Rc<dyn Any>, usize)>,
    in_map: bool,
}

thread_local! {
    /// It is there while a tape is open.
    static SCOPE: RefCell<Option<Scope>> = const { RefCell::new(None) };
}

/// Hands out the symbols of consecutive leaves.
pub struct Symbols(usize);

impl Symbols {
    pub fn take<T: Element>(&mut self) -> Symbol<T> {
        let leaf = |number| Recorded { value: SAMPLE, node: Tape::leaf(number, true) }.active();
        let parts = [self.0, self.0 + 1].map(leaf);
        self.0 += T::PARTS;
        Inputs::new(&parts, &[1]).slice::<T>()[0]
    }
}

/// What the function of a map may give: a real or a complex number of this precision.
#[diagnostic::on_unimplemented(
    message = "a map over `{R}` cannot give `{Self}`",
    note = "give an `{R}` or a `Complex<{R}>`; for several results, use several maps, which share their work"
)]
pub trait Yielded<R> {
    type Element: Element;

    #[doc(hidden)]
    fn parts(self) -> Vec<Recorded>;
}

macro_rules! yielded {
    ($($type:ty => $element:ty: |$number:ident| [$($part:expr),*];)*) => {$(
        impl<R: Real> Yielded<R> for $type
        where
            $element: Element,
        {
            type Element = $element;

            fn parts(self) -> Vec<Recorded> {
                let $number = self;
                vec![$(Recorded::of::<R, Trace>($part)),*]
            }
        }
    )*};
}

yielded! {
    R => R: |x| [Active::constant(x)];
    Active<R, Trace> => R: |x| [x];
    Complex<R> => Complex<R>: |z| [Active::constant(z.re), Active::constant(z.im)];
    ActiveComplex<R, Trace> => Complex<R>: |z| [z.re, z.im];
}

/// Runs `work` in the scope that `change` makes of the present one, on the open tape or on a new one.
fn within<R>(
    precision: Precision,
    change: &dyn Fn(&mut Scope) -> Result<(), Error>,
    work: &dyn Fn() -> Result<R, Error>,
) -> Result<R, Error> {
    /// An arm that is not taken may unwind.
    struct Restore(Option<Scope>);

    impl Drop for Restore {
        fn drop(&mut self) {
            SCOPE.set(self.0.take());
        }
    }

    let outer = Restore(SCOPE.with_borrow(Clone::clone));
    let mut scope = outer.0.clone().unwrap_or_default();
    change(&mut scope)?;
    SCOPE.set(Some(scope));
    let checked = || work().and_then(|result| graph::peek(&[], |tape, _| replayable(tape)).map(|()| result));
    if outer.0.is_some() {
        return checked();
    }
    let mut outcome = None;
    let start = || Tape::new(&[SAMPLE; 2 * MOST_REALS], 2 * MOST_REALS, precision == Precision::Single);
    graph::trace(graph::Arms::Every, &start, &mut || {
        outcome = Some(checked());
        Ok(Vec::new())
    })?;
    outcome.expect("a trace runs its function")
}

fn replayable(tape: &Tape) -> Result<(), Error> {
    if let Some(&(_, callee)) = tape.lowered.first() {
        return Err(callee.into());
    }
    tape.checks.first().map_or(Ok(()), |check| Err(Error::NotElementwise { location: check.site }))
}

/// Runs `function` with a symbol for each of `scalars`.
pub fn with_scalars<D: Device>(
    scalars: Vec<Raw<D>>,
    function: &dyn Fn(&mut Symbols) -> Result<Raw<D>, Error>,
) -> Result<Raw<D>, Error> {
    let first = MOST_REALS + SCOPE.with_borrow(|scope| scope.as_ref().map_or(0, |scope| scope.scalars.len()));
    let Some(scalar) = scalars.first() else { return function(&mut Symbols(first)) };
    let declare = |scope: &mut Scope| {
        for scalar in &scalars {
            let shared: Rc<dyn Any> = Rc::new(scalar.clone());
            scope.scalars.extend((0..scalar.node()?.layout.parts).map(|part| (shared.clone(), part)));
        }
        Error::check_limit("parameters that are no arrays", scope.scalars.len(), MOST_REALS)
    };
    within(scalar.node()?.precision, &declare, &|| function(&mut Symbols(first)))
}

/// The array of what `function` makes of the symbols for one or more `arrays`.
#[track_caller]
pub fn mapped<D: Device>(
    arrays: &[&Raw<D>],
    function: &dyn Fn(&mut Symbols) -> Vec<Recorded>,
) -> Result<Raw<D>, Error> {
    // For each of the map's own leaves: which input, and which part of it.
    let mut leaves = Vec::new();
    for (input, array) in arrays.iter().enumerate() {
        leaves.extend((0..array.node()?.layout.parts).map(|part| (input, part)));
    }
    Error::check_limit("reals in one map", leaves.len(), MOST_REALS)?;
    let location = Location::caller();
    let enter = |scope: &mut Scope| match std::mem::replace(&mut scope.in_map, true) {
        true => Err(Error::NotElementwise { location }),
        false => Ok(()),
    };
    let code = || Ok(graph::peek(&function(&mut Symbols(0)), Code::new));
    let Code { body, results, loads } = within(arrays[0].node()?.precision, &enter, &code)?;

    let mut inputs: Vec<Raw<D>> = arrays.iter().copied().cloned().collect();
    let mut source = |leaf: usize| {
        let Some(scalar) = leaf.checked_sub(MOST_REALS) else { return leaves.get(leaf).copied() };
        let (array, part) = SCOPE.with_borrow(|scope| scope.as_ref()?.scalars.get(scalar).cloned())?;
        inputs.push(array.downcast_ref::<Raw<D>>()?.clone());
        Some((inputs.len() - 1, part))
    };
    let Some(sources) = loads.into_iter().map(&mut source).collect::<Option<Vec<_>>>() else {
        return Err(Error::NotElementwise { location });
    };
    Raw::elementwise(&inputs.iter().collect::<Vec<_>>(), &mut |graph, values| {
        Ok(graph.body().inline(&body, &results, |_, load| values[sources[load].0][sources[load].1]))
    })
}

/// The part of a tape that some results need.
struct Code {
    body: Body,
    results: Vec<Value>,
    /// The leaf that each load stands for.
    loads: Vec<usize>,
}

impl Code {
    fn new(tape: &Tape, results: &[Node]) -> Self {
        let (mut body, mut loads) = (Body::default(), Vec::new());
        let results = tape.to_body(results, &mut body, |body, leaf| {
            loads.push(leaf);
            body.load(loads.len() - 1)
        });
        Self { body, results, loads }
    }
}
