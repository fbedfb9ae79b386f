//! The pattern of a Hessian, from a trace that holds every arm.
//!
//! It is the pattern of the gradient's Jacobian. So a reverse sweep is run on sets of inputs in place of
//! numbers. Linear operations add nothing to the sets, and what reaches no output is never visited.

use crate::active::reverse::second_partials_of;
use crate::base::run::run;
use crate::base::{Error, memory};
use crate::ops::Op;
use crate::sparse::Pattern;
use crate::trace::{DependencyGraph, EntryKind, OpTape, TraceNode};

/// The entries that the Hessian of any of `outputs` may have.
pub(crate) fn second_order_pattern(trace: &OpTape, outputs: &[TraceNode]) -> Result<Pattern, Error> {
    let (graph, rows) = run(|| adjoints(trace, outputs))?;
    graph.pattern(&rows)
}

/// For each input, the node of the inputs that its adjoint depends on.
fn adjoints(trace: &OpTape, outputs: &[TraceNode]) -> Result<(DependencyGraph, Vec<TraceNode>), Error> {
    let mut graph = DependencyGraph::new(trace.inputs)?;
    let operations = || {
        trace.entries.iter().enumerate().filter_map(|(index, entry)| match entry.kind {
            EntryKind::Apply(op) => {
                Some((index, op, entry.active_arguments().map(|node| node.varies().then(|| node.index()))))
            }
            _ => None,
        })
    };

    // For each entry, the inputs that its value depends on.
    let mut reads = memory::filled(TraceNode::CONSTANT, trace.entries.len())?;
    (0..trace.inputs).for_each(|column| reads[1 + column] = TraceNode::input(column));
    for (index, _, arguments) in operations() {
        for argument in arguments.into_iter().flatten() {
            reads[index] = graph.union(reads[index], reads[argument]);
        }
    }

    // For each entry that reaches an output, the inputs that its adjoint depends on.
    let mut adjoints = memory::filled(None, trace.entries.len())?;
    outputs.iter().for_each(|output| adjoints[output.index()] = Some(TraceNode::CONSTANT));
    for (index, op, arguments) in operations().rev() {
        let Some(own) = adjoints[index] else { continue };
        let mut add = |entry: usize, inputs| {
            adjoints[entry] = Some(graph.union(adjoints[entry].unwrap_or(TraceNode::CONSTANT), inputs));
        };
        arguments.into_iter().flatten().for_each(|argument| add(argument, own));
        let stated = (op == Op::WithSlope).then(|| trace.entries[index].arguments()[2]);
        let stated = stated.filter(|slope| slope.varies()).map(|slope| [arguments[1], Some(slope.index())]);
        for pair in second_partials_of(op).map(|pair| pair.map(|k| arguments[k])).chain(stated) {
            if let [Some(a), Some(b)] = pair {
                add(a, reads[b]);
                add(b, reads[a]);
            }
        }
    }
    let rows = adjoints[1..=trace.inputs].iter().map(|adjoint| adjoint.unwrap_or(TraceNode::CONSTANT));
    Ok((graph, memory::collect(rows)?))
}
