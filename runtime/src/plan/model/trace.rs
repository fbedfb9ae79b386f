//! Traces a function onto an operation tape.

use std::sync::Arc;

use super::call;
use super::signature::Slices;
use crate::active::{Active, ValueOnly};
use crate::base::{Error, limits, memory};
use crate::calls::{self, LinkedParameters, ON_A_GPU, Outlining};
use crate::ops::Primitive;
use crate::plan::function::Runs;
use crate::plan::{Inputs, Signature};
use crate::trace;
use crate::trace::{Arms, OpTape, Recorded, Trace, TraceNode};

/// A tape, and the node of each real of the outputs.
type TapeAndOutputs = (OpTape, Vec<TraceNode>);

/// The exact tape at `x`, to be compiled with its derivatives up to this `order`.
///
/// With `may_call`, helpers that decide on values become calls. With `linked`, those read tables of parameters from there.
pub(crate) fn trace<S: Signature>(
    f: &impl Runs<S>,
    x: S::Input<'_>,
    order: usize,
    may_call: bool,
    linked: Option<&Arc<LinkedParameters>>,
) -> Result<TapeAndOutputs, Error> {
    let mut next = Some(if may_call { Outlining::Muted } else { Outlining::Refused(ON_A_GPU) });
    let (tape, results) = loop {
        let traced = trace_in(f, x, Arms::Every, Some(order), size_of::<S::Real>() == 4, &mut next, linked);
        if next.is_none() {
            break traced?;
        }
    };
    if let Some(&(_, callee)) =
        tape.lowered.iter().find(|(node, callee)| node.varies() && callee.has_stated_slopes())
    {
        return Err(callee.into());
    }
    check_exact(f, x, &tape, &results)?;
    Ok((tape, results))
}

/// A tape for second derivatives. No kernel has to run it, so it may mix precisions.
pub(crate) fn trace_for_second_order<S: Signature>(
    f: &impl Runs<S>,
    x: impl Slices<S::Real>,
    arms: Arms,
    order: Option<usize>,
) -> Result<TapeAndOutputs, Error> {
    trace_in(f, x, arms, order, false, &mut None, None)
}

/// `outlining` is replaced by how to trace again, if that is needed.
fn trace_in<S: Signature>(
    f: &impl Runs<S>,
    x: impl Slices<S::Real>,
    arms: Arms,
    order: Option<usize>,
    single: bool,
    outlining: &mut Option<Outlining>,
    linked: Option<&Arc<LinkedParameters>>,
) -> Result<TapeAndOutputs, Error> {
    let how = outlining.take();
    let (lengths, unknowns, mut parameters) = (call::lengths(f, x)?, call::unknowns(x), 0);
    f.list_parameters(&mut |reals| parameters += reals.len());
    limits::PARAMETERS.check(parameters)?;
    let mut values = memory::with_capacity(unknowns + parameters)?;
    let mut load = |reals: &[S::Real]| values.extend(reals.iter().map(|value| value.widened()));
    x.reals().for_each(|(reals, _)| load(reals));
    f.list_parameters(&mut load);

    let start = || OpTape::new(&values, unknowns, single).map(|tape| tape.for_order(order));
    trace::trace(arms, &start, &mut || {
        let leaf =
            |(number, &value)| Recorded { value, node: OpTape::leaf(number, number < unknowns) }.active();
        let leaves: Vec<Active<S::Real, Trace>> = memory::collect(values.iter().enumerate().map(leaf))?;
        let (inputs, parameters) = leaves.split_at(unknowns);
        let mut run = || {
            let inputs = Inputs::new(inputs, &lengths).with_parameters(parameters);
            Ok(call::run_first(f, inputs, &mut Default::default())?.into_iter().map(Recorded::of).collect())
        };
        match how {
            Some(how) => calls::outlining(how, outlining, linked, &mut run),
            None => run(),
        }
    })
}

/// If an arm that is not taken might have had a hidden effect, runs the function again with no such arm.
/// Its results must equal the tape's, where zeros of either sign count as equal, and so do all NaNs.
pub(crate) fn check_exact<S: Signature>(
    f: &impl Runs<S>,
    x: impl Slices<S::Real>,
    tape: &OpTape,
    results: &[TraceNode],
) -> Result<(), Error> {
    let Some(location) = tape.first_risk else { return Ok(()) };
    let plain = call::value::<S, ValueOnly<true>>(f, &call::flattened(x)?, &call::lengths(f, x)?)?;
    let is_same = |(a, b): (f64, f64)| a == b || (a.is_nan() && b.is_nan());
    let traced = results.iter().map(|result| tape.values[result.index()]);
    if plain.len() == results.len() && plain.iter().map(|value| value.widened()).zip(traced).all(is_same) {
        return Ok(());
    }
    let reason = "an arm that is not taken has a hidden effect, in this branch or a later one";
    Err(Error::NotCompilable { reason, location })
}
