//! What a shape is made of.

use crate::ops::Op;

/// A shape is a list of these. Those that give a value number them in order.
#[derive(Clone, Copy)]
pub(super) enum Piece {
    /// A value from the input with this number.
    Input(u8),
    /// A value from a slot.
    Slot,
    Apply(Op, [u16; 3]),
    /// The latest value has a derivative with respect to the task's key with this number: 1, or from a slot.
    Seed {
        key: u32,
        is_loaded: bool,
    },
    /// This value is left in memory: as it is, negated, or both.
    Result(u16, [bool; 2]),
}

impl Piece {
    /// As one word, which is much quicker to store, hash and compare.
    #[inline(always)]
    pub(super) fn packed(self) -> u64 {
        let [tag, a, b, c]: [u64; 4] = match self {
            Self::Input(input) => [0, input.into(), 0, 0],
            Self::Slot => [1, 0, 0, 0],
            Self::Seed { key, is_loaded } => [2, is_loaded.into(), key.into(), 0],
            Self::Result(value, [plain, negated]) => [3, value.into(), plain.into(), negated.into()],
            Self::Apply(op, [a, b, c]) => [4 + u64::from(op.number()), a.into(), b.into(), c.into()],
        };
        tag | a << 16 | b << 32 | c << 48
    }

    pub(super) fn unpacked(word: u64) -> Self {
        let [tag, a, b, c] = [0, 16, 32, 48].map(|shift| (word >> shift) as u16);
        match tag {
            0 => Self::Input(a as u8),
            1 => Self::Slot,
            2 => Self::Seed { key: (word >> 32) as u32, is_loaded: a == 1 },
            3 => Self::Result(a, [b == 1, c == 1]),
            _ => Self::Apply(Op::numbered(u32::from(tag) - 4), [a, b, c]),
        }
    }
}
