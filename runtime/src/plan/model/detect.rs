//! Finds a function's pattern by recording it once.

use super::call;
use super::signature::Slices;
use crate::active::{Active, Parts};
use crate::base::run::Stamped;
use crate::base::{Error, Site, memory};
use crate::plan::function::Runs;
use crate::plan::{Inputs, Signature};
use crate::sparse::Pattern;
use crate::trace::{Record, TraceNode, record};

/// The pattern at `x`, and the decisions on values whose other outcomes it does not cover.
pub(crate) fn detect<S: Signature>(
    f: &impl Runs<S>,
    x: impl Slices<S::Real>,
    lengths: &[usize],
) -> Result<(Pattern, Vec<Site>), Error> {
    let _span = tracing::info_span!("detect").entered();
    let (pattern, sites) = record(call::unknowns(x), &mut || {
        let mut inputs = memory::with_capacity(call::unknowns(x))?;
        let input = |(column, &value)| Active { value, tangent: Stamped::own(TraceNode::input(column).0) };
        inputs.extend(x.reals().flat_map(|(values, _)| values).enumerate().map(input));
        let outputs =
            call::run_first::<S, Record>(f, Inputs::new(&inputs, lengths), &mut Default::default())?;
        memory::collect(outputs.iter().map(|output| TraceNode::of(output.tangent)))
    })?;
    Ok((pattern.coarsened(S::Entry::PARTS), sites))
}
