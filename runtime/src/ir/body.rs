//! Straight-line code. Its builder merges duplicates and folds what is exact to fold.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::CallOutput;
use crate::ops::{Op, UnaryOp};

/// The result of an instruction, by its place in the body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);

impl Value {
    pub fn at(index: usize) -> Self {
        Self(index as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Instruction {
    /// What the body's owner has under this number: a kernel's load, a map's operand, or a node of the loop IR.
    Load(usize),
    /// The bits of an `f64`, to be rounded to the program's precision.
    Constant(u64),
    /// Arguments beyond the arity repeat the last one.
    Apply(Op, [Value; 3]),
    /// A call's operands so far, or any number as their head, with one more. Only lists and calls read it.
    List([Value; 2]),
    /// An output of the call on this list. Only the body of a map or a kernel holds calls.
    Call(CallOutput, Value),
}

impl Instruction {
    pub fn arguments(&self) -> &[Value] {
        match self {
            Self::Load(_) | Self::Constant(_) => &[],
            Self::Apply(op, arguments) => &arguments[..op.arity()],
            Self::List(parts) => parts,
            Self::Call(_, list) => std::slice::from_ref(list),
        }
    }
}

/// As one word. The derived hash takes five rounds, and every pass hashes every instruction.
impl Hash for Instruction {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let word = |tag: u32, [a, b, c]: [Value; 3]| {
            u64::from(tag) ^ u64::from(a.0) << 8 ^ u64::from(b.0) << 27 ^ u64::from(c.0) << 46
        };
        state.write_u64(match *self {
            Self::Load(load) => !(load as u64),
            Self::Constant(bits) => bits ^ bits >> 32,
            Self::Apply(op, arguments) => word(op.number(), arguments),
            Self::List([rest, item]) => word(u32::MAX, [rest, item, item]),
            Self::Call(output, list) => return (output, list).hash(state),
        });
    }
}

/// Instructions, each after its arguments. Clones share them, so the links of a long chain hold one copy.
#[derive(Clone, Debug, Default)]
pub struct Body {
    instructions: Arc<Vec<Instruction>>,
    interned: FxHashMap<Instruction, Value>,
}

impl PartialEq for Body {
    fn eq(&self, other: &Self) -> bool {
        self.instructions == other.instructions
    }
}

impl Eq for Body {}

impl Hash for Body {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.instructions.hash(state);
    }
}

impl Body {
    pub fn instructions(&self) -> &[Instruction] {
        &self.instructions
    }

    pub fn load(&mut self, load: usize) -> Value {
        self.push(Instruction::Load(load))
    }

    pub fn constant(&mut self, value: f64) -> Value {
        self.push(Instruction::Constant(value.to_bits()))
    }

    pub fn as_constant(&self, value: Value) -> Option<f64> {
        match self.instructions[value.index()] {
            Instruction::Constant(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    /// Frees what only merging duplicates needs.
    pub fn seal(&mut self) {
        Arc::get_mut(&mut self.instructions).into_iter().for_each(Vec::shrink_to_fit);
        self.interned = FxHashMap::default();
    }

    /// Seals it, and returns a copy that goes on merging duplicates.
    pub fn take_open(&mut self) -> Self {
        let interned = std::mem::take(&mut self.interned);
        self.seal();
        Self { instructions: self.instructions.clone(), interned }
    }

    /// `op` on as many `arguments` as it takes. Constants are folded in double precision.
    pub fn apply(&mut self, op: Op, arguments: &[Value]) -> Value {
        let arguments = [0, 1, 2].map(|k| arguments[k.min(op.arity() - 1)]);
        let [a, b, c] = arguments;
        let is_plain_factor = |factor: f64| factor.is_normal() && (factor as f32).is_normal();
        match (op, arguments.map(|argument| self.as_constant(argument))) {
            (_, [Some(a), Some(b), Some(c)]) if op.is_foldable() => self.constant(op.value([a, b, c])),
            (Op::Select, [Some(test), ..]) => [c, b][usize::from(test != 0.0)],
            (Op::Select, _) if b == c => b,
            (Op::Select, _) if let Some(test) = self.opposite(a) => self.apply(op, &[test, c, b]),
            (Op::MUL | Op::STRONG_MUL, [Some(_), None, _]) => self.apply(op, &[b, a]),
            (Op::MUL | Op::STRONG_MUL, [_, Some(1.0), _]) => a,
            (Op::MUL | Op::STRONG_MUL, [_, Some(-1.0), _]) => self.apply(Op::NEG, &[a]),
            (Op::STRONG_MUL, [_, Some(0.0), _]) => self.constant(0.0),
            (Op::STRONG_MUL, [_, Some(factor), _]) if is_plain_factor(factor) => self.apply(Op::MUL, &[a, b]),
            _ => self
                .without_negations(op, a, b)
                .unwrap_or_else(|| self.push(Instruction::Apply(op, arguments))),
        }
    }

    /// What `test` compares with zero, if that is all it does.
    fn opposite(&self, test: Value) -> Option<Value> {
        match self.instructions[test.index()] {
            Instruction::Apply(Op::EQUALS, [inner, zero, _]) if self.as_constant(zero) == Some(0.0) => {
                Some(inner)
            }
            _ => None,
        }
    }

    /// What `value` negates, if that is all it does.
    pub fn negation_of(&self, value: Value) -> Option<Value> {
        if let Instruction::Apply(Op::NEG, [inner, ..]) = self.instructions[value.index()] {
            Some(inner)
        } else {
            None
        }
    }

    /// Moves a negation outward or into a sum, where it costs nothing.
    fn without_negations(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let negated = [a, b].map(|value| self.negation_of(value));
        Some(match (op, negated[0], negated[1]) {
            (Op::NEG, Some(inner), _) => inner,
            (Op::ADD, _, Some(b)) => self.apply(Op::SUB, &[a, b]),
            (Op::ADD, Some(a), _) => self.apply(Op::SUB, &[b, a]),
            (Op::SUB, _, Some(b)) => self.apply(Op::ADD, &[a, b]),
            (Op::MUL | Op::STRONG_MUL, Some(a), Some(b)) => self.apply(op, &[a, b]),
            (Op::MUL | Op::STRONG_MUL, Some(inner), None) | (Op::MUL | Op::STRONG_MUL, None, Some(inner)) => {
                let other = if negated[0].is_some() { b } else { a };
                let product = self.apply(op, &[inner, other]);
                self.apply(Op::NEG, &[product])
            }
            _ => return None,
        })
    }

    /// Adds an instruction of another body. `copies` has what stands here for each value before it.
    pub fn copy(&mut self, instruction: Instruction, copies: &[Value]) -> Value {
        let copy = |old: Value| copies[old.index()];
        match instruction {
            Instruction::Load(_) | Instruction::Constant(_) => self.push(instruction),
            Instruction::Apply(op, arguments) => self.apply(op, &arguments.map(copy)),
            Instruction::List(parts) => self.push(Instruction::List(parts.map(copy))),
            Instruction::Call(output, list) => self.push(Instruction::Call(output, copy(list))),
        }
    }

    /// Adds `instruction` as it is, unless it is there already.
    pub fn push(&mut self, instruction: Instruction) -> Value {
        *self.interned.entry(instruction).or_insert_with(|| {
            Arc::make_mut(&mut self.instructions).push(instruction);
            Value::at(self.instructions.len() - 1)
        })
    }

    /// Whether each instruction is needed for `results`.
    pub fn needed_for(&self, results: impl IntoIterator<Item = Value>) -> Vec<bool> {
        let mut needed = vec![false; self.instructions.len()];
        results.into_iter().for_each(|result| needed[result.index()] = true);
        for (index, instruction) in self.instructions.iter().enumerate().rev() {
            if needed[index] {
                instruction.arguments().iter().for_each(|argument| needed[argument.index()] = true);
            }
        }
        needed
    }

    /// What `results` need, as a sealed body whose loads are numbered in their order. `results` are renumbered.
    ///
    /// It also returns the old number of each load. Nothing is folded, so it is much quicker than [`Self::inline`].
    pub fn pruned(&self, results: &mut [Value]) -> (Self, Vec<usize>) {
        let needed = self.needed_for(results.iter().copied());
        let kept = || self.instructions.iter().zip(0..).filter(|&(_, index)| needed[index]);
        let load = |(each, _): (&Instruction, _)| {
            if let Instruction::Load(load) = *each { Some(load) } else { None }
        };
        let loads: Vec<usize> = kept().filter_map(load).collect();
        if !needed.contains(&false) && loads.iter().copied().eq(0..loads.len()) {
            return (Self { instructions: self.instructions.clone(), ..Self::default() }, loads);
        }
        let (mut instructions, mut copies, mut count) = (Vec::new(), vec![Value(0); needed.len()], 0);
        for (&instruction, index) in kept() {
            copies[index] = Value::at(instructions.len());
            let copy = |old: Value| copies[old.index()];
            instructions.push(match instruction {
                Instruction::Load(_) => {
                    count += 1;
                    Instruction::Load(count - 1)
                }
                Instruction::Constant(_) => instruction,
                Instruction::Apply(op, arguments) => Instruction::Apply(op, arguments.map(copy)),
                Instruction::List(parts) => Instruction::List(parts.map(copy)),
                Instruction::Call(output, list) => Instruction::Call(output, copy(list)),
            });
        }
        results.iter_mut().for_each(|result| *result = copies[result.index()]);
        instructions.shrink_to_fit();
        (Self { instructions: Arc::new(instructions), ..Self::default() }, loads)
    }

    /// Like [`Self::inline`], for a body that is empty so far and will only be sealed. `load` is called first for all
    /// loads. If each becomes a load of its own, the instructions of `other` serve as they are.
    pub fn adopt(
        &mut self,
        other: &Self,
        mut results: Vec<Value>,
        mut load: impl FnMut(&mut Self, usize) -> Value,
    ) -> Vec<Value> {
        let (pruned, loads) = other.pruned(&mut results);
        let loads: Vec<Value> = loads.into_iter().map(|number| load(self, number)).collect();
        if loads
            .iter()
            .zip(0..)
            .all(|(own, number)| self.instructions[own.index()] == Instruction::Load(number))
        {
            *self = pruned;
            return results;
        }
        self.inline(&pruned, &results, |_, number| loads[number])
    }

    /// Appends what `results` need of `other`, with `load` in place of its loads. Returns them as they are here.
    pub fn inline(
        &mut self,
        other: &Self,
        results: &[Value],
        load: impl FnMut(&mut Self, usize) -> Value,
    ) -> Vec<Value> {
        self.inline_with(other, results, load, |body, op, arguments| body.apply(op, &arguments))
    }

    /// The same with `apply` in place of its operations.
    pub fn inline_with(
        &mut self,
        other: &Self,
        results: &[Value],
        mut load: impl FnMut(&mut Self, usize) -> Value,
        mut apply: impl FnMut(&mut Self, Op, [Value; 3]) -> Value,
    ) -> Vec<Value> {
        let mut copies = vec![Value(0); other.instructions.len()];
        let needed = other.needed_for(results.iter().copied());
        self.interned.reserve(needed.iter().filter(|&&is_needed| is_needed).count());
        for (index, instruction) in other.instructions.iter().enumerate().filter(|&(index, _)| needed[index])
        {
            copies[index] = match *instruction {
                Instruction::Load(which) => load(self, which),
                Instruction::Constant(_) | Instruction::List(_) | Instruction::Call(..) => {
                    self.copy(*instruction, &copies)
                }
                Instruction::Apply(op, arguments) => {
                    apply(self, op, arguments.map(|old| copies[old.index()]))
                }
            };
        }
        results.iter().map(|result| copies[result.index()]).collect()
    }

    /// Removes the operations that change only derivatives, for when no more are taken. `results` are renumbered.
    pub fn drop_derivative_rules(&mut self, results: &mut Vec<Value>) {
        let is_rule = |op| matches!(op, Op::WithSlope | Op::Unary(UnaryOp::freeze));
        if self.instructions.iter().any(|each| matches!(*each, Instruction::Apply(op, _) if is_rule(op))) {
            let (mut merged, whole) = (Self::default(), std::mem::take(self));
            let apply = |body: &mut Self, op, arguments: [Value; 3]| {
                if is_rule(op) { arguments[0] } else { body.apply(op, &arguments) }
            };
            let kept = merged.inline_with(&whole, results, Self::load, apply);
            *results = self.inline(&merged, &kept, Self::load);
        }
    }

    pub fn has_calls(&self) -> bool {
        self.instructions.iter().any(|each| matches!(each, Instruction::Call(..)))
    }

    pub fn has_lookups(&self) -> bool {
        self.instructions.iter().any(|each| matches!(each, Instruction::Apply(Op::Lookup(_), _)))
    }

    /// Writes a line for each instruction. `prefix` starts the line and ends with the letter that names values.
    pub fn print(
        &self,
        f: &mut fmt::Formatter<'_>,
        prefix: &str,
        load: impl Fn(usize) -> String,
    ) -> fmt::Result {
        for (index, instruction) in self.instructions.iter().enumerate() {
            write!(f, "{prefix}{index} = ")?;
            match *instruction {
                Instruction::Load(number) => f.write_str(&load(number))?,
                Instruction::Constant(bits) => write!(f, "{:?}", f64::from_bits(bits))?,
                Instruction::Apply(op, _) => write!(f, "{op}")?,
                Instruction::List(_) => f.write_str("list")?,
                Instruction::Call(output, _) => write!(f, "{output}")?,
            }
            instruction
                .arguments()
                .iter()
                .try_for_each(|of| write!(f, " {}{}", prefix.trim_start(), of.index()))?;
            writeln!(f)?;
        }
        Ok(())
    }
}
