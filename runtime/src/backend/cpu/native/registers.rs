//! Register allocation for one loop. When the vector registers are full, the value whose next use is farthest is
//! evicted.

use iced_x86::MemoryOperand;

use super::assembler::{AsmOperand, LOAD, SPARE, VectorRegister};
use super::pass::LoopAssembler;
use crate::ir::Value;

pub(super) struct RegisterAllocator {
    holders: [Option<Value>; SPARE[0].0 as usize],
    /// For each value, the times of its remaining uses, with the next one last.
    uses: Vec<Vec<usize>>,
    /// Where each value also lies in memory.
    pub(super) copies: Vec<Option<MemoryOperand>>,
    /// Whether each copy is a spill, whose place is free again after the last use.
    is_spilled: Vec<bool>,
    free_spills: Vec<MemoryOperand>,
    spills: usize,
    /// A bit for each register that the current step has been given.
    pinned: u32,
}

impl RegisterAllocator {
    /// `arguments` are those of each step.
    pub(super) fn new<'a>(
        values: usize,
        arguments: impl DoubleEndedIterator<Item = (usize, &'a [Value])>,
    ) -> Self {
        let mut uses = vec![Vec::new(); values];
        for (time, arguments) in arguments.rev() {
            arguments.iter().for_each(|argument| uses[argument.index()].push(time));
        }
        let (copies, is_spilled) = (vec![None; values], vec![false; values]);
        Self {
            holders: Default::default(),
            uses,
            copies,
            is_spilled,
            free_spills: Vec::new(),
            spills: 0,
            pinned: 0,
        }
    }

    fn find(&self, value: Value) -> Option<VectorRegister> {
        self.holders
            .iter()
            .position(|&holder| holder == Some(value))
            .map(|number| VectorRegister(number as u32))
    }

    pub(super) fn holds(&self, value: Value) -> bool {
        self.find(value).is_some()
    }

    /// Ends a step.
    pub(super) fn release(&mut self, arguments: &[Value], results: &[Value]) {
        arguments.iter().for_each(|argument| _ = self.uses[argument.index()].pop());
        for &value in arguments.iter().chain(results).filter(|value| self.uses[value.index()].is_empty()) {
            self.holders.iter_mut().for_each(|holder| _ = holder.take_if(|held| *held == value));
            if std::mem::take(&mut self.is_spilled[value.index()]) {
                self.free_spills.extend(self.copies[value.index()]);
            }
        }
        self.pinned = 0;
    }
}

impl LoopAssembler<'_> {
    /// A register for `value`, other than those that this step has already been given.
    pub(super) fn fresh(&mut self, value: Value) -> VectorRegister {
        let registers = &mut self.registers;
        let next_use = |&number: &usize| {
            registers.holders[number]
                .map_or(usize::MAX, |held| registers.uses[held.index()].last().copied().unwrap_or(0))
        };
        let unpinned = (0..registers.holders.len()).filter(|number| registers.pinned >> number & 1 == 0);
        let number = unpinned.max_by_key(next_use).expect("no step needs all registers");
        registers.pinned |= 1 << number;
        if let Some(evicted) = registers.holders[number]
            .replace(value)
            .filter(|evicted| registers.copies[evicted.index()].is_none())
        {
            registers.spills += usize::from(registers.free_spills.is_empty());
            let place = registers
                .free_spills
                .pop()
                .unwrap_or_else(|| self.frame.spill(registers.spills - 1, self.code.precision));
            (registers.copies[evicted.index()], registers.is_spilled[evicted.index()]) = (Some(place), true);
            self.code.store(place, VectorRegister(number as u32));
        }
        VectorRegister(number as u32)
    }

    /// `value` as an operand: its register if it has one, and else its copy in memory.
    pub(super) fn operand(&mut self, value: Value) -> AsmOperand {
        if let Some(vector) = self.registers.find(value) {
            self.registers.pinned |= 1 << vector.0;
            return vector.into();
        }
        self.registers.copies[value.index()].expect("a value is made before it is used").into()
    }

    /// `value` in a register.
    pub(super) fn vector(&mut self, value: Value) -> VectorRegister {
        match self.operand(value) {
            AsmOperand::VectorRegister(vector) => vector,
            memory => {
                let vector = self.fresh(value);
                self.code.unary(LOAD, vector, memory);
                vector
            }
        }
    }
}
