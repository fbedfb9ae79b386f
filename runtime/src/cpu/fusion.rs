//! Covers a body with the forms that one step can compute.

use smallvec::{SmallVec, smallvec};

use super::lanes::Form;
use crate::kernel::{Instruction, Kernel, Value};
use crate::number::{BinaryOp, Op, UnaryOp};

pub(super) type Operands = SmallVec<[Value; 4]>;

pub(super) struct Fusion {
    instructions: Vec<Instruction>,
    uses: Vec<u32>,
    /// Whether a NaN in each value may come of a product that has been made plain.
    suspect: Vec<bool>,
}

impl Fusion {
    /// Unless it is `careful`, a product of the chain rule is a plain one wherever its NaN would be stored.
    pub(super) fn new(kernel: &Kernel, careful: bool) -> Self {
        let mut instructions = kernel.body.instructions().to_vec();
        let (mut uses, mut hidden) = (vec![0; instructions.len()], vec![careful; instructions.len()]);
        kernel.stores.iter().for_each(|(value, _)| uses[value.index()] += 1);
        for index in (0..instructions.len()).rev() {
            let Instruction::Apply(op, _) = instructions[index] else { continue };
            if uses[index] == 0 {
                continue;
            }
            for (place, argument) in instructions[index].arguments().iter().enumerate() {
                let passes_nan = matches!(op, Op::ADD | Op::SUB | Op::MUL | Op::TIMES | Op::NEG)
                    || (op == Op::Select && place > 0);
                uses[argument.index()] += 1;
                hidden[argument.index()] |= hidden[index] || !passes_nan;
            }
        }
        let mut suspect = vec![false; instructions.len()];
        for (index, instruction) in instructions.iter_mut().enumerate() {
            suspect[index] = instruction.arguments().iter().any(|argument| suspect[argument.index()]);
            if let Instruction::Apply(op @ Op::TIMES, _) = instruction
                && !hidden[index]
            {
                (*op, suspect[index]) = (Op::MUL, true);
            }
        }
        Self { instructions, uses, suspect }
    }

    pub(super) fn is_suspect(&self, value: Value) -> bool {
        self.suspect[value.index()]
    }

    pub(super) fn is_used(&self, value: Value) -> bool {
        self.uses[value.index()] > 0
    }

    /// The sine and the cosine, if `value` is one of them and both are used.
    pub(super) fn sin_cos(&self, value: Value) -> Option<[Value; 2]> {
        let Instruction::Apply(Op::Unary(UnaryOp::sin | UnaryOp::cos), arguments) =
            self.instructions[value.index()]
        else {
            return None;
        };
        let find = |op| {
            let index = self
                .instructions
                .iter()
                .position(|&other| other == Instruction::Apply(Op::Unary(op), arguments));
            index.map(Value::at).filter(|&found| self.is_used(found))
        };
        Some([find(UnaryOp::sin)?, find(UnaryOp::cos)?])
    }

    /// The sum, difference or product that gives `value`, if nothing else needs it.
    fn inner(&self, value: Value) -> Option<(Op, Value, Value)> {
        match self.instructions[value.index()] {
            Instruction::Apply(op @ (Op::ADD | Op::SUB | Op::MUL), [a, b, _])
                if self.uses[value.index()] == 1 =>
            {
                Some((op, a, b))
            }
            _ => None,
        }
    }

    /// The same, with the operands exchanged if that is allowed and only the second is inner.
    fn leaning_left(&self, (op, a, b): (Op, Value, Value)) -> (Op, Value, Value) {
        if op != Op::SUB && self.inner(a).is_none() && self.inner(b).is_some() {
            (op, b, a)
        } else {
            (op, a, b)
        }
    }

    /// The largest form that ends in `op`.
    pub(super) fn form(&self, value: Value) -> Option<(Form, Operands)> {
        let instruction = &self.instructions[value.index()];
        let &Instruction::Apply(op, [a, b, c]) = instruction else { return None };
        let plain = (Form::Plain(op), instruction.arguments().into());
        Some(match op {
            Op::Select => match self.instructions[a.index()] {
                Instruction::Apply(
                    test @ Op::Binary(BinaryOp::less | BinaryOp::at_most | BinaryOp::equals),
                    [x, y, _],
                ) if self.uses[a.index()] <= 2 => (Form::Choose(test), smallvec![x, y, b, c]),
                _ => plain,
            },
            Op::ADD | Op::SUB | Op::MUL => {
                let (_, a, b) = self.leaning_left((op, a, b));
                match (self.inner(a).map(|inner| self.leaning_left(inner)), self.inner(b)) {
                    (Some((left, w, x)), Some((right, y, z))) => {
                        (Form::Both(op, left, right), smallvec![w, x, y, z])
                    }
                    (Some((middle, x, y)), None) => match self.inner(x) {
                        Some((inner, v, w)) => (Form::Chain(op, middle, inner), smallvec![v, w, y, b]),
                        None => (Form::Left(op, middle), smallvec![x, y, b]),
                    },
                    (None, Some((right, y, z))) => (Form::Subtracted(right), smallvec![a, y, z]),
                    (None, None) => plain,
                }
            }
            _ => plain,
        })
    }
}
