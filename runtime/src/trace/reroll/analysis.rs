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
    ///
    /// Its low half covers the operations back to the nearest shared nodes, and its high half those of these nodes too.
    /// With a longer memory, a boundary would set apart one more cell with each time step.
    pub(super) structural_hash: u32,
}

impl NodeInfo {
    /// Whether it is a leaf, or cheaper to compute again than to load.
    pub(super) fn is_cheap(self) -> bool {
        self.cost <= MOST_REPEATED
    }

    /// The low half of the structural hash.
    pub(super) fn local_hash(self) -> u32 {
        self.structural_hash & 0xffff
    }

    /// What it adds to the hash of a node that reads it. A leaf and a shared node look alike in the low half.
    fn hash_as_argument(self) -> u32 {
        let is_shared = self.uses > 1 && !self.is_cheap();
        if is_shared || self.cost == 0 { self.structural_hash << 16 } else { self.structural_hash }
    }

    pub(super) fn is_wanted(self) -> bool {
        self.wanted != [false; 2]
    }

    /// Whether a stored node is stored as it is, and negated. Other iterations read it as it is.
    pub(super) fn stored(self) -> [bool; 2] {
        [self.wanted[0] || !self.wanted[1] || self.uses > 1, self.wanted[1]]
    }
}

/// The low half of the result depends only on the low halves of `hash` and `word`.
pub(super) fn mix(hash: u32, word: u32) -> u32 {
    let product = (hash ^ word).wrapping_add(0x85eb_ca6b).wrapping_mul(0x9e37_79b1);
    product ^ (product >> 7 & 0x01ff_01ff)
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
            EntryKind::Apply(op) => (mix(0, op.number()), if is_simple(op) { 1 } else { u8::MAX }),
            EntryKind::List | EntryKind::Call | EntryKind::CallResult => {
                let [routine, number] =
                    if entry.kind == EntryKind::List { [0; 2] } else { entry.call_numbers() };
                (!mix(routine.into(), number.into()), u8::MAX)
            }
        };
        for argument in entry.arguments() {
            let argument = info[argument.index()];
            (hash, cost) = (mix(hash, argument.hash_as_argument()), cost.saturating_add(argument.cost));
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
