//! The instructions for each operation that has some.

use iced_x86::Code::*;

use super::assembler::{Codes, LOAD, SPARE, VectorRegister};
use super::pass::LoopAssembler;
use crate::backend::cpu::steps::Action;
use crate::ir::Value;
use crate::ops::{BinaryOp, Op, UnaryOp};

const ADD: Codes = Codes(VEX_Vaddpd_ymm_ymm_ymmm256, VEX_Vaddps_xmm_xmm_xmmm128);
const SUB: Codes = Codes(VEX_Vsubpd_ymm_ymm_ymmm256, VEX_Vsubps_xmm_xmm_xmmm128);
const MUL: Codes = Codes(VEX_Vmulpd_ymm_ymm_ymmm256, VEX_Vmulps_xmm_xmm_xmmm128);
const DIV: Codes = Codes(VEX_Vdivpd_ymm_ymm_ymmm256, VEX_Vdivps_xmm_xmm_xmmm128);
pub(super) const MAX: Codes = Codes(VEX_Vmaxpd_ymm_ymm_ymmm256, VEX_Vmaxps_xmm_xmm_xmmm128);
pub(super) const MIN: Codes = Codes(VEX_Vminpd_ymm_ymm_ymmm256, VEX_Vminps_xmm_xmm_xmmm128);
const AND: Codes = Codes(VEX_Vandpd_ymm_ymm_ymmm256, VEX_Vandps_xmm_xmm_xmmm128);
/// The second operand without the bits of the first.
const AND_NOT: Codes = Codes(VEX_Vandnpd_ymm_ymm_ymmm256, VEX_Vandnps_xmm_xmm_xmmm128);
pub(super) const OR: Codes = Codes(VEX_Vorpd_ymm_ymm_ymmm256, VEX_Vorps_xmm_xmm_xmmm128);
const XOR: Codes = Codes(VEX_Vxorpd_ymm_ymm_ymmm256, VEX_Vxorps_xmm_xmm_xmmm128);
const SQRT: Codes = Codes(VEX_Vsqrtpd_ymm_ymmm256, VEX_Vsqrtps_xmm_xmmm128);
const ROUND: Codes = Codes(VEX_Vroundpd_ymm_ymmm256_imm8, VEX_Vroundps_xmm_xmmm128_imm8);

// The predicates of a comparison.
const EQUAL: u32 = 0;
const LESS: u32 = 1;
const AT_MOST: u32 = 2;
pub(super) const UNORDERED: u32 = 3;
const UNEQUAL: u32 = 4;

enum Encoding {
    /// One instruction, and whether it is commutative.
    Binary(Codes, bool),
    Compare(u32),
    /// `max` or `min`, whose instructions do not ignore a NaN as Rust's methods do.
    Extreme(Codes),
    Round(u32),
    StrongMul,
    Select,
    Copy,
    Neg,
    Abs,
    Sqrt,
    Recip,
    Signum,
}

fn encoding(op: Op) -> Option<Encoding> {
    Some(match op {
        Op::ADD => Encoding::Binary(ADD, true),
        Op::SUB => Encoding::Binary(SUB, false),
        Op::MUL => Encoding::Binary(MUL, true),
        Op::Binary(BinaryOp::div) => Encoding::Binary(DIV, false),
        Op::Binary(BinaryOp::less) => Encoding::Compare(LESS),
        Op::Binary(BinaryOp::at_most) => Encoding::Compare(AT_MOST),
        Op::EQUALS => Encoding::Compare(EQUAL),
        Op::Binary(BinaryOp::max) => Encoding::Extreme(MAX),
        Op::Binary(BinaryOp::min) => Encoding::Extreme(MIN),
        Op::Unary(UnaryOp::round_ties_even) => Encoding::Round(8),
        Op::Unary(UnaryOp::floor) => Encoding::Round(9),
        Op::Unary(UnaryOp::ceil) => Encoding::Round(10),
        Op::Unary(UnaryOp::trunc) => Encoding::Round(11),
        Op::STRONG_MUL => Encoding::StrongMul,
        Op::Select => Encoding::Select,
        Op::Unary(UnaryOp::freeze) => Encoding::Copy,
        Op::NEG => Encoding::Neg,
        Op::Unary(UnaryOp::abs) => Encoding::Abs,
        Op::Unary(UnaryOp::sqrt) => Encoding::Sqrt,
        Op::Unary(UnaryOp::recip) => Encoding::Recip,
        Op::Unary(UnaryOp::signum) => Encoding::Signum,
        _ => return None,
    })
}

pub(super) fn has_instructions(op: Op) -> bool {
    encoding(op).is_some()
}

pub(super) fn gives_mask(action: Action) -> bool {
    matches!(action, Action::Apply(op) if matches!(encoding(op), Some(Encoding::Compare(_))))
}

pub(super) fn takes_mask(action: Action, argument: usize) -> bool {
    matches!((action, argument), (Action::Apply(Op::Select), 0))
}

impl LoopAssembler<'_> {
    pub(super) fn apply(&mut self, op: Op, arguments: &[Value], result: Value) {
        let encoding = encoding(op).expect("any other operation is a call");
        let (mut first, mut last) = (arguments[0], arguments[arguments.len() - 1]);
        match encoding {
            Encoding::Select => return self.select([first, arguments[1], last], result),
            Encoding::Binary(_, true) if !self.registers.holds(first) => {
                std::mem::swap(&mut first, &mut last)
            }
            _ => {}
        }
        let (a, b, y) = (self.vector(first), self.operand(last), self.fresh(result));
        let ([s, t], code) = (SPARE, &mut self.code);
        match encoding {
            Encoding::Binary(codes, _) => code.binary(codes, y, a, b),
            Encoding::Compare(predicate) => {
                code.compare(predicate, y, a, b);
                if !self.frame.is_mask[result.index()] {
                    let one = code.constant(1.0);
                    code.binary(AND, y, y, one);
                }
            }
            Encoding::Extreme(codes) => {
                code.unary(LOAD, t, b);
                code.binary(codes, y, t, a);
                code.compare(UNORDERED, s, a, a);
                code.blend(y, s, t, y);
            }
            Encoding::Round(mode) => code.unary_with(ROUND, y, b, mode),
            Encoding::StrongMul => {
                code.binary(XOR, t, t, t);
                code.compare(EQUAL, s, t, a);
                code.compare(EQUAL, t, t, b);
                code.binary(OR, s, s, t);
                code.binary(MUL, y, a, b);
                code.compare(UNORDERED, t, y, y);
                code.binary(AND, s, s, t);
                code.binary(AND_NOT, y, s, y);
            }
            Encoding::Copy => code.unary(LOAD, y, b),
            Encoding::Neg => {
                let sign = code.constant(-0.0);
                code.binary(XOR, y, a, sign);
            }
            Encoding::Abs | Encoding::Recip => {
                let (codes, constant) =
                    if matches!(encoding, Encoding::Abs) { (AND_NOT, -0.0) } else { (DIV, 1.0) };
                let constant = code.constant(constant);
                code.unary(LOAD, s, constant.into());
                code.binary(codes, y, s, a);
            }
            Encoding::Sqrt => code.unary(SQRT, y, b),
            Encoding::Signum => {
                let [sign, one] = [-0.0, 1.0].map(|constant| code.constant(constant));
                code.binary(AND, y, a, sign);
                code.binary(OR, y, y, one);
                code.compare(UNORDERED, s, a, a);
                code.blend(y, s, a, y);
            }
            Encoding::Select => unreachable!("it has returned"),
        }
    }

    fn select(&mut self, [test, yes, no]: [Value; 3], result: Value) {
        let mask = self.mask(test);
        match [yes, no]
            .map(|arm| self.kernel.body.as_constant(arm).is_some_and(|constant| constant.to_bits() == 0))
        {
            [false, false] => {
                let (no, yes, result) = (self.vector(no), self.operand(yes), self.fresh(result));
                self.code.blend(result, mask, yes, no);
            }
            [is_zero_where_set, _] => {
                let (codes, arm) = if is_zero_where_set { (AND_NOT, no) } else { (AND, yes) };
                let (arm, result) = (self.operand(arm), self.fresh(result));
                self.code.binary(codes, result, mask, arm);
            }
        }
    }

    fn mask(&mut self, test: Value) -> VectorRegister {
        let vector = self.vector(test);
        if self.frame.is_mask[test.index()] {
            return vector;
        }
        let zero = self.code.constant(0.0);
        self.code.compare(UNEQUAL, SPARE[0], vector, zero);
        SPARE[0]
    }
}
