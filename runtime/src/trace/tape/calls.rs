//! Calls on the tape. One takes the place of what a helper has written, if that helper has fixed a decision.
//!
//! A call is a chain of entries that lists its operands, one entry for the call itself, and one for each result.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::operations::{Check, CheckKind, EntryKind, OpTape};
use super::tables::remember;
use crate::base::{Site, run};
use crate::ir::Routine;
use crate::trace::{Recorded, Recording, TraceNode};

/// The number of latest checks that guard a call.
const GUARDING_CHECKS: usize = 4;
/// The longest log of reads.
const MOST_READS: usize = 1 << 22;

#[derive(Default)]
pub(crate) struct TapeCalls {
    /// Whether helpers may become calls.
    pub(crate) are_wanted: bool,
    pub(crate) routines: Vec<Arc<dyn Routine>>,
    /// While a helper runs that is sure to become a call, operations only compute values.
    pub(super) is_muted: bool,
    /// The log, while a helper runs that has been given a long slice.
    reads: Option<Reads>,
    /// The first result of each call, by its routine and list.
    pub(super) merged: FxHashMap<(u16, Vec<TraceNode>), usize>,
}

impl TapeCalls {
    #[inline]
    pub(super) fn log(&mut self, nodes: impl Iterator<Item = TraceNode>) {
        if let Some(reads) = self.reads.as_mut().filter(|reads| reads.nodes.len() < MOST_READS) {
            reads.nodes.extend(nodes);
        }
    }

    pub(crate) fn log_test(&mut self) {
        self.reads.iter_mut().for_each(|reads| reads.latest_test = reads.nodes.len());
    }

    /// Notes that the tape has fixed the outcome of the latest test.
    pub(crate) fn log_decision(&mut self) {
        self.reads.iter_mut().for_each(|reads| _ = reads.first_decision.get_or_insert(reads.latest_test));
    }
}

/// The arguments of a helper's operations, in order.
#[derive(Default)]
pub(crate) struct Reads {
    pub(crate) nodes: Vec<TraceNode>,
    /// How many came before the latest test, and before the first whose outcome the tape has fixed.
    latest_test: usize,
    first_decision: Option<usize>,
}

impl Reads {
    pub(crate) fn before_decisions(&self) -> &[TraceNode] {
        &self.nodes[..self.first_decision.unwrap_or(self.nodes.len())]
    }
}

/// The state of a tape before a helper.
pub(crate) struct TapeMark {
    entries: usize,
    checks: usize,
    lowered: usize,
    could_compile: bool,
    /// If a log of reads began here, the one that it has set aside.
    outer_reads: Option<Option<Reads>>,
}

/// What a call computes.
pub(crate) struct CallEntry<'a> {
    pub(crate) routine: u16,
    /// The head of its list, where it runs.
    pub(crate) instance: usize,
    pub(crate) operands: &'a [Recorded],
    /// Their values here.
    pub(crate) results: &'a mut [Recorded],
    /// With a check, the call can fail, and so must run even if no result is read.
    pub(crate) checks: [Option<(Site, CheckKind)>; 2],
}

impl OpTape {
    /// Marks the state before a helper. With `logs_reads`, it also starts a log of the nodes that operations read.
    pub(crate) fn mark(&mut self, logs_reads: bool) -> TapeMark {
        TapeMark {
            entries: self.entries.len(),
            checks: self.checks.len(),
            lowered: self.lowered.len(),
            could_compile: self.refusal.is_none(),
            outer_reads: logs_reads.then(|| self.calls.reads.replace(Reads::default())),
        }
    }

    /// The indices of the parameters' own entries.
    pub(crate) fn parameter_entries(&self) -> Range<usize> {
        1 + self.inputs..1 + self.inputs + self.parameters
    }

    pub(crate) fn is_muted(&self) -> bool {
        self.calls.is_muted
    }

    pub(crate) fn set_muted(&mut self, is_muted: bool) {
        self.calls.is_muted = is_muted;
    }

    /// Ends the log that began at `mark`, and returns the nodes that operations have read, unless they are too many.
    pub(crate) fn take_reads(&mut self, mark: &mut TapeMark) -> Option<Reads> {
        let reads = std::mem::replace(&mut self.calls.reads, mark.outer_reads.take()?)?;
        self.calls.log(reads.nodes.iter().copied());
        (reads.nodes.len() < MOST_READS).then_some(reads)
    }

    pub(crate) fn entries_since(&self, mark: &TapeMark) -> usize {
        self.entries.len() - mark.entries
    }

    pub(crate) fn checks_since(&mut self, mark: &TapeMark) -> &mut [Check] {
        &mut self.checks[mark.checks..]
    }

    /// Whether what was written since `mark` may not hold at a point where the function has a value.
    pub(crate) fn has_decided_since(&self, mark: &TapeMark) -> bool {
        self.checks[mark.checks..]
            .iter()
            .any(|check| !matches!(check.kind, CheckKind::Assertion | CheckKind::Window(_)))
            || (mark.could_compile && self.refusal.is_some())
    }

    /// Forgets the checks and refusals since `mark`, and tells whether a number was lowered.
    ///
    /// The entries stay, and are dead unless something reads them.
    pub(crate) fn forget_since(&mut self, mark: &TapeMark) -> bool {
        let has_lowered = self.lowered.len() > mark.lowered;
        self.checks.truncate(mark.checks);
        self.lowered.truncate(mark.lowered);
        self.refusal = self.refusal.filter(|_| !mark.could_compile);
        has_lowered
    }

    /// Writes the entries of a call, and returns that of its first result. The last result is its status, which is 0.
    fn push_call(&mut self, routine: u16, list: &[TraceNode], results: &[Recorded]) -> usize {
        let mut push = |kind, words: [TraceNode; 2], varies, value| {
            TraceNode::new(self.push(kind, [words[0], words[1], TraceNode::CONSTANT], value), varies, false)
        };
        let list = list[1..].iter().fold(list[0], |rest, &operand| {
            push(EntryKind::List, [rest, operand], rest.varies() || operand.varies(), 0.0)
        });
        let counts = TraceNode(u32::from(routine) << 16 | (results.len() as u32 + 1));
        let call = push(EntryKind::Call, [list, counts], list.varies(), 0.0);
        for (value, number) in results.iter().map(|result| result.value).chain([0.0]).zip(0..) {
            push(EntryKind::CallResult, [call, TraceNode(number)], false, value);
        }
        call.index() + 1
    }
}

impl Recording {
    /// The number as a call's operand, which is how an operation in the running arm would read it.
    pub(crate) fn as_operand(&mut self, number: Recorded) -> Recorded {
        let number = self.read(number);
        self.on_tape(|tape| tape.as_sum(number)).unwrap_or(number)
    }

    /// Writes a call, and gives its results their nodes.
    ///
    /// A kernel computes every arm, and goes on after a check has failed. So the head of the list is 0 unless the
    /// values lead to this arm and pass the latest checks. Otherwise the helper might panic or never end.
    pub(crate) fn call(&mut self, CallEntry { routine, instance, operands, results, checks }: CallEntry<'_>) {
        let Some(tape) = &mut self.tape else { return };
        let (mut head, never) = (Recorded::constant(instance as f64), Recorded::constant(0.0));
        let latest = tape.checks.iter().rev().take(4 * GUARDING_CHECKS);
        let latest = latest.filter(|check| !check.kind.is_of_a_call()).take(GUARDING_CHECKS);
        let passed: Vec<_> = latest.map(|check| (check.failure, false)).collect();
        for (test, holds) in
            self.path.iter().rev().map(|decision| (decision.test, decision.taken)).chain(passed)
        {
            head = if holds { tape.select(test, head, never) } else { tape.select(test, never, head) };
        }

        let list: Vec<TraceNode> = [&head].into_iter().chain(operands).map(|&item| tape.node(item)).collect();
        tape.calls.log(list.iter().copied());
        let key = (routine, list);
        let first = tape.calls.merged.get(&key).copied().unwrap_or_else(|| {
            let first = tape.push_call(routine, &key.1, results);
            remember(&mut tape.calls.merged, key, first);
            first
        });
        let varies = operands.iter().any(|operand| operand.node.varies());
        for (result, index) in results.iter_mut().zip(first..) {
            result.node = TraceNode::new(index, varies, false);
        }
        for (site, kind) in checks.into_iter().flatten() {
            let failure = TraceNode::new(first + results.len(), false, false);
            run::push(&mut tape.checks, Check { failure, site, kind });
        }
    }
}
