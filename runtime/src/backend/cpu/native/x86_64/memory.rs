//! The instructions that move rows between memory and vectors.
//!
//! Plain loads are used throughout, as the instruction that gathers is slow on many processors.

use iced_x86::Code::*;
use iced_x86::{Instruction, MemoryOperand, Register};

use super::{Assembler, Codes, Encodable, FEWEST_BASES, FRAME, GENERAL, POINTERS, ROW, SPARE, VECTOR_BYTES};
use crate::backend::cpu::native::instruction::{LanePlaces, LaneStep, VectorPlace, VectorRegister};
use crate::backend::cpu::native::vector_rows;
use crate::ir::Precision;

const BROADCAST: Codes = Codes(VEX_Vbroadcastsd_ymm_m64, VEX_Vbroadcastss_ymm_m32);
const BLEND: Codes = Codes(VEX_Vblendpd_ymm_ymm_ymmm256_imm8, VEX_Vblendps_ymm_ymm_ymmm256_imm8);
const TRUNCATE: Codes = Codes(VEX_Vcvttpd2dq_xmm_ymmm256, VEX_Vcvttps2dq_ymm_ymmm256);
/// The first numbers in each half of two vectors of doubles, and the second.
const INTERLEAVE: [iced_x86::Code; 2] = [VEX_Vunpcklpd_ymm_ymm_ymmm256, VEX_Vunpckhpd_ymm_ymm_ymmm256];

fn pointer(number: usize) -> MemoryOperand {
    MemoryOperand::with_base_displ(POINTERS, (number * size_of::<usize>()) as i64)
}

/// Joins the first or the second `half` of `a` and the same of `b`.
fn halves(half: usize, result: VectorRegister, a: VectorRegister, b: VectorRegister) -> Encodable {
    match half {
        0 => Instruction::with4(VEX_Vinsertf128_ymm_ymm_xmmm128_imm8, result.whole(), a.whole(), b.half(), 1),
        _ => Instruction::with4(
            VEX_Vperm2f128_ymm_ymm_ymmm256_imm8,
            result.whole(),
            a.whole(),
            b.whole(),
            0x31,
        ),
    }
}

impl Assembler {
    pub(super) fn memory(&mut self, place: VectorPlace) -> MemoryOperand {
        match place {
            VectorPlace::Constant(number) => {
                MemoryOperand::with_base_displ(Register::RIP, (number * VECTOR_BYTES) as i64)
            }
            VectorPlace::Column(offset) => self.element(FRAME, ROW, offset as i64),
            VectorPlace::Spill(offset) => MemoryOperand::with_base_displ(FRAME, offset as i64),
            VectorPlace::Rows { pointer, offset } => {
                let base = self.base(pointer, 0);
                self.element(base, ROW, offset)
            }
        }
    }

    fn element(&self, base: Register, position: Register, offset: i64) -> MemoryOperand {
        MemoryOperand::with_base_index_scale_displ_size(
            base,
            position,
            self.precision.bytes() as u32,
            offset,
            1,
        )
    }

    /// A register that holds a pointer, moved on by `stride` bytes for each row so far.
    fn base(&mut self, number: usize, stride: i64) -> Register {
        let (slot, is_new) = self.bases.find((number, stride));
        let base = GENERAL[slot];
        if is_new && stride == 0 {
            self.instructions.push((Instruction::with2(Mov_r64_rm64, base, pointer(number)), Some(slot)));
        } else if is_new {
            self.push(Instruction::with3(Imul_r64_rm64_imm32, base, ROW, stride as i32));
            self.push(Instruction::with2(Add_r64_rm64, base, pointer(number)));
        }
        base
    }

    /// The registers that hold the positions of these lanes.
    fn positions(&mut self, LanePlaces { step, rows, .. }: LanePlaces) -> &'static [Register] {
        let (slot, is_new) = self.positions.find(step);
        let registers = &GENERAL[FEWEST_BASES + slot * vector_rows(self.precision)..][..rows];
        let (last, spare) = (registers[rows - 1], SPARE[0]);
        let narrow = |register: Register| Register::EAX + (register as u32 - Register::RAX as u32);
        match step {
            LaneStep::Table(table, first) if is_new => {
                self.push(Instruction::with2(Mov_r64_rm64, last, pointer(table)));
                // Loads are scarcer than shifts, so each takes two positions.
                for (pair, lane) in registers.chunks(2).zip((first as i64..).step_by(2)) {
                    let entry = MemoryOperand::with_base_index_scale_displ_size(last, ROW, 4, 4 * lane, 1);
                    if let [low, high] = *pair {
                        self.push(Instruction::with2(Mov_r64_rm64, high, entry));
                        self.push(Instruction::with2(Mov_r32_rm32, narrow(low), narrow(high)));
                        self.push(Instruction::with2(Shr_rm64_imm8, high, 32_u32));
                    } else {
                        self.push(Instruction::with2(Mov_r32_rm32, narrow(last), entry));
                    }
                }
            }
            LaneStep::Lookup(_, index) if is_new => {
                let whole = if self.precision == Precision::Double { spare.half() } else { spare.whole() };
                self.push(Instruction::with2(self.code(TRUNCATE), whole, index.whole()));
                for (register, lane) in registers.iter().copied().map(narrow).zip(0_u32..) {
                    if lane == 4 {
                        self.push(Instruction::with3(
                            VEX_Vextractf128_xmmm128_ymm_imm8,
                            spare.half(),
                            whole,
                            1,
                        ));
                    }
                    self.push(Instruction::with3(
                        VEX_Vpextrd_rm32_xmm_imm8,
                        register,
                        spare.half(),
                        lane % 4,
                    ));
                }
            }
            _ => {}
        }
        registers
    }

    /// The memory operand of each lane.
    fn lanes(&mut self, places: LanePlaces) -> Vec<MemoryOperand> {
        let rows = (0..vector_rows(self.precision)).map(|lane| lane.min(places.rows - 1));
        if let LaneStep::Stride(stride) = places.step {
            let base = self.base(places.pointer, stride);
            return rows
                .map(|row| MemoryOperand::with_base_displ(base, places.offset + stride * row as i64))
                .collect();
        }
        let (positions, base) = (self.positions(places), self.base(places.pointer, 0));
        rows.map(|row| self.element(base, positions[row], places.offset)).collect()
    }

    pub(in super::super) fn prefetch(&mut self, places: LanePlaces, lane: usize) {
        let place = self.lanes(places)[lane];
        self.push(Instruction::with1(Prefetcht0_m8, place));
    }

    pub(in super::super) fn store(&mut self, place: VectorPlace, vector: VectorRegister) {
        let (code, place) =
            (self.code(Codes(VEX_Vmovupd_ymmm256_ymm, VEX_Vmovups_ymmm256_ymm)), self.memory(place));
        self.push(Instruction::with2(code, place, vector.whole()));
    }

    /// Loads one number from each row, or two doubles that are neighbors.
    pub(in super::super) fn gather(&mut self, places: LanePlaces, results: &[VectorRegister]) {
        let lanes = self.lanes(places);
        if let [result] = *results {
            let (y, spare) = (result.whole(), SPARE[0].whole());
            self.push(Instruction::with2(self.code(BROADCAST), y, lanes[0]));
            let rows = if places.step == LaneStep::Stride(0) { 1 } else { places.rows };
            for (lane, &place) in lanes.iter().enumerate().take(rows).skip(1) {
                let from_here_on = (1_u32 << lanes.len()) - (1 << lane);
                self.push(Instruction::with2(self.code(BROADCAST), spare, place));
                self.push(Instruction::with4(self.code(BLEND), y, y, spare, from_here_on));
            }
            return;
        }
        for (lane, spare) in SPARE.into_iter().enumerate() {
            self.push(Instruction::with2(VEX_Vmovupd_xmm_xmmm128, spare.half(), lanes[lane]));
            let whole = spare.whole();
            self.push(Instruction::with4(
                VEX_Vinsertf128_ymm_ymm_xmmm128_imm8,
                whole,
                whole,
                lanes[lane + 2],
                1,
            ));
        }
        for (code, result) in INTERLEAVE.into_iter().zip(results) {
            self.push(Instruction::with3(code, result.whole(), SPARE[0].whole(), SPARE[1].whole()));
        }
    }

    /// Stores four doubles that are neighbors in each row. It overwrites `work`.
    fn scatter_four(&mut self, places: LanePlaces, vectors: &[VectorRegister], work: VectorRegister) {
        let (lanes, [first, second], work) =
            (self.lanes(places), SPARE.map(VectorRegister::whole), work.whole());
        for (half, rows) in lanes[..places.rows].chunks(2).enumerate() {
            self.push(halves(half, SPARE[0], vectors[0], vectors[2]));
            self.push(halves(half, SPARE[1], vectors[1], vectors[3]));
            for (code, &row) in INTERLEAVE.into_iter().zip(rows) {
                self.push(Instruction::with3(code, work, first, second));
                self.push(Instruction::with2(VEX_Vmovupd_ymmm256_ymm, row, work));
            }
        }
    }

    /// The reverse of [`Self::gather`]. With more than two vectors comes a register to `work` in.
    pub(in super::super) fn scatter(
        &mut self,
        places: LanePlaces,
        vectors: &[VectorRegister],
        work: Option<VectorRegister>,
    ) {
        if let Some(work) = work {
            return self.scatter_four(places, vectors, work);
        }
        let lanes = self.lanes(places);
        let rows = lanes.iter().copied().enumerate().take(places.rows);
        if let [a, b] = *vectors {
            for (code, spare) in INTERLEAVE.into_iter().zip(SPARE) {
                self.push(Instruction::with3(code, spare.whole(), a.whole(), b.whole()));
            }
            return rows.for_each(|(lane, place)| {
                self.push(match SPARE[lane % 2] {
                    pair if lane < 2 => Instruction::with2(VEX_Vmovupd_xmmm128_xmm, place, pair.half()),
                    pair => Instruction::with3(VEX_Vextractf128_xmmm128_ymm_imm8, place, pair.whole(), 1),
                });
            });
        }
        let (mut half, in_half) = (vectors[0].half(), lanes.len() / 2);
        for (lane, place) in rows {
            if lane == in_half {
                half = SPARE[0].half();
                self.push(Instruction::with3(VEX_Vextractf128_xmmm128_ymm_imm8, half, vectors[0].whole(), 1));
            }
            self.push(match (self.precision, lane % in_half) {
                (Precision::Double, 0) => Instruction::with2(VEX_Vmovlpd_m64_xmm, place, half),
                (Precision::Double, _) => Instruction::with2(VEX_Vmovhpd_m64_xmm, place, half),
                (Precision::Single, 0) => Instruction::with2(VEX_Vmovss_m32_xmm, place, half),
                (_, lane) => Instruction::with3(VEX_Vextractps_rm32_xmm_imm8, place, half, lane as u32),
            });
        }
    }
}
