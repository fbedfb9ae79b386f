//! Collects instructions on vectors of four numbers in either precision, and encodes them.

use iced_x86::{Code, Encoder, IcedError, Instruction, MemoryOperand, Register};

use super::ROWS;
use crate::base::Error;
use crate::ir::Precision;

/// One instruction for doubles, and for singles.
#[derive(Clone, Copy)]
pub(super) struct Codes(pub(super) Code, pub(super) Code);

pub(super) const LOAD: Codes = Codes(Code::VEX_Vmovupd_ymm_ymmm256, Code::VEX_Vmovups_xmm_xmmm128);
const STORE: Codes = Codes(Code::VEX_Vmovupd_ymmm256_ymm, Code::VEX_Vmovups_xmmm128_xmm);

/// A vector register, by its number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct VectorRegister(pub(super) u32);

/// The scratch registers, for use within one step.
pub(super) const SPARE: [VectorRegister; 2] = [VectorRegister(13), VectorRegister(14)];
/// The register in which a lane is set once a NaN has been stored.
pub(super) const NAN_SEEN: VectorRegister = VectorRegister(15);

// The arguments of a loop, and its counter.
pub(super) const STREAMS: Register = Register::RDI;
pub(super) const FRAME: Register = Register::RSI;
const LAST_ROW: Register = Register::RDX;
pub(super) const ROW: Register = Register::RCX;

/// The last source of an instruction.
#[derive(Clone, Copy)]
pub(super) enum AsmOperand {
    VectorRegister(VectorRegister),
    Memory(MemoryOperand),
}

/// Calls a constructor of `Instruction` with `$source` bound to whichever kind of operand it is.
macro_rules! with_source {
    ($assembler:expr, $source:ident => $instruction:expr) => {
        match $source {
            AsmOperand::VectorRegister(vector) => {
                let $source = $assembler.register(vector);
                $instruction
            }
            AsmOperand::Memory($source) => $instruction,
        }
    };
}

pub(super) struct Assembler {
    pub(super) precision: Precision,
    /// The constants, which come first in the code, each repeated in all lanes.
    constants: Vec<u64>,
    instructions: Vec<Result<Instruction, IcedError>>,
}

impl VectorRegister {
    /// Its lower 128 bits.
    pub(super) fn half(self) -> Register {
        Register::XMM0 + self.0
    }
}

impl Assembler {
    pub(super) fn new(precision: Precision) -> Self {
        Self { precision, constants: Vec::new(), instructions: Vec::new() }
    }

    pub(super) fn register(&self, vector: VectorRegister) -> Register {
        if self.precision == Precision::Double { Register::YMM0 + vector.0 } else { vector.half() }
    }

    pub(super) fn code(&self, Codes(double, single): Codes) -> Code {
        if self.precision == Precision::Double { double } else { single }
    }

    pub(super) fn constant(&mut self, value: f64) -> MemoryOperand {
        let bits = match self.precision {
            Precision::Double => value.to_bits(),
            Precision::Single => u64::from((value as f32).to_bits()) * (1 << 32 | 1),
        };
        let number = self.constants.iter().position(|&known| known == bits).unwrap_or_else(|| {
            self.constants.push(bits);
            self.constants.len() - 1
        });
        MemoryOperand::with_base_displ(Register::RIP, (number * ROWS * size_of::<u64>()) as i64)
    }

    pub(super) fn push(&mut self, instruction: Result<Instruction, IcedError>) {
        self.instructions.push(instruction);
    }

    pub(super) fn unary(&mut self, codes: Codes, result: VectorRegister, a: AsmOperand) {
        let (code, result) = (self.code(codes), self.register(result));
        self.push(with_source!(self, a => Instruction::with2(code, result, a)));
    }

    pub(super) fn unary_with(&mut self, codes: Codes, result: VectorRegister, a: AsmOperand, immediate: u32) {
        let (code, result) = (self.code(codes), self.register(result));
        self.push(with_source!(self, a => Instruction::with3(code, result, a, immediate)));
    }

    pub(super) fn binary(
        &mut self,
        codes: Codes,
        result: VectorRegister,
        a: VectorRegister,
        b: impl Into<AsmOperand>,
    ) {
        let (code, result, a, b) = (self.code(codes), self.register(result), self.register(a), b.into());
        self.push(with_source!(self, b => Instruction::with3(code, result, a, b)));
    }

    /// Sets the lanes in which `predicate` holds.
    pub(super) fn compare(
        &mut self,
        predicate: u32,
        result: VectorRegister,
        a: VectorRegister,
        b: impl Into<AsmOperand>,
    ) {
        let code =
            self.code(Codes(Code::VEX_Vcmppd_ymm_ymm_ymmm256_imm8, Code::VEX_Vcmpps_xmm_xmm_xmmm128_imm8));
        let (result, a, b) = (self.register(result), self.register(a), b.into());
        self.push(with_source!(self, b => Instruction::with4(code, result, a, b, predicate)));
    }

    pub(super) fn blend(
        &mut self,
        result: VectorRegister,
        mask: VectorRegister,
        yes: impl Into<AsmOperand>,
        no: VectorRegister,
    ) {
        let code = self
            .code(Codes(Code::VEX_Vblendvpd_ymm_ymm_ymmm256_ymm, Code::VEX_Vblendvps_xmm_xmm_xmmm128_xmm));
        let ([result, mask, no], yes) = ([result, mask, no].map(|vector| self.register(vector)), yes.into());
        self.push(with_source!(self, yes => Instruction::with4(code, result, no, yes, mask)));
    }

    pub(super) fn store(&mut self, place: MemoryOperand, vector: VectorRegister) {
        self.push(Instruction::with2(self.code(STORE), place, self.register(vector)));
    }

    /// Encodes the constants and then a function that loops over the instructions. Returns the code and that function's
    /// offset.
    ///
    /// The last vector may go over rows again. It gives the same results, as no loop reads what it writes.
    pub(super) fn finish(self) -> Result<(Vec<u8>, usize), Error> {
        let mut bytes: Vec<u8> =
            self.constants.iter().flat_map(|bits| bits.to_ne_bytes().repeat(ROWS)).collect();
        let (entry, seen, mut encoder) = (bytes.len(), self.register(NAN_SEEN), Encoder::new(64));
        let report = self.code(Codes(Code::VEX_Vmovmskpd_r32_ymm, Code::VEX_Vmovmskps_r32_xmm));
        let mut end = entry as u64;
        let mut encode = |instructions: Vec<Result<Instruction, IcedError>>| {
            for instruction in instructions {
                end += encoder.encode(&instruction?, end)? as u64;
            }
            Ok(end)
        };
        let all = (|| {
            let top = encode(vec![
                Instruction::with3(
                    Code::VEX_Vxorps_xmm_xmm_xmmm128,
                    NAN_SEEN.half(),
                    NAN_SEEN.half(),
                    NAN_SEEN.half(),
                ),
                Instruction::with2(Code::Xor_r64_rm64, Register::RAX, Register::RAX),
            ])?;
            encode(vec![
                Instruction::with2(Code::Mov_r64_rm64, ROW, Register::RAX),
                Instruction::with2(Code::Cmp_r64_rm64, ROW, LAST_ROW),
                Instruction::with2(Code::Cmova_r64_rm64, ROW, LAST_ROW),
            ])?;
            encode(self.instructions)?;
            encode(vec![
                Instruction::with2(
                    Code::Lea_r64_m,
                    Register::RAX,
                    MemoryOperand::with_base_displ(ROW, ROWS as i64),
                ),
                Instruction::with2(Code::Cmp_r64_rm64, ROW, LAST_ROW),
                Instruction::with_branch(Code::Jb_rel32_64, top),
                Instruction::with2(report, Register::EAX, seen),
                Ok(Instruction::with(Code::VEX_Vzeroupper)),
                Ok(Instruction::with(Code::Retnq)),
            ])
        })();
        all.map_err(|reason: IcedError| Error::Internal {
            message: format!("a kernel did not assemble ({reason})"),
        })?;
        bytes.extend(encoder.take_buffer());
        Ok((bytes, entry))
    }
}

impl From<VectorRegister> for AsmOperand {
    fn from(vector: VectorRegister) -> Self {
        Self::VectorRegister(vector)
    }
}

impl From<MemoryOperand> for AsmOperand {
    fn from(memory: MemoryOperand) -> Self {
        Self::Memory(memory)
    }
}
