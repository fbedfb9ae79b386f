//! What re-rolling needs to know of each node of a tape: its uses, its cost and its structural hash.

use crate::base::{Error, memory};
use crate::ops::{BinaryOp, Op, UnaryOp};
use crate::trace::{EntryKind, OpTape, TraceNode};

/// The most operations that each iteration recomputes, rather than loading a shared result.
const MOST_REPEATED: u8 = 2;

#[derive(Clone, Copy, Default)]
pub(super) struct NodeInfo {
    /// How many operations and results read it, up to 255. A node that nothing uses is dead.
    pub(super) uses: u8,
    /// The operations between this and the leaves, if they are few and cheap, and else 255.
    cost: u8,
    /// Whether it must be stored: as it is, and negated.
    pub(super) wanted: [bool; 2],
    /// A hash that is equal for nodes that are computed in the same way, whatever their leaves are.
    pub(super) structural_hash: u32,
}

impl NodeInfo {
    /// Whether it is a leaf, or cheaper to compute again than to load.
    pub(super) fn is_cheap(self) -> bool {
        self.cost <= MOST_REPEATED
    }

    pub(super) fn is_wanted(self) -> bool {
        self.wanted != [false; 2]
    }

    /// Whether a stored node is stored as it is, and negated. Other iterations read it as it is.
    pub(super) fn stored(self) -> [bool; 2] {
        [self.wanted[0] || !self.wanted[1] || self.uses > 1, self.wanted[1]]
    }
}

pub(super) fn mix(hash: u32, word: u32) -> u32 {
    (hash.rotate_left(13) ^ word).wrapping_add(1).wrapping_mul(0x9e37_79b1)
}

pub(super) fn analyze(
    tape: &OpTape,
    results: impl Iterator<Item = TraceNode>,
) -> Result<Vec<NodeInfo>, Error> {
    let mut info = memory::filled(NodeInfo::default(), tape.entries.len())?;
    let count = |info: &mut NodeInfo| info.uses = info.uses.saturating_add(1);
    for result in results {
        count(&mut info[result.index()]);
        info[result.index()].wanted[0] = true;
    }
    for (index, entry) in tape.entries.iter().enumerate().rev() {
        if info[index].uses > 0 {
            entry.arguments().iter().for_each(|argument| count(&mut info[argument.index()]));
        }
    }
    for (index, entry) in tape.entries.iter().enumerate() {
        let (mut hash, mut cost) = match entry.kind {
            EntryKind::Input => (1, 0),
            EntryKind::Parameter => (2, 0),
            EntryKind::Constant => (3, 0),
            EntryKind::Apply(op) => (4 + op.number(), if is_simple(op) { 1 } else { u8::MAX }),
            EntryKind::List | EntryKind::Call | EntryKind::CallResult => {
                let [routine, number] =
                    if entry.kind == EntryKind::List { [0; 2] } else { entry.call_numbers() };
                (!mix(routine.into(), number.into()), u8::MAX)
            }
        };
        for argument in entry.arguments() {
            let argument = info[argument.index()];
            (hash, cost) = (mix(hash, argument.structural_hash), cost.saturating_add(argument.cost));
        }
        // All running sums get one hash, however many terms they have.
        (info[index].structural_hash, info[index].cost) =
            if entry.accumulates { (0, u8::MAX) } else { (hash, cost) };
    }
    Ok(info)
}

fn is_simple(op: Op) -> bool {
    matches!(
        op,
        Op::Unary(UnaryOp::neg | UnaryOp::abs) | Op::Binary(BinaryOp::add | BinaryOp::sub | BinaryOp::mul)
    )
}
