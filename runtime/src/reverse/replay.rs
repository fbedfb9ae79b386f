//! Derivatives of a trace, computed on any scalar. On active numbers, they can be differentiated in turn.
//!
//! The trace's own derivatives never become tangents: they are ordinary values of the scalar. So the levels
//! of a nested derivative cannot mix.

use crate::graph::{Kind, Node, Tape};
use crate::number::{Op, Scalar};

/// A trace with a value for each entry, and a slope for each argument that the inputs reach.
pub(crate) struct Replay<'a, S> {
    inputs: usize,
    outputs: &'a [Node],
    pub(crate) values: Vec<S>,
    /// `(result, argument, slope)`, in the trace's order.
    slopes: Vec<(usize, usize, S)>,
}

impl<'a, S: Scalar> Replay<'a, S> {
    /// `leaves` are the inputs and the parameters. Without `every_arm`, they must have the traced values.
    pub(crate) fn new(trace: &Tape, outputs: &'a [Node], leaves: &[S], every_arm: bool) -> Self {
        let (zero, one) = (S::literal(0.0), S::literal(1.0));
        let (mut values, mut slopes) = ([&[zero], leaves].concat(), Vec::new());
        for (result, entry) in trace.entries.iter().enumerate().skip(values.len()) {
            let nodes = entry.arguments();
            let (value, own) = match entry.kind {
                Kind::Apply(Op::Select) if !every_arm => {
                    let taken = if trace.values[nodes[0].index()] == 0.0 { 2 } else { 1 };
                    (values[nodes[taken].index()], [0, 1, 2].map(|k| (k == taken).then_some(one)))
                }
                Kind::Apply(op) => {
                    let arguments = [0, 1, 2].map(|k| nodes.get(k).map_or(zero, |node| values[node.index()]));
                    let value = S::apply(op, arguments);
                    let varies = nodes.iter().any(|node| node.varies());
                    (value, if varies { op.slopes(arguments, value) } else { [None; 3] })
                }
                _ => (S::literal(trace.values[result]), [None; 3]),
            };
            values.push(value);
            let varying = nodes.iter().zip(own).filter(|(node, _)| node.varies());
            slopes.extend(varying.filter_map(|(node, slope)| Some((result, node.index(), slope?))));
        }
        Self { inputs: trace.inputs, outputs, values, slopes }
    }

    /// The product `J v`, where `None` is a zero that adds nothing to a pattern.
    pub(crate) fn forward(&self, v: impl IntoIterator<Item = Option<S>>) -> Vec<S> {
        let mut tangents: Vec<_> = [None].into_iter().chain(v).collect();
        tangents.resize(self.values.len(), None);
        for &(result, argument, slope) in &self.slopes {
            tangents[result] = plus(tangents[result], times(slope, tangents[argument]));
        }
        or_zeros(self.outputs.iter().map(|output| tangents[output.index()]))
    }

    /// The product `wᵀ J`, likewise.
    pub(crate) fn reverse(&self, w: impl IntoIterator<Item = Option<S>>) -> Vec<S> {
        let mut adjoints = vec![None; self.values.len()];
        for (output, weight) in self.outputs.iter().zip(w) {
            adjoints[output.index()] = plus(adjoints[output.index()], weight);
        }
        for &(result, argument, slope) in self.slopes.iter().rev() {
            adjoints[argument] = plus(adjoints[argument], times(slope, adjoints[result]));
        }
        or_zeros(adjoints[1..=self.inputs].iter().copied())
    }
}

/// The product `H v` for a trace with one output: the gradient, on duals.
pub(crate) fn replay_hvp<S: Scalar>(
    trace: &Tape,
    output: &[Node],
    leaves: &[S],
    every_arm: bool,
    v: impl IntoIterator<Item = Option<S>>,
) -> Vec<S> {
    let tangents = v.into_iter().chain(std::iter::repeat(None));
    let leaves: Vec<_> =
        leaves.iter().zip(tangents).map(|(&value, tangent)| Dual { value, tangent }).collect();
    let gradient = Replay::new(trace, output, &leaves, every_arm).reverse([Some(Dual::literal(1.0))]);
    or_zeros(gradient.iter().map(|partial| partial.tangent))
}

#[derive(Clone, Copy)]
struct Dual<S> {
    value: S,
    tangent: Option<S>,
}

impl<S: Scalar> Scalar for Dual<S> {
    fn literal(value: f64) -> Self {
        Self { value: S::literal(value), tangent: None }
    }

    fn apply(op: Op, arguments: [Self; 3]) -> Self {
        let values = arguments.map(|argument| argument.value);
        let (value, arguments) = (S::apply(op, values), &arguments[..op.arity()]);
        if arguments.iter().all(|argument| argument.tangent.is_none()) {
            return Self { value, tangent: None };
        }
        let terms = arguments
            .iter()
            .zip(op.slopes(values, value))
            .map(|(argument, slope)| times(slope?, argument.tangent));
        Self { value, tangent: terms.fold(None, plus) }
    }
}

fn times<S: Scalar>(slope: S, factor: Option<S>) -> Option<S> {
    factor.map(|factor| S::apply(Op::TIMES, [slope, factor, factor]))
}

fn plus<S: Scalar>(a: Option<S>, b: Option<S>) -> Option<S> {
    a.zip(b).map(|(a, b)| S::apply(Op::ADD, [a, b, b])).or(a).or(b)
}

fn or_zeros<S: Scalar>(numbers: impl Iterator<Item = Option<S>>) -> Vec<S> {
    numbers.map(|number| number.unwrap_or(S::literal(0.0))).collect()
}
