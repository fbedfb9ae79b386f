//! Finds a function's pattern by recording it once.

use super::function::Runs;
use super::layout::MAX_REALS;
use super::signature::{Parts, Slices};
use super::{Inputs, Outputs, Signature};
use crate::Error;
use crate::graph::{Node, Record, Site, record};
use crate::number::{Active, catching_faults};
use crate::pattern::Pattern;

/// The pattern at `x`, and the decisions on values whose other outcomes it does not cover.
pub(super) fn detect<S: Signature>(
    f: &impl Runs<S>,
    x: S::Input<'_>,
    lengths: &[usize],
) -> Result<(Pattern, Vec<Site>), Error> {
    let values = x.reals().flat_map(|(values, _)| values);
    let inputs: Vec<Active<S::Real, Record>> =
        values.enumerate().map(|(column, &value)| Active { value, tangent: Node::input(column) }).collect();
    let (mut outputs, mut outcome) = (Vec::new(), Ok(()));
    let recording = record(inputs.len(), &mut || {
        outputs = vec![Active::default(); f.output_length().unwrap_or(0) * S::Output::PARTS];
        let (inputs, outputs) =
            (Inputs::new(&inputs, lengths), Outputs { numbers: &mut outputs, open: true });
        outcome = catching_faults(|| f.run(inputs, outputs, &mut Default::default()));
    });
    let (graph, sites) = recording.into_parts();
    if graph.is_full() {
        return Err(Error::TooLarge { what: "operations", limit: Node::LIMIT });
    }
    outcome?;
    Error::check_limit("outputs", outputs.len(), MAX_REALS)?;
    Ok((graph.pattern(&mut outputs.iter().map(|output| output.tangent)).coarsened(S::Entry::PARTS), sites))
}
