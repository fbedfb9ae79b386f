//! Numbers that are not known yet: the elements that a map sees, and parameters that are no arrays.
//!
//! Each map is a run of its own, on a tape of its own, so no other job on its thread can disturb it. Only one that
//! turns out to use a parameter is run again, on the tape of the function that has the parameter.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;

use num_complex::Complex;

use super::code::Code;
use super::raw::Raw;
use crate::active::{Active, ActiveComplex, Element, Parts, catching_faults};
use crate::backend::Device;
use crate::base::Error;
use crate::base::run::{OnExit, Stamped};
use crate::ir::Precision;
use crate::ops::Real;
use crate::plan::Inputs;
use crate::trace::{self, Arms, OpTape, Recorded, Trace};

/// Stands for a `T` in a [`map`](super::Array::map), and notes what is done to it.
///
/// It has the operators and methods of `T`, and mixes with plain numbers. It cannot be stored beyond the map.
///
/// # Panics
/// If it is computed with on another thread, or where no map or recording runs. One that is made of a plain number
/// can be used there, but not assigned to with an operator such as `+=`.
pub type Symbol<T> = <T as Parts>::Lifted<Trace>;

/// The value that a map's function is traced at. It lies in the domain of most functions.
const SAMPLE: f64 = 0.5;

thread_local! {
    /// The innermost run that has parameters, and their arrays, which have no axes: a `Vec<Raw<D>>`.
    static PARAMETERS: RefCell<Option<(Stamped, Rc<dyn Any>)>> = const { RefCell::new(None) };
}

/// Hands out symbols, and lists the entry on the tape of each of their reals.
#[derive(Default)]
pub struct Symbols(Vec<usize>);

impl Symbols {
    pub fn take<T: Element>(&mut self) -> Symbol<T> {
        let leaves: Vec<_> = (0..T::PARTS).map(|_| trace::with_tape(|tape| tape.new_leaf(SAMPLE))).collect();
        self.0.extend(leaves.iter().map(|leaf| leaf.node.index()));
        Inputs::new(&Vec::from_iter(leaves.into_iter().map(Recorded::active)), &[1]).slice::<T>()[0]
    }
}

/// What the function of a map may give: a real or a complex number of this precision.
#[diagnostic::on_unimplemented(
    message = "a map over `{R}` cannot give `{Self}`",
    note = "give an `{R}` or a `Complex<{R}>`; for several results, use several maps, which share their work"
)]
pub trait Yielded<R> {
    type Element: Element;

    /// Its real parts. It must be called within a run.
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

/// Does `work` as a run on a new tape. It fails if the tape cannot become a kernel.
fn on_a_tape<R>(precision: Precision, work: &dyn Fn() -> Result<R, Error>) -> Result<R, Error> {
    let (decision, mut result) = (Cell::new(None), None);
    let mut run = || {
        // Notes the first decision that the tape has had to fix, even if the run unwinds.
        let _witness =
            OnExit(|| decision.set(trace::with_tape(|tape| tape.checks.first().map(|check| check.site))));
        result = Some(catching_faults(work)?);
        trace::with_tape(|tape| {
            tape.lowered.first().map_or(Ok(Vec::new()), |&(_, callee)| Err(callee.into()))
        })
    };
    let start = || OpTape::new(&[], 0, precision == Precision::Single);
    match (
        panic::catch_unwind(AssertUnwindSafe(|| trace::trace(Arms::Every, &start, &mut run))),
        decision.get(),
    ) {
        (Ok(Err(error)), _) => Err(error),
        // A panic after such a decision may be caused by the sample value alone.
        (_, Some(location)) => Err(Error::NotElementwise { location }),
        (Ok(Ok(_)), None) => Ok(result.expect("a trace runs its function")),
        (Err(payload), None) => panic::resume_unwind(payload),
    }
}

/// Runs `function`, which starts by taking a symbol for each of `scalars`.
pub fn with_scalars<D: Device>(
    scalars: Vec<Raw<D>>,
    function: &dyn Fn(&mut Symbols) -> Result<Raw<D>, Error>,
) -> Result<Raw<D>, Error> {
    let Some(first) = scalars.first() else { return function(&mut Symbols::default()) };
    let (precision, scalars) = (first.node()?.precision, Rc::new(scalars));
    on_a_tape(precision, &|| {
        let mut outer = PARAMETERS.replace(Some((this_run(), scalars.clone())));
        let _restore = OnExit(|| PARAMETERS.set(outer.take()));
        function(&mut Symbols::default())
    })
}

fn this_run() -> Stamped {
    Stamped::own(0)
}

/// The array of what `function` makes of the symbols for one or more `arrays`.
#[track_caller]
pub fn mapped<D: Device>(
    arrays: &[&Raw<D>],
    function: &dyn Fn(&mut Symbols) -> Vec<Recorded>,
) -> Result<Raw<D>, Error> {
    let own = reals(arrays.iter().copied())?;
    let trace = || {
        let mut symbols = Symbols::default();
        let results = function(&mut symbols);
        let code = trace::with_tape(|tape| {
            let nodes: Vec<_> = results.iter().map(|&result| tape.node(result)).collect();
            Code::new(tape, &nodes)
        });
        Ok((code, symbols))
    };
    let parameters = PARAMETERS.with_borrow(Clone::clone).filter(|(run, _)| *run == this_run());
    let (traced, parameters) = match (on_a_tape(arrays[0].node()?.precision, &trace), parameters) {
        (Err(Error::ForeignValue), Some((_, parameters))) => {
            (trace()?, parameters.downcast::<Vec<Raw<D>>>().map_err(|_| Error::DeviceMismatch)?)
        }
        (traced, _) => (traced?, Rc::default()),
    };

    let ((Code { body, lookups, results, loads }, Symbols(leaves)), captured) =
        (traced, reals(parameters.iter())?);
    let mut inputs = arrays.to_vec();
    let source = |leaf: usize| match leaves.binary_search(&leaf) {
        Ok(real) => Ok(own[real]),
        // The parameters' leaves are the first on their tape. Any other is that of another map.
        Err(_) => {
            let &(parameter, part) = captured.get(leaf - 1).ok_or(Error::ForeignValue)?;
            inputs.push(&parameters[parameter]);
            Ok((inputs.len() - 1, part))
        }
    };
    let sources = loads.into_iter().map(source).collect::<Result<Vec<_>, Error>>()?;
    Raw::elementwise(&inputs, &mut |graph, values| {
        Ok(graph.inline_body(&body, &lookups, &results, |load| values[sources[load].0][sources[load].1]))
    })
}

/// For each real in an element of one of `arrays`: which array, and which part.
fn reals<'a, D: Device>(arrays: impl Iterator<Item = &'a Raw<D>>) -> Result<Vec<(usize, usize)>, Error> {
    let mut reals = Vec::new();
    for (number, array) in arrays.enumerate() {
        reals.extend((0..array.node()?.layout.parts).map(|part| (number, part)));
    }
    Ok(reals)
}
