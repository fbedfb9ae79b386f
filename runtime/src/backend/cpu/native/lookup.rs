//! The instructions of a look-up. Four plain loads are used, as the instruction that gathers is slow on many processors.

use iced_x86::Code::*;
use iced_x86::{Instruction, MemoryOperand, Register};

use super::ROWS;
use super::arithmetic::{MAX, MIN};
use super::assembler::{Codes, SPARE, STREAMS};
use super::memory::{BASE, POSITIONS};
use super::pass::{Addressed, LoopAssembler};
use crate::ir::{LookupSpan, Value};

const TRUNCATE: Codes = Codes(VEX_Vcvttpd2dq_xmm_ymmm256, VEX_Vcvttps2dq_xmm_xmmm128);

impl LoopAssembler<'_> {
    pub(super) fn look_up(&mut self, field: u8, index: Value, result: Value) {
        if self.addressed.replace(Addressed::Lookups(index)) != Some(Addressed::Lookups(index)) {
            self.address_lookups(index);
        }
        let bytes = self.code.precision.bytes() as u32;
        let offset = i64::from(u32::from(field) * bytes);
        let rows =
            POSITIONS.map(|at| MemoryOperand::with_base_index_scale_displ_size(BASE, at, bytes, offset, 1));
        self.load_rows(rows, None, &[result]);
    }

    /// Points the general registers at the pool, and at each row's `index` in it.
    fn address_lookups(&mut self, index: Value) {
        let (LookupSpan { start, last_index }, index) = (self.kernel.lookup_span(), self.vector(index));
        let stream = self.streams.iter().position(|&other| other == start).unwrap_or_else(|| {
            self.streams.push(start);
            self.streams.len() - 1
        });
        let (code, clamped) = (&mut self.code, SPARE[0]);
        let [first, last] = [0, last_index].map(|bound| code.constant(bound as f64));
        // Given a NaN and a number, these instructions return their last operand.
        code.binary(MAX, clamped, index, first);
        code.binary(MIN, clamped, clamped, last);
        code.push(Instruction::with2(code.code(TRUNCATE), clamped.half(), code.register(clamped)));
        code.push(Instruction::with2(VEX_Vmovd_rm32_xmm, Register::R8D, clamped.half()));
        for row in 1..ROWS as u32 {
            code.push(Instruction::with3(
                VEX_Vpextrd_rm32_xmm_imm8,
                Register::R8D + row,
                clamped.half(),
                row,
            ));
        }
        code.push(Instruction::with2(
            Mov_r64_rm64,
            BASE,
            MemoryOperand::with_base_displ(STREAMS, 16 * stream as i64),
        ));
    }
}
