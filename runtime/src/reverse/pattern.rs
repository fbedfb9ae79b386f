//! The pattern of a Hessian, from a trace that holds every arm.
//!
//! It is the pattern of the gradient's Jacobian. So a reverse sweep is run on sets of inputs in place of
//! numbers. Linear operations add nothing to the sets, and what reaches no output is never visited.

use super::partials::second_partials_of;
use crate::Error;
use crate::graph::{Graph, Kind, Node, Tape};
use crate::pattern::Pattern;

/// The entries that the Hessian of any of `outputs` may have.
pub(crate) fn second_order_pattern(trace: &Tape, outputs: &[Node]) -> Result<Pattern, Error> {
    let mut graph = Graph::new(trace.inputs);
    let operations = || {
        trace.entries.iter().enumerate().filter_map(|(index, entry)| match entry.kind {
            Kind::Apply(op) => Some((index, op, entry.arguments())),
            _ => None,
        })
    };
    let carriers = |op: crate::number::Op, arguments: &[Node]| {
        let carries = op.carries();
        [0, 1, 2]
            .map(|k| arguments.get(k).filter(|node| carries[k] && node.varies()).map(|node| node.index()))
    };

    // For each entry, the inputs that its value depends on.
    let mut reads = vec![Node::CONSTANT; trace.entries.len()];
    (0..trace.inputs).for_each(|column| reads[1 + column] = Node::input(column));
    for (index, op, arguments) in operations() {
        for argument in carriers(op, arguments).into_iter().flatten() {
            reads[index] = graph.union(reads[index], reads[argument]);
        }
    }

    // For each entry that reaches an output, the inputs that its adjoint depends on.
    let mut adjoints = vec![None; trace.entries.len()];
    outputs.iter().for_each(|output| adjoints[output.index()] = Some(Node::CONSTANT));
    for (index, op, arguments) in operations().rev() {
        let (Some(own), arguments) = (adjoints[index], carriers(op, arguments)) else { continue };
        let mut add = |entry: usize, inputs| {
            adjoints[entry] = Some(graph.union(adjoints[entry].unwrap_or(Node::CONSTANT), inputs));
        };
        arguments.into_iter().flatten().for_each(|argument| add(argument, own));
        for pair in second_partials_of(op) {
            if let [Some(a), Some(b)] = pair.map(|k| arguments[k]) {
                add(a, reads[b]);
                add(b, reads[a]);
            }
        }
    }
    if graph.is_full() {
        return Err(crate::limits::OPERATIONS.exceeded());
    }
    Ok(graph.pattern(&mut adjoints[1..=trace.inputs].iter().map(|adjoint| adjoint.unwrap_or(Node::CONSTANT))))
}
