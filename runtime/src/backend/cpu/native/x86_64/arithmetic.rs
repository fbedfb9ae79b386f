//! The encodings of the vector instructions.

use iced_x86::Code::*;
use iced_x86::{Code, Instruction, MemoryOperand, Register};

use super::{Assembler, Codes, Encodable, NAN_SEEN, SPARE};
use crate::backend::cpu::native::instruction::{VectorOp, VectorOperand, VectorRegister};

const COMPARE: Codes = Codes(VEX_Vcmppd_ymm_ymm_ymmm256_imm8, VEX_Vcmpps_ymm_ymm_ymmm256_imm8);
const ROUND: Codes = Codes(VEX_Vroundpd_ymm_ymmm256_imm8, VEX_Vroundps_ymm_ymmm256_imm8);
/// The predicate that holds if either number is NaN.
const UNORDERED: u32 = 3;

enum Encoding {
    Unary(Codes),
    Binary(Codes),
    /// With its predicate.
    Compare(u32),
    /// With its mode.
    Round(u32),
    Shift(Code, u8),
    Blend,
    MulAdd,
    Narrow,
    SignMask,
}

fn encoding(op: VectorOp) -> Encoding {
    let binary = |double, single| Encoding::Binary(Codes(double, single));
    match op {
        VectorOp::Copy => Encoding::Unary(Codes(VEX_Vmovupd_ymm_ymmm256, VEX_Vmovups_ymm_ymmm256)),
        VectorOp::Sqrt => Encoding::Unary(Codes(VEX_Vsqrtpd_ymm_ymmm256, VEX_Vsqrtps_ymm_ymmm256)),
        VectorOp::Add => binary(VEX_Vaddpd_ymm_ymm_ymmm256, VEX_Vaddps_ymm_ymm_ymmm256),
        VectorOp::Sub => binary(VEX_Vsubpd_ymm_ymm_ymmm256, VEX_Vsubps_ymm_ymm_ymmm256),
        VectorOp::Mul => binary(VEX_Vmulpd_ymm_ymm_ymmm256, VEX_Vmulps_ymm_ymm_ymmm256),
        VectorOp::Div => binary(VEX_Vdivpd_ymm_ymm_ymmm256, VEX_Vdivps_ymm_ymm_ymmm256),
        VectorOp::Max => binary(VEX_Vmaxpd_ymm_ymm_ymmm256, VEX_Vmaxps_ymm_ymm_ymmm256),
        VectorOp::Min => binary(VEX_Vminpd_ymm_ymm_ymmm256, VEX_Vminps_ymm_ymm_ymmm256),
        VectorOp::And => binary(VEX_Vandpd_ymm_ymm_ymmm256, VEX_Vandps_ymm_ymm_ymmm256),
        VectorOp::AndNot => binary(VEX_Vandnpd_ymm_ymm_ymmm256, VEX_Vandnps_ymm_ymm_ymmm256),
        VectorOp::Or => binary(VEX_Vorpd_ymm_ymm_ymmm256, VEX_Vorps_ymm_ymm_ymmm256),
        VectorOp::Xor => binary(VEX_Vxorpd_ymm_ymm_ymmm256, VEX_Vxorps_ymm_ymm_ymmm256),
        VectorOp::AddIntegers => binary(VEX_Vpaddq_ymm_ymm_ymmm256, INVALID),
        VectorOp::Equal => Encoding::Compare(0),
        VectorOp::Less => Encoding::Compare(1),
        VectorOp::AtMost => Encoding::Compare(2),
        VectorOp::RoundTiesEven => Encoding::Round(8),
        VectorOp::Floor => Encoding::Round(9),
        VectorOp::Ceil => Encoding::Round(10),
        VectorOp::Trunc => Encoding::Round(11),
        VectorOp::ShiftLeft(bits) => Encoding::Shift(VEX_Vpsllq_ymm_ymm_imm8, bits),
        VectorOp::ShiftRight(bits) => Encoding::Shift(VEX_Vpsrlq_ymm_ymm_imm8, bits),
        VectorOp::Blend => Encoding::Blend,
        VectorOp::MulAdd => Encoding::MulAdd,
        VectorOp::Narrow => Encoding::Narrow,
        VectorOp::SignMask => Encoding::SignMask,
    }
}

#[derive(Clone, Copy)]
enum RegisterOrMemory {
    Register(Register),
    Memory(MemoryOperand),
}

impl Assembler {
    /// `result` may be the register of an argument.
    pub(in super::super) fn compute(
        &mut self,
        op: VectorOp,
        result: VectorRegister,
        first: &[VectorRegister],
        last: VectorOperand,
    ) {
        let source = match last {
            VectorOperand::Register(vector) => RegisterOrMemory::Register(vector.whole()),
            VectorOperand::Memory(place) => RegisterOrMemory::Memory(self.memory(place)),
        };
        // Calls a constructor of `Instruction` with `$last` bound to whichever kind of operand it is.
        macro_rules! push {
            ($last:ident => $instruction:expr) => {
                self.push(match source {
                    RegisterOrMemory::Register($last) => $instruction,
                    RegisterOrMemory::Memory($last) => $instruction,
                })
            };
        }
        let (y, a, spare) = (result.whole(), first.first().map_or(Register::None, |a| a.whole()), SPARE[0]);
        match encoding(op) {
            Encoding::Unary(codes) => push!(last => Instruction::with2(self.code(codes), y, last)),
            Encoding::Binary(codes) => push!(last => Instruction::with3(self.code(codes), y, a, last)),
            Encoding::Compare(test) => {
                push!(last => Instruction::with4(self.code(COMPARE), y, a, last, test))
            }
            Encoding::Round(mode) => push!(last => Instruction::with3(self.code(ROUND), y, last, mode)),
            Encoding::Shift(code, bits) => {
                let vector = self.in_register(last);
                self.push(Instruction::with3(code, y, vector.whole(), u32::from(bits)));
            }
            Encoding::Blend => {
                let code =
                    self.code(Codes(VEX_Vblendvpd_ymm_ymm_ymmm256_ymm, VEX_Vblendvps_ymm_ymm_ymmm256_ymm));
                push!(last => Instruction::with4(code, y, first[1].whole(), last, a));
            }
            Encoding::MulAdd if matches!(last, VectorOperand::Register(term) if term == result) => {
                let code = self.code(Codes(VEX_Vfmadd231pd_ymm_ymm_ymmm256, VEX_Vfmadd231ps_ymm_ymm_ymmm256));
                self.push(Instruction::with3(code, y, a, first[1].whole()));
            }
            Encoding::MulAdd => {
                let (own, factor) =
                    if first[1] == result { (first[1], first[0]) } else { (first[0], first[1]) };
                if own != result {
                    self.compute(VectorOp::Copy, result, &[], VectorOperand::Register(own));
                }
                let code = self.code(Codes(VEX_Vfmadd213pd_ymm_ymm_ymmm256, VEX_Vfmadd213ps_ymm_ymm_ymmm256));
                push!(last => Instruction::with3(code, y, factor.whole(), last));
            }
            Encoding::Narrow => {
                push!(last => Instruction::with2(VEX_Vcvtpd2ps_xmm_ymmm256, result.half(), last));
                self.push(Instruction::with2(VEX_Vcvtps2pd_ymm_xmmm128, y, result.half()));
            }
            Encoding::SignMask => {
                self.compute(VectorOp::Xor, spare, &[spare], VectorOperand::Register(spare));
                push!(last => Instruction::with3(VEX_Vpcmpgtq_ymm_ymm_ymmm256, y, spare.whole(), last));
            }
        }
    }

    fn in_register(&mut self, operand: VectorOperand) -> VectorRegister {
        match operand {
            VectorOperand::Register(vector) => vector,
            memory => {
                self.compute(VectorOp::Copy, SPARE[0], &[], memory);
                SPARE[0]
            }
        }
    }

    pub(in super::super) fn note_nan(&mut self, a: VectorRegister, b: VectorRegister) {
        self.compute(VectorOp::MulAdd, NAN_SEEN, &[a, b], VectorOperand::Register(NAN_SEEN));
    }

    /// Sets the return value, to zero unless a NaN has been noted.
    pub(super) fn report_nan(&self) -> [Encodable; 2] {
        let (seen, signs) = (NAN_SEEN.whole(), Codes(VEX_Vmovmskpd_r32_ymm, VEX_Vmovmskps_r32_ymm));
        [
            Instruction::with4(self.code(COMPARE), seen, seen, seen, UNORDERED),
            Instruction::with2(self.code(signs), Register::EAX, seen),
        ]
    }
}
