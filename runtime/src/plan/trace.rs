//! Writes a function's tape.

use super::function::Runs;
use super::layout::MAX_REALS;
use super::signature::{Parts, Slices};
use super::{Inputs, Outputs, Signature};
use crate::Error;
use crate::graph::{self, Node, Recorded, Tape, Trace};
use crate::number::{Active, Primitive, catching_faults};

/// The tape at `x`, and the node of each real of the outputs.
pub(crate) fn trace<S: Signature>(f: &impl Runs<S>, x: S::Input<'_>) -> Result<(Tape, Vec<Node>), Error> {
    let lengths: Vec<usize> = x.reals().map(|(values, parts)| values.len() / parts).collect();
    let unknowns = x.reals().map(|(values, _)| values.len()).sum();
    Error::check_limit("unknowns", unknowns, MAX_REALS)?;
    Error::check_limit("outputs", f.output_length().unwrap_or(0), MAX_REALS / S::Output::PARTS)?;
    let mut values: Vec<f64> =
        x.reals().flat_map(|(values, _)| values).map(|value| value.widened()).collect();
    f.list_parameters(&mut |reals| values.extend(reals.iter().map(|value| value.widened())));
    Error::check_limit("parameters", values.len() - unknowns, MAX_REALS)?;

    let leaf = |(number, &value)| Recorded { value, node: Tape::leaf(number, number < unknowns) }.active();
    let leaves: Vec<Active<S::Real, Trace>> = values.iter().enumerate().map(leaf).collect();
    let (inputs, parameters) = leaves.split_at(unknowns);
    let mut outcome = Ok(());
    let (tape, results) =
        graph::trace(&|| Tape::new(&values, unknowns, size_of::<S::Real>() == 4), &mut || {
            let mut outputs = vec![Active::default(); f.output_length().unwrap_or(0) * S::Output::PARTS];
            let inputs = Inputs::new(inputs, &lengths).with_parameters(parameters);
            let place = Outputs { numbers: &mut outputs, open: true };
            outcome = catching_faults(|| f.run(inputs, place, &mut Default::default()));
            outputs.into_iter().map(Recorded::of).collect()
        });
    outcome?;
    Error::check_limit("outputs", results.len(), MAX_REALS)?;
    tape.into_whole().map(|tape| (tape, results))
}
