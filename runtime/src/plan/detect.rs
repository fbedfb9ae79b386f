//! Finds a function's pattern by recording it once.

use super::function::Runs;
use super::signature::{Parts, Slices};
use super::{Inputs, Signature, call};
use crate::Error;
use crate::graph::{Node, Record, Site, record};
use crate::number::Active;
use crate::pattern::Pattern;

/// The pattern at `x`, and the decisions on values whose other outcomes it does not cover.
pub(super) fn detect<S: Signature>(
    f: &impl Runs<S>,
    x: impl Slices<S::Real>,
    lengths: &[usize],
) -> Result<(Pattern, Vec<Site>), Error> {
    let _span = tracing::info_span!("detect").entered();
    let values = x.reals().flat_map(|(values, _)| values);
    let inputs: Vec<Active<S::Real, Record>> =
        values.enumerate().map(|(column, &value)| Active { value, tangent: Node::input(column) }).collect();
    let mut outputs = Ok(Vec::new());
    let recording = record(inputs.len(), &mut || {
        outputs = call::run_first(f, Inputs::new(&inputs, lengths), &mut Default::default());
    });
    let (graph, sites) = recording.into_parts();
    if graph.is_full() {
        return Err(crate::limits::OPERATIONS.exceeded());
    }
    Ok((graph.pattern(&mut outputs?.iter().map(|output| output.tangent)).coarsened(S::Entry::PARTS), sites))
}
