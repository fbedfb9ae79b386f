//! The vector instructions that each processor's assembler offers, and their operands.

/// An instruction, lane by lane. A *mask* is a lane whose bits are all set or all clear.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum VectorOp {
    Copy,
    Add,
    Sub,
    Mul,
    Div,
    /// `a * b + c`, rounded once.
    MulAdd,
    Sqrt,
    /// If `a` is a quiet NaN, these two give `b`. What they give if `b` is NaN depends on the processor.
    Max,
    Min,
    RoundTiesEven,
    Floor,
    Ceil,
    Trunc,
    /// These three give masks, which are clear for NaN.
    Equal,
    Less,
    AtMost,
    /// `c` where the mask `a` is set, and else `b`.
    Blend,
    And,
    /// `b` without the bits of `a`.
    AndNot,
    Or,
    Xor,
    /// This one and the rest are only for doubles. It rounds to single precision.
    Narrow,
    /// The mask of the sign bit.
    SignMask,
    AddIntegers,
    ShiftLeft(u8),
    ShiftRight(u8),
}

impl VectorOp {
    /// Whether its first two arguments can change places.
    pub(super) fn commutes(self) -> bool {
        use VectorOp::*;
        matches!(self, Add | Mul | Equal | And | Or | Xor | AddIntegers)
    }
}

/// A vector register, by its number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct VectorRegister(pub(super) u32);

/// Where a whole vector lies in memory. Offsets are in bytes.
#[derive(Clone, Copy)]
pub(super) enum VectorPlace {
    /// The loop's constant with this number.
    Constant(usize),
    /// The current rows of the frame's column at this offset.
    Column(usize),
    /// At this offset in the frame.
    Spill(usize),
    /// The current rows of adjacent numbers, the first of which lies at `offset` from the pointer with this number.
    Rows { pointer: usize, offset: i64 },
}

/// The last argument of an instruction.
#[derive(Clone, Copy)]
pub(super) enum VectorOperand {
    Register(VectorRegister),
    Memory(VectorPlace),
}

/// Where the numbers of a vector lie that are not adjacent.
#[derive(Clone, Copy)]
pub(super) struct LanePlaces {
    /// The number of the pointer that they count from.
    pub(super) pointer: usize,
    /// In bytes.
    pub(super) offset: i64,
    pub(super) step: LaneStep,
    /// The lanes that have rows of their own. The others repeat the last.
    pub(super) rows: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum LaneStep {
    /// So many bytes from one row to the next.
    Stride(i64),
    /// The positions are in the table that the pointer with this number leads to, so many rows on.
    Table(usize, usize),
    /// The positions are the whole parts of the value with this number, which is in this register.
    Lookup(usize, VectorRegister),
}
