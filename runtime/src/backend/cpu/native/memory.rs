//! The instructions that move four rows between a buffer and vectors.

use iced_x86::Code::*;
use iced_x86::{Instruction, MemoryOperand, Register};

use super::ROWS;
use super::arithmetic::{OR, UNORDERED};
use super::assembler::{Codes, LOAD, NAN_SEEN, ROW, SPARE, STREAMS, VectorRegister};
use super::pass::{Addressed, LoopAssembler};
use crate::ir::{Access, Precision, Value};

const BROADCAST: Codes = Codes(VEX_Vbroadcastsd_ymm_m64, VEX_Vbroadcastss_xmm_m32);
const LOW_PAIRS: Codes = Codes(VEX_Vunpcklpd_ymm_ymm_ymmm256, INVALID);
const HIGH_PAIRS: Codes = Codes(VEX_Vunpckhpd_ymm_ymm_ymmm256, INVALID);

pub(super) const BASE: Register = Register::RAX;
/// Each row's position, where a table gives them.
pub(super) const POSITIONS: [Register; ROWS] = [Register::R8, Register::R9, Register::R10, Register::R11];
/// Accesses that are farther apart have streams of their own, so that displacements fit 32 bits.
const FARTHEST: i64 = 1 << 26;

const CACHE_LINE: usize = 64;

impl LoopAssembler<'_> {
    /// The row that each lane works on, from the vector's first. A kernel of fewer rows repeats its last.
    fn lanes(&self) -> [usize; ROWS] {
        std::array::from_fn(|lane| lane.min(self.kernel.rows.count() - 1))
    }

    /// The step from one lane to the next, if it is always the same.
    fn lane_stride(&self, access: Access) -> Option<i64> {
        self.kernel.indices[access.index].stride().filter(|_| self.kernel.rows.count() >= ROWS)
    }

    /// The memory operands of the four rows.
    fn places(&mut self, access: Access) -> [MemoryOperand; ROWS] {
        let reaches = |other: &Access| {
            (other.buffer, other.index) == (access.buffer, access.index)
                && (other.offset - access.offset).abs() < FARTHEST
        };
        let stream = self.streams.iter().position(reaches).unwrap_or_else(|| {
            self.streams.push(access);
            self.streams.len() - 1
        });
        let (bytes, stride) =
            (self.code.precision.bytes() as i64, self.kernel.indices[access.index].stride());
        if self.addressed.replace(Addressed::Stream(stream)) != Some(Addressed::Stream(stream)) {
            self.address(stream, stride.map(|stride| stride * bytes));
        }
        let offset = access.offset - self.streams[stream].offset;
        self.lanes().map(|row| match stride {
            Some(stride) => MemoryOperand::with_base_displ(BASE, (offset + stride * row as i64) * bytes),
            None => MemoryOperand::with_base_index_scale_displ_size(
                BASE,
                POSITIONS[row],
                bytes as u32,
                offset * bytes,
                1,
            ),
        })
    }

    /// Points the general registers into a stream, whose rows are this many `bytes` apart or are in a table.
    fn address(&mut self, stream: usize, bytes: Option<i64>) {
        let [base, table] =
            [0, 8].map(|half| MemoryOperand::with_base_displ(STREAMS, 16 * stream as i64 + half));
        let (rows, code) = (self.lanes()[ROWS - 1] as u32 + 1, &mut self.code);
        if let Some(bytes) = bytes {
            code.push(Instruction::with3(Imul_r64_rm64_imm32, BASE, ROW, bytes as i32));
            return code.push(Instruction::with2(Add_r64_rm64, BASE, base));
        }
        code.push(Instruction::with2(Mov_r64_rm64, BASE, table));
        for row in 0..rows {
            let position = MemoryOperand::with_base_index_scale_displ_size(BASE, ROW, 4, (4 * row).into(), 1);
            code.push(Instruction::with2(Mov_r32_rm32, Register::R8D + row, position));
        }
        code.push(Instruction::with2(Mov_r64_rm64, BASE, base));
    }

    /// Prefetches the cache lines that `accesses` will touch: in the next rows if they have a stride, and else in
    /// these.
    pub(super) fn prefetch(&mut self, mut accesses: Vec<Access>) {
        let line = (CACHE_LINE / self.code.precision.bytes()) as i64;
        accesses.sort_by_key(|access| (access.buffer, access.index, access.offset));
        accesses.dedup_by(|next, first| {
            (next.buffer, next.index) == (first.buffer, first.index) && next.offset - first.offset < line
        });
        for access in accesses {
            let (ahead, step) = match self.kernel.indices[access.index].stride() {
                Some(0) => continue,
                Some(stride) => (stride * 2 * ROWS as i64, (line / stride.abs()).max(1) as usize),
                None => (0, 1),
            };
            for mut place in self.places(access).into_iter().step_by(step) {
                place.displacement += ahead * self.code.precision.bytes() as i64;
                self.code.push(Instruction::with1(Prefetcht0_m8, place));
            }
        }
    }

    /// Loads one value, or two doubles that are neighbors in each row.
    pub(super) fn load(&mut self, access: Access, values: &[Value]) {
        let rows = self.places(access);
        self.load_rows(rows, self.lane_stride(access), values);
    }

    pub(super) fn load_rows(&mut self, rows: [MemoryOperand; ROWS], stride: Option<i64>, values: &[Value]) {
        let results: Vec<VectorRegister> = values.iter().map(|&value| self.fresh(value)).collect();
        let (code, [s, t], y) = (&mut self.code, SPARE, results[0]);
        match (stride, code.precision, results.get(1)) {
            (Some(0), ..) => code.unary(BROADCAST, y, rows[0].into()),
            (Some(1), ..) => code.unary(LOAD, y, rows[0].into()),
            (_, Precision::Single, _) => {
                code.push(Instruction::with2(VEX_Vmovss_xmm_m32, y.half(), rows[0]));
                for (row, lane) in rows.into_iter().zip(0_u32..).skip(1) {
                    code.push(Instruction::with4(
                        VEX_Vinsertps_xmm_xmm_xmmm32_imm8,
                        y.half(),
                        y.half(),
                        row,
                        lane << 4,
                    ));
                }
            }
            (_, Precision::Double, None) => {
                for (half, pair) in [y, s].into_iter().zip(rows.chunks(2)) {
                    code.push(Instruction::with2(VEX_Vmovsd_xmm_m64, half.half(), pair[0]));
                    code.push(Instruction::with3(VEX_Vmovhpd_xmm_xmm_m64, half.half(), half.half(), pair[1]));
                }
                code.push(Instruction::with4(
                    VEX_Vinsertf128_ymm_ymm_xmmm128_imm8,
                    code.register(y),
                    code.register(y),
                    s.half(),
                    1,
                ));
            }
            (_, Precision::Double, Some(&second)) => {
                for (row, spare) in SPARE.into_iter().enumerate() {
                    let whole = code.register(spare);
                    code.push(Instruction::with2(VEX_Vmovupd_xmm_xmmm128, spare.half(), rows[row]));
                    code.push(Instruction::with4(
                        VEX_Vinsertf128_ymm_ymm_xmmm128_imm8,
                        whole,
                        whole,
                        rows[row + 2],
                        1,
                    ));
                }
                code.binary(LOW_PAIRS, y, s, t);
                code.binary(HIGH_PAIRS, second, s, t);
            }
        }
    }

    pub(super) fn store(&mut self, access: Access, values: &[Value], checks_nan: bool) {
        let (rows, stride) = (self.places(access), self.lane_stride(access));
        let (a, b) = (self.vector(values[0]), self.vector(values[values.len() - 1]));
        let (code, [s, t]) = (&mut self.code, SPARE);
        if checks_nan {
            code.compare(UNORDERED, s, a, b);
            code.binary(OR, NAN_SEEN, NAN_SEEN, s);
        }
        match (stride, code.precision, values.len()) {
            (Some(1), ..) => code.store(rows[0], a),
            (_, Precision::Single, _) => {
                for (row, lane) in rows.into_iter().zip(0_u32..) {
                    code.push(Instruction::with3(VEX_Vextractps_rm32_xmm_imm8, row, a.half(), lane));
                }
            }
            (_, Precision::Double, 1) => {
                code.push(Instruction::with3(
                    VEX_Vextractf128_xmmm128_ymm_imm8,
                    s.half(),
                    code.register(a),
                    1,
                ));
                for (half, pair) in [a, s].into_iter().zip(rows.chunks(2)) {
                    code.push(Instruction::with2(VEX_Vmovlpd_m64_xmm, pair[0], half.half()));
                    code.push(Instruction::with2(VEX_Vmovhpd_m64_xmm, pair[1], half.half()));
                }
            }
            (_, Precision::Double, _) => {
                code.binary(LOW_PAIRS, s, a, b);
                code.binary(HIGH_PAIRS, t, a, b);
                for (row, spare) in SPARE.into_iter().enumerate() {
                    code.push(Instruction::with2(VEX_Vmovupd_xmmm128_xmm, rows[row], spare.half()));
                    code.push(Instruction::with3(
                        VEX_Vextractf128_xmmm128_ymm_imm8,
                        rows[row + 2],
                        code.register(spare),
                        1,
                    ));
                }
            }
        }
    }
}
