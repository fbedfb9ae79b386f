//! Turns `if c { y += t }` into `y += if c { t } else { 0 }`, which gives the same bits.
//!
//! The first is a chain of selects, each waiting for the last. The second is a sum of independent terms.

use smallvec::SmallVec;

use super::operations::{EntryKind, OpTape};
use super::tables::remember;
use crate::ops::Op;
use crate::trace::{Recorded, TraceNode};

/// The most terms that an arm is searched for, and the deepest nesting of branches.
const DEEPEST: usize = 16;

/// An operation that adds or subtracts, with the sum before it and its term.
type SumStep = (Op, TraceNode, TraceNode);

impl OpTape {
    /// Notes that a variable has gone from `old` to `new`, and marks `new` as a running sum if it adds a term to `old`.
    pub(crate) fn assigned(&mut self, old: Recorded, new: Recorded) {
        let (old, entry) = (self.as_sum(old), self.entries[new.node.index()]);
        if let (EntryKind::Apply(Op::ADD | Op::SUB), &[sum, _]) = (entry.kind, entry.arguments())
            && self.number(sum).is_same(old)
        {
            self.entries[new.node.index()].accumulates = true;
        }
    }

    /// The same number. A select between two sums with a common start is rewritten as a sum of selects.
    #[inline]
    pub(crate) fn as_sum(&mut self, number: Recorded) -> Recorded {
        if number.node.is_choice() && !self.calls.is_muted {
            Recorded { node: self.summed(number.node, DEEPEST), ..number }
        } else {
            number
        }
    }

    fn summed(&mut self, node: TraceNode, depth: usize) -> TraceNode {
        let Some([test, yes, no]) =
            self.select_of(node).filter(|_| self.entries[node.index()].accumulates && depth > 0)
        else {
            return node;
        };
        if let Some(&sum) = self.summed.get(&node) {
            return sum;
        }
        let arms = [yes, no].map(|arm| self.summed(arm, depth - 1));
        let sum = self.with_selected_terms(test, arms).unwrap_or(node);
        remember(&mut self.summed, node, sum);
        sum
    }

    fn with_selected_terms(&mut self, test: TraceNode, arms: [TraceNode; 2]) -> Option<TraceNode> {
        let [yes, no] = arms.map(|arm| self.links(arm));
        let sums = |arm: TraceNode, links: &[SumStep]| {
            std::iter::once(arm).chain(links.iter().map(|&(_, before, _)| before)).collect::<Vec<_>>()
        };
        let (yes_sums, no_sums) = (sums(arms[0], &yes), sums(arms[1], &no));
        let (own, other) = yes_sums
            .iter()
            .enumerate()
            .find_map(|(own, sum)| Some((own, no_sums.iter().position(|other| other == sum)?)))?;

        let (mut sum, mut yes, mut no) =
            (self.number(yes_sums[own]), yes[..own].iter().rev(), no[..other].iter().rev().peekable());
        loop {
            let first = yes.next();
            let second = no.next_if(|link| first.is_none_or(|first| first.0 == link.0));
            let Some(&(op, ..)) = first.or(second) else { return Some(self.node(sum)) };
            let neutral = Recorded::constant(if op == Op::ADD { -0.0 } else { 0.0 });
            let [yes, no] = [first, second].map(|link| link.map_or(neutral, |&(.., term)| self.number(term)));
            let term = self.select(test, yes, no);
            sum = self.apply(op, [sum, term, term], self.single);
            self.entries[sum.node.index()].accumulates = sum.node != TraceNode::CONSTANT;
        }
    }

    /// The steps of the running sum that ends in `node`, the latest first.
    fn links(&self, mut node: TraceNode) -> SmallVec<[SumStep; DEEPEST]> {
        let link = || {
            let entry = &self.entries[node.index()];
            let (EntryKind::Apply(op), &[before, term], true) =
                (entry.kind, entry.arguments(), entry.accumulates)
            else {
                return None;
            };
            node = before;
            Some((op, before, term))
        };
        std::iter::from_fn(link).take(DEEPEST).collect()
    }
}
