//! Derivatives of a trace, computed on any scalar. On active numbers, they can be differentiated in turn.
//!
//! The trace's own derivatives never become tangents: they are ordinary values of the scalar. So the levels
//! of a nested derivative cannot mix.

use crate::ops::{
    Indexes, Kink, LookupArray, Op, Partial, Scalar, Term, one_sided_sign, probe_direction, sign_argument,
};
use crate::trace::{EntryKind, OpTape, TraceNode};

/// A trace with a value for each entry, and a partial derivative for each argument that the inputs reach.
pub(crate) struct Replay<'a, S> {
    inputs: usize,
    outputs: &'a [TraceNode],
    pub(crate) values: Vec<S>,
    partials: Edges<S>,
    /// The partials on [one side](Kink) of each kink, if the point may lie on any. Products take their derivatives from
    /// these, and their values from the conventional partials.
    one_sided: Option<Edges<S>>,
}

/// `(result, argument, partial)`, in the trace's order.
type Edges<S> = Vec<(usize, usize, Partial<S>)>;

impl<'a, S: Indexes> Replay<'a, S> {
    /// `leaves` are the inputs and the parameters. Without `every_arm`, they must have the traced values.
    pub(crate) fn new(trace: &OpTape, outputs: &'a [TraceNode], leaves: &[S], every_arm: bool) -> Self {
        let may_meet_a_kink = trace.entries.iter().any(|entry| {
            let (EntryKind::Apply(op), nodes) = (entry.kind, entry.arguments()) else { return false };
            let value = |k: usize| trace.values[nodes[k].index()];
            let kink = Kink::of(op).map(|kink| kink.argument([value(0), value(nodes.len() - 1)]).0);
            let mut arguments = kink.into_iter().chain(sign_argument(op).map(value));
            arguments.any(|argument| every_arm || argument == 0.0) && nodes.iter().any(|node| node.varies())
        });
        let (values, partials) = linearize(trace, leaves, every_arm, false);
        let one_sided = may_meet_a_kink.then(|| linearize(trace, leaves, every_arm, true).1);
        Self { inputs: trace.inputs, outputs, values, partials, one_sided }
    }

    /// The product `J v`, where `None` is a zero that adds nothing to a pattern.
    pub(crate) fn forward(&self, v: impl IntoIterator<Item = Option<S>>) -> Vec<S> {
        let mut seeds: Vec<_> = [None].into_iter().chain(v).collect();
        seeds.resize(self.values.len(), None);
        self.product(seeds, |partials, mut tangents| {
            for &(result, argument, partial) in partials {
                tangents[result] = plus(tangents[result], chain(partial, tangents[argument]));
            }
            self.outputs.iter().map(|output| tangents[output.index()]).collect()
        })
    }

    /// The product `wᵀ J`, likewise.
    pub(crate) fn reverse(&self, w: impl IntoIterator<Item = Option<S>>) -> Vec<S> {
        let mut seeds = vec![None; self.values.len()];
        for (output, weight) in self.outputs.iter().zip(w) {
            seeds[output.index()] = plus(seeds[output.index()], weight);
        }
        self.product(seeds, |partials, mut adjoints| {
            for &(result, argument, partial) in partials.iter().rev() {
                adjoints[argument] = plus(adjoints[argument], chain(partial, adjoints[result]));
            }
            adjoints[1..=self.inputs].to_vec()
        })
    }

    fn product(
        &self,
        seeds: Vec<Option<S>>,
        sweep: impl Fn(&Edges<S>, Vec<Option<S>>) -> Vec<Option<S>>,
    ) -> Vec<S> {
        let Some(one_sided) = &self.one_sided else {
            return or_zeros(sweep(&self.partials, seeds).into_iter());
        };
        let both = sweep(&self.partials, seeds.clone()).into_iter().zip(sweep(one_sided, seeds));
        or_zeros(both.map(|(value, sided)| Some(Term(value?).with_derivatives_of(Term(sided?)).0)))
    }
}

fn linearize<S: Indexes>(
    trace: &OpTape,
    leaves: &[S],
    every_arm: bool,
    one_sided: bool,
) -> (Vec<S>, Edges<S>) {
    let (zero, one) = (S::literal(0.0), S::literal(1.0));
    let (mut values, mut partials) = ([&[zero], leaves].concat(), Vec::new());
    // The derivatives along the direction that chooses the sides.
    let mut probes = vec![None; if one_sided { trace.entries.len() } else { 0 }];
    let seeds = probes.iter_mut().skip(1).zip(0..trace.inputs);
    seeds.for_each(|(probe, input)| *probe = Some(S::literal(probe_direction(input))));
    for (result, entry) in trace.entries.iter().enumerate().skip(values.len()) {
        let nodes = entry.arguments();
        let (value, own) = match entry.kind {
            EntryKind::Apply(Op::Select) if !every_arm => {
                let taken = if trace.values[nodes[0].index()] == 0.0 { 2 } else { 1 };
                (values[nodes[taken].index()], [0, 1, 2].map(|k| (k == taken).then_some(one.into())))
            }
            EntryKind::Apply(Op::Lookup(field)) => {
                let (start, array) = trace.lookups.array_at(trace.values[nodes[0].index()]);
                ((Term(values[nodes[0].index()]) - start as f64).0.look_up(array, field), [None; 3])
            }
            EntryKind::Apply(op) => {
                let mut arguments = [0, 1, 2].map(|k| nodes.get(k).map_or(zero, |node| values[node.index()]));
                let probe = |k: usize| nodes.get(k).and_then(|node| probes[node.index()]).unwrap_or(zero);
                if let Some(k) = sign_argument(op).filter(|_| one_sided) {
                    arguments[k] = one_sided_sign(arguments[k], probe(k));
                }
                let value = S::apply(op, arguments);
                match nodes.iter().any(|node| node.varies()) {
                    true if one_sided && let Some(kink) = Kink::of(op) => {
                        let side = kink.side([arguments[0], arguments[1]], [probe(0), probe(1)]);
                        let mut own = op.partials(arguments, value);
                        for (own, sided) in own.iter_mut().zip(side.partials) {
                            *own = own.map(|own| side.applies.select(|| sided, || Term(own.factor)).0.into());
                        }
                        (side.value(value), own)
                    }
                    true => (value, op.partials(arguments, value)),
                    false => (value, [None; 3]),
                }
            }
            _ => (S::literal(trace.values[result]), [None; 3]),
        };
        values.push(value);
        for (node, partial) in nodes.iter().zip(own).filter(|(node, _)| node.varies()) {
            let Some(partial) = partial else { continue };
            partials.push((result, node.index(), partial));
            if one_sided {
                probes[result] = plus(probes[result], chain(partial, probes[node.index()]));
            }
        }
    }
    (values, partials)
}

/// The product `H v` for a trace with one output: the gradient, on duals.
pub(crate) fn replay_hvp<S: Indexes>(
    trace: &OpTape,
    output: &[TraceNode],
    leaves: &[S],
    every_arm: bool,
    v: impl IntoIterator<Item = Option<S>>,
) -> Vec<S> {
    let tangents = v.into_iter().chain(std::iter::repeat(None));
    let leaves: Vec<_> =
        leaves.iter().zip(tangents).map(|(&value, tangent)| ReplayDual { value, tangent }).collect();
    let gradient = Replay::new(trace, output, &leaves, every_arm).reverse([Some(ReplayDual::literal(1.0))]);
    or_zeros(gradient.iter().map(|partial| partial.tangent))
}

#[derive(Clone, Copy)]
struct ReplayDual<S> {
    value: S,
    tangent: Option<S>,
}

impl<S: Scalar> Scalar for ReplayDual<S> {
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
            .zip(op.partials(values, value))
            .map(|(argument, partial)| chain(partial?, argument.tangent));
        Self { value, tangent: terms.fold(None, plus) }
    }

    fn is_tiny(self) -> bool {
        self.value.is_tiny()
    }
}

impl<S: Indexes> Indexes for ReplayDual<S> {
    fn look_up(self, array: &LookupArray, field: u8) -> Self {
        Self { value: self.value.look_up(array, field), tangent: None }
    }
}

fn chain<S: Scalar>(partial: Partial<S>, derivative: Option<S>) -> Option<S> {
    derivative.map(|derivative| partial.chain(derivative))
}

fn plus<S: Scalar>(a: Option<S>, b: Option<S>) -> Option<S> {
    a.zip(b).map(|(a, b)| S::apply(Op::ADD, [a, b, b])).or(a).or(b)
}

fn or_zeros<S: Scalar>(numbers: impl Iterator<Item = Option<S>>) -> Vec<S> {
    numbers.map(|number| number.unwrap_or(S::literal(0.0))).collect()
}
