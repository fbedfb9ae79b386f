//! The assembler for x86-64 with AVX2 and FMA.

mod arithmetic;
mod memory;

use iced_x86::Code::*;
use iced_x86::Register::{
    self, R8, R9, R10, R11, R12, R13, R14, R15, RAX, RBP, RBX, RCX, RDI, RDX, RSI, XMM0, YMM0,
};
use iced_x86::{Code, Encoder, IcedError, Instruction, MemoryOperand};

use super::general::GeneralRegisters;
use super::instruction::{LaneStep, VectorRegister};
use super::vector_rows;
use crate::base::Error;
use crate::ir::Precision;

pub(super) const VECTOR_BYTES: usize = 32;
/// The vector registers that hold values.
pub(super) const REGISTERS: usize = 13;
pub(super) const EXTREMES_IGNORE_NAN: bool = false;

/// The most neighbors that one step stores.
pub(super) const WIDEST_STORE: usize = 4;

/// An assembled loop. It takes the pointers, the frame, and the first row of its last round, and tells whether it
/// noted a NaN.
pub(super) type Loop = unsafe extern "sysv64" fn(*const *const u8, *mut u8, usize) -> u32;

/// The scratch registers, for use within one step.
const SPARE: [VectorRegister; 2] = [VectorRegister(13), VectorRegister(14)];
/// The register in which a lane is NaN once one has been noted.
const NAN_SEEN: VectorRegister = VectorRegister(15);

// The arguments of a loop, and its counter.
const POINTERS: Register = RDI;
const FRAME: Register = RSI;
const LAST_ROW: Register = RDX;
const ROW: Register = RCX;
/// The registers for addresses. If a loop reads by positions, the last eight hold those.
const GENERAL: [Register; 11] = [RAX, RBX, RBP, R8, R9, R10, R11, R12, R13, R14, R15];
const FEWEST_BASES: usize = 3;
/// Those that the caller expects back.
const SAVED: [Register; 6] = [RBX, RBP, R12, R13, R14, R15];

/// One instruction for doubles, and for singles.
#[derive(Clone, Copy)]
struct Codes(Code, Code);

type Encodable = Result<Instruction, IcedError>;

pub(super) struct Assembler {
    precision: Precision,
    /// What comes before the loop.
    prologue: Vec<Encodable>,
    /// The loop's body. An instruction that comes with a slot of `bases` loads the same address in every round.
    instructions: Vec<(Encodable, Option<usize>)>,
    /// By pointer, and by the stride for which the rows so far have been added to it.
    bases: GeneralRegisters<(usize, i64)>,
    positions: GeneralRegisters<LaneStep>,
}

impl VectorRegister {
    fn whole(self) -> Register {
        YMM0 + self.0
    }

    /// Its lower 128 bits.
    fn half(self) -> Register {
        XMM0 + self.0
    }
}

impl Assembler {
    pub(super) fn new(precision: Precision, has_positions: bool) -> Self {
        let bases = GeneralRegisters::new(if has_positions { FEWEST_BASES } else { GENERAL.len() });
        let positions = GeneralRegisters::new((GENERAL.len() - FEWEST_BASES) / vector_rows(precision));
        Self { precision, prologue: Vec::new(), instructions: Vec::new(), bases, positions }
    }

    /// The instructions so far come before the loop.
    pub(super) fn begin_loop(&mut self) {
        self.prologue.extend(self.instructions.drain(..).map(|(instruction, _)| instruction));
    }

    fn code(&self, Codes(double, single): Codes) -> Code {
        if self.precision == Precision::Double { double } else { single }
    }

    fn push(&mut self, instruction: Encodable) {
        self.instructions.push((instruction, None));
    }

    /// Encodes the `constants` and then a function that loops over the instructions, so many `rows` at a time. Returns the code and that
    /// function's offset.
    ///
    /// The last round may go over rows again. It gives the same results, as no loop reads what it writes.
    pub(super) fn finish(self, constants: &[u64], rows: usize) -> Result<(Vec<u8>, usize), Error> {
        let mut bytes: Vec<u8> =
            constants.iter().flat_map(|bits| [bits.to_ne_bytes(); VECTOR_BYTES / 8]).flatten().collect();
        let entry = bytes.len();
        let code = self
            .encode(entry as u64, rows)
            .map_err(|reason| Error::Internal { message: format!("a kernel did not assemble ({reason})") })?;
        bytes.extend(code);
        Ok((bytes, entry))
    }

    fn encode(self, mut end: u64, rows: usize) -> Result<Vec<u8>, IcedError> {
        let seen = NAN_SEEN.whole();
        let report = self.report_nan();
        let (steady, body): (Vec<_>, Vec<_>) = self
            .instructions
            .into_iter()
            .partition(|(_, slot)| slot.is_some_and(|slot| self.bases.is_steady(slot)));
        let mut encoder = Encoder::new(64);
        let mut encode = |instructions: &mut dyn Iterator<Item = Encodable>| {
            for instruction in instructions {
                end += encoder.encode(&instruction?, end)? as u64;
            }
            Ok::<_, IcedError>(end)
        };

        encode(&mut SAVED.into_iter().map(|saved| Instruction::with1(Push_r64, saved)))?;
        encode(&mut steady.into_iter().map(|(instruction, _)| instruction).chain(self.prologue))?;
        // From all bits set, this gives a normal number. A sum that passed through subnormal ones would be slow.
        let start = [
            Instruction::with3(VEX_Vpcmpeqd_ymm_ymm_ymmm256, seen, seen, seen),
            Instruction::with3(VEX_Vpsrld_ymm_ymm_imm8, seen, seen, 2_u32),
            Instruction::with2(Xor_r64_rm64, ROW, ROW),
        ];
        let top = encode(&mut start.into_iter())?;
        let clamp = [
            Instruction::with2(Cmp_r64_rm64, ROW, LAST_ROW),
            Instruction::with2(Cmova_r64_rm64, ROW, LAST_ROW),
        ];
        encode(&mut clamp.into_iter().chain(body.into_iter().map(|(instruction, _)| instruction)))?;
        let next = [
            Instruction::with2(Cmp_r64_rm64, ROW, LAST_ROW),
            Instruction::with2(Lea_r64_m, ROW, MemoryOperand::with_base_displ(ROW, rows as i64)),
            Instruction::with_branch(Jb_rel32_64, top),
        ];
        encode(&mut next.into_iter().chain(report).chain([Ok(Instruction::with(VEX_Vzeroupper))]))?;
        encode(&mut SAVED.into_iter().rev().map(|saved| Instruction::with1(Pop_r64, saved)))?;
        encode(&mut [Ok(Instruction::with(Retnq))].into_iter())?;
        Ok(encoder.take_buffer())
    }
}
