//! The encodings of the vector instructions.

use super::{Assembler, NAN_SEEN, SPARE};
use crate::backend::cpu::native::instruction::{VectorOp, VectorOperand, VectorRegister};
use crate::ir::Precision;

pub(super) const XOR: u32 = 0x6E20_1C00;
const OR: u32 = 0x4EA0_1C00;
const EQUAL: u32 = 0x4E20_E400;
/// These two take the result's register as an argument: as the term, and as the mask.
const ADD_PRODUCT: u32 = 0x4E20_CC00;
const SELECT_BY_RESULT: u32 = 0x6E60_1C00;

impl Assembler {
    /// The template for this precision, given that for singles.
    pub(super) fn float(&self, single: u32) -> u32 {
        single | u32::from(self.precision == Precision::Double) << 22
    }

    /// `result` may be the register of an argument.
    pub(in super::super) fn compute(
        &mut self,
        op: VectorOp,
        result: VectorRegister,
        first: &[VectorRegister],
        last: VectorOperand,
    ) {
        let y = result.number();
        let z = match (op, last) {
            (_, VectorOperand::Register(vector)) => vector.number(),
            (VectorOp::Copy, VectorOperand::Memory(place)) => return self.load(y, place),
            (_, VectorOperand::Memory(place)) => {
                self.load(SPARE[0], place);
                SPARE[0]
            }
        };
        let [a, b] = [0, 1].map(|k| first.get(k).map_or(0, |vector| vector.number()));
        match op {
            VectorOp::Copy => self.push(OR, y, z, z),
            VectorOp::Add => self.push(self.float(0x4E20_D400), y, a, z),
            VectorOp::Sub => self.push(self.float(0x4EA0_D400), y, a, z),
            VectorOp::Mul => self.push(self.float(0x6E20_DC00), y, a, z),
            VectorOp::Div => self.push(self.float(0x6E20_FC00), y, a, z),
            VectorOp::MulAdd => self.in_place(self.float(ADD_PRODUCT), y, [z, a, b]),
            VectorOp::Sqrt => self.push(self.float(0x6EA1_F800), y, z, 0),
            VectorOp::Max => self.push(self.float(0x4E20_C400), y, a, z),
            VectorOp::Min => self.push(self.float(0x4EA0_C400), y, a, z),
            VectorOp::RoundTiesEven => self.push(self.float(0x4E21_8800), y, z, 0),
            VectorOp::Floor => self.push(self.float(0x4E21_9800), y, z, 0),
            VectorOp::Ceil => self.push(self.float(0x4EA1_8800), y, z, 0),
            VectorOp::Trunc => self.push(self.float(0x4EA1_9800), y, z, 0),
            VectorOp::Equal => self.push(self.float(EQUAL), y, a, z),
            // The processor has the mirrored comparisons.
            VectorOp::Less => self.push(self.float(0x6EA0_E400), y, z, a),
            VectorOp::AtMost => self.push(self.float(0x6E20_E400), y, z, a),
            VectorOp::Blend => self.in_place(SELECT_BY_RESULT, y, [a, z, b]),
            VectorOp::And => self.push(0x4E20_1C00, y, a, z),
            VectorOp::AndNot => self.push(0x4E60_1C00, y, z, a),
            VectorOp::Or => self.push(OR, y, a, z),
            VectorOp::Xor => self.push(XOR, y, a, z),
            VectorOp::Narrow => {
                self.push(0x0E61_6800, y, z, 0);
                self.push(0x0E61_7800, y, y, 0);
            }
            VectorOp::SignMask => self.push(0x4EE0_A800, y, z, 0),
            VectorOp::AddIntegers => self.push(0x4EE0_8400, y, a, z),
            VectorOp::ShiftLeft(bits) => self.push(0x4F40_5400, y, z, bits.into()),
            VectorOp::ShiftRight(bits) => self.push(0x6F40_0400, y, z, 64 - u32::from(bits)),
        }
    }

    /// An instruction that overwrites its first argument.
    fn in_place(&mut self, template: u32, result: u32, [own, a, b]: [u32; 3]) {
        let work = if result != own && [a, b].contains(&result) { SPARE[1] } else { result };
        if work != own {
            self.push(OR, work, own, own);
        }
        self.push(template, work, a, b);
        if work != result {
            self.push(OR, result, work, work);
        }
    }

    pub(in super::super) fn note_nan(&mut self, a: VectorRegister, b: VectorRegister) {
        self.push(self.float(ADD_PRODUCT), NAN_SEEN, a.number(), b.number());
    }

    /// Sets the return value, to zero unless a NaN has been noted.
    pub(super) fn report_nan(&mut self) {
        const NOT: u32 = 0x6E20_5800;
        const GREATEST_WORD: u32 = 0x6EB0_A800;
        const FIRST_WORD: u32 = 0x0E04_3C00;
        self.push(self.float(EQUAL), NAN_SEEN, NAN_SEEN, NAN_SEEN);
        self.push(NOT, NAN_SEEN, NAN_SEEN, 0);
        self.push(GREATEST_WORD, NAN_SEEN, NAN_SEEN, 0);
        self.push(FIRST_WORD, 0, NAN_SEEN, 0);
    }
}
