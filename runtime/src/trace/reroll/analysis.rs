//! What re-rolling needs to know of each node of a tape: its uses, its cost and its structural hash.

use bytemuck::{Pod, Zeroable};

use crate::ops::{BinaryOp, Op, UnaryOp};
use crate::trace::{EntryKind, OpTape, TraceNode};

/// The most operations that each iteration recomputes, rather than loading a shared result.
const MOST_REPEATED: u8 = 2;

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(super) struct NodeInfo {
    /// A hash that is equal for nodes that are computed in the same way, whatever their leaves are.
    ///
    /// Its low half covers the operations back to the nearest shared nodes, and its high half those of these nodes too.
    /// With a longer memory, a boundary would set apart one more cell with each time step.
    pub(super) structural_hash: u32,
    /// How many operations and results read it, up to 255. A node that nothing uses is dead.
    pub(super) uses: u8,
    /// The operations between this and the leaves, if they are few and cheap, and else 255.
    cost: u8,
    /// Whether it must be stored: bit 0 as it is, and bit 1 negated.
    wanted: u8,
    /// How far its hash is shifted in that of a reader. So a leaf and a shared node look alike in the low half.
    shift: u8,
}

// SAFETY: it consists of integers, with no padding.
unsafe impl Zeroable for NodeInfo {}
// SAFETY: likewise.
unsafe impl Pod for NodeInfo {}

impl NodeInfo {
    /// Whether it is a leaf, or cheaper to compute again than to load.
    pub(super) fn is_cheap(self) -> bool {
        self.cost <= MOST_REPEATED
    }

    /// Whether it is an operation that is cheaper to compute again than to load.
    pub(super) fn is_repeated(self) -> bool {
        (1..=MOST_REPEATED).contains(&self.cost)
    }

    /// The low half of the structural hash.
    pub(super) fn local_hash(self) -> u32 {
        self.structural_hash & 0xffff
    }

    pub(super) fn want(&mut self, negated: bool) {
        self.wanted |= 1 << u8::from(negated);
    }

    pub(super) fn is_wanted(self) -> bool {
        self.wanted != 0
    }

    /// Whether a stored node is stored as it is, and negated. Other iterations read it as it is.
    pub(super) fn stored(self) -> [bool; 2] {
        [self.wanted != 0b10 || self.uses > 1, self.wanted & 0b10 != 0]
    }
}

/// The low half of the result depends only on the low halves of `hash` and `word`.
pub(super) fn mix(hash: u32, word: u32) -> u32 {
    let product = (hash ^ word).wrapping_add(0x85eb_ca6b).wrapping_mul(0x9e37_79b1);
    product ^ (product >> 7 & 0x01ff_01ff)
}

/// Fills `info`, which has an item for each entry of the tape.
pub(super) fn analyze(tape: &OpTape, results: impl Iterator<Item = TraceNode>, info: &mut [NodeInfo]) {
    info.fill(NodeInfo::default());
    let count = |info: &mut NodeInfo| info.uses = info.uses.saturating_add(1);
    for result in results {
        count(&mut info[result.index()]);
        info[result.index()].want(false);
    }
    for (index, entry) in tape.entries.iter().enumerate().rev() {
        if info[index].uses > 0 {
            entry.arguments().iter().for_each(|argument| count(&mut info[argument.index()]));
        }
    }
    for (index, entry) in tape.entries.iter().enumerate() {
        let uses = info[index].uses;
        if uses == 0 {
            continue;
        }
        let (mut word, mut cost): (u32, u32) = match entry.kind {
            EntryKind::Apply(op) => (4 + op.number(), if is_simple(op) { 1 } else { u8::MAX.into() }),
            EntryKind::Input => (1, 0),
            EntryKind::Parameter => (2, 0),
            EntryKind::Constant => (3, 0),
            EntryKind::List => (0, u8::MAX.into()),
            EntryKind::Call | EntryKind::CallResult => {
                let [routine, number] = entry.call_numbers();
                (mix(routine.into(), number.into()), u8::MAX.into())
            }
        };
        for argument in entry.arguments() {
            let argument = &info[argument.index()];
            word = word.wrapping_mul(0x2545_f491).wrapping_add(argument.structural_hash << argument.shift);
            cost += u32::from(argument.cost);
        }
        // All running sums get one hash, however many terms they have.
        let (hash, cost) =
            if entry.accumulates { (0, u8::MAX) } else { (mix(0, word), cost.min(u8::MAX.into()) as u8) };
        let is_cut = cost == 0 || (uses > 1 && cost > MOST_REPEATED);
        let own = &mut info[index];
        (own.structural_hash, own.cost, own.shift) = (hash, cost, if is_cut { 16 } else { 0 });
    }
}

#[inline]
fn is_simple(op: Op) -> bool {
    matches!(
        op,
        Op::Unary(UnaryOp::neg | UnaryOp::abs) | Op::Binary(BinaryOp::add | BinaryOp::sub | BinaryOp::mul)
    )
}
