//! Writes a function's tape.

use super::function::Runs;
use super::signature::Slices;
use super::{Inputs, Signature, call};
use crate::graph::{self, Node, Recorded, Tape, Trace};
use crate::number::{Active, Primitive, Values};
use crate::{Error, limits};

/// The tape at `x`, and the node of each real of the outputs.
pub(crate) fn trace<S: Signature>(f: &impl Runs<S>, x: S::Input<'_>) -> Result<(Tape, Vec<Node>), Error> {
    trace_in(f, x, size_of::<S::Real>() == 4)
}

/// The same for second derivatives. No kernel has to run that tape, so it may mix precisions.
pub(super) fn trace_slopes<S: Signature>(
    f: &impl Runs<S>,
    x: impl Slices<S::Real>,
) -> Result<(Tape, Vec<Node>), Error> {
    trace_in(f, x, false).map_err(Error::in_second_order)
}

fn trace_in<S: Signature>(
    f: &impl Runs<S>,
    x: impl Slices<S::Real>,
    single: bool,
) -> Result<(Tape, Vec<Node>), Error> {
    let (lengths, unknowns) = (call::lengths(f, x)?, call::unknowns(x));
    let mut values: Vec<f64> =
        x.reals().flat_map(|(values, _)| values).map(|value| value.widened()).collect();
    f.list_parameters(&mut |reals| values.extend(reals.iter().map(|value| value.widened())));
    limits::PARAMETERS.check(values.len() - unknowns)?;

    let leaf = |(number, &value)| Recorded { value, node: Tape::leaf(number, number < unknowns) }.active();
    let leaves: Vec<Active<S::Real, Trace>> = values.iter().enumerate().map(leaf).collect();
    let (inputs, parameters) = leaves.split_at(unknowns);
    let mut outcome = Ok(());
    let (tape, results) = graph::trace(&|| Tape::new(&values, unknowns, single), &mut || {
        let inputs = Inputs::new(inputs, &lengths).with_parameters(parameters);
        let outputs = call::run_first(f, inputs, &mut Default::default());
        outcome = outputs.as_ref().map(drop).map_err(Error::clone);
        outputs.into_iter().flatten().map(Recorded::of).collect()
    });
    outcome?;
    let tape = tape.into_whole()?;
    if let Some(location) = tape.first_risk {
        // The function is run again, with no arm but the taken ones. Its results must be the tape's to the bit.
        let inputs: Vec<Active<S::Real, Values>> =
            inputs.iter().map(|input| Active::constant(input.value)).collect();
        let plain = call::run_first(f, Inputs::new(&inputs, &lengths), &mut Default::default())?;
        let is_same = |(a, b): (f64, f64)| a == b || (a.is_nan() && b.is_nan());
        let traced = results.iter().map(|result| tape.values[result.index()]);
        if plain.len() != results.len()
            || !plain.iter().map(|output| output.value.widened()).zip(traced).all(is_same)
        {
            let reason = "an arm that is not taken has a hidden effect, in this branch or a later one";
            return Err(Error::NotCompilable { reason, location });
        }
    }
    Ok((tape, results))
}
