//! Register allocation for one loop. When the vector registers are full, the value whose next use is farthest is
//! evicted.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::emit::LoopEmitter;
use super::instruction::{VectorOp, VectorOperand, VectorPlace, VectorRegister};
use super::isa::REGISTERS;
use crate::ir::Value;

pub(super) struct RegisterAllocator {
    holders: [Option<Value>; REGISTERS],
    /// For each value, the times of its remaining uses, with the next one last.
    uses: FxHashMap<Value, SmallVec<[u32; 4]>>,
    /// Where values also lie in memory.
    pub(super) copies: FxHashMap<Value, VectorPlace>,
    free_spills: Vec<VectorPlace>,
    spills: usize,
    /// A bit for each register that the current step has been given.
    pinned: u32,
    /// A bit for each that holds a constant throughout the loop.
    reserved: u32,
}

impl RegisterAllocator {
    /// `arguments` are those of each step.
    pub(super) fn new<'a>(arguments: impl DoubleEndedIterator<Item = (usize, &'a [Value])>) -> Self {
        let mut uses: FxHashMap<Value, SmallVec<_>> = FxHashMap::default();
        for (time, arguments) in arguments.rev() {
            arguments.iter().for_each(|&argument| uses.entry(argument).or_default().push(time as u32));
        }
        let (copies, free_spills) = Default::default();
        Self { holders: [None; REGISTERS], uses, copies, free_spills, spills: 0, pinned: 0, reserved: 0 }
    }

    /// Inline in a loop, its tests make LLVM unswitch that loop for each register, and a release build never ends.
    #[inline(never)]
    pub(super) fn find(&self, value: Value) -> Option<VectorRegister> {
        self.holders
            .iter()
            .position(|&holder| holder == Some(value))
            .map(|number| VectorRegister(number as u32))
    }

    /// Gives `value` a register for the whole loop.
    pub(super) fn reserve(&mut self, value: Value) -> VectorRegister {
        let number = self.reserved.count_ones();
        self.holders[number as usize] = Some(value);
        self.reserved |= 1 << number;
        self.pinned = self.reserved;
        VectorRegister(number)
    }

    pub(super) fn uses(&self, value: Value) -> usize {
        self.uses.get(&value).map_or(0, SmallVec::len)
    }

    fn next_use(&self, value: Value) -> Option<u32> {
        self.uses.get(&value)?.last().copied()
    }

    /// Counts a use of each of `arguments`, and frees what no later step needs. The results may take those registers.
    pub(super) fn consume(&mut self, arguments: &[Value]) {
        arguments.iter().for_each(|argument| _ = self.uses.get_mut(argument).and_then(SmallVec::pop));
        self.free_unused(arguments);
    }

    fn free_unused(&mut self, values: &[Value]) {
        for &value in values {
            if self.next_use(value).is_some() {
                continue;
            }
            if let Some(VectorRegister(number)) =
                self.find(value).filter(|own| self.reserved >> own.0 & 1 == 0)
            {
                self.holders[number as usize] = None;
                self.pinned &= !(1 << number);
            }
        }
    }

    /// Ends a step. Its spilled arguments have been read by now.
    pub(super) fn end_step(&mut self, arguments: &[Value], results: &[Value]) {
        self.free_unused(results);
        for &value in arguments {
            if self.next_use(value).is_none() {
                let spill = self.copies.remove(&value).filter(|copy| matches!(copy, VectorPlace::Spill(_)));
                self.free_spills.extend(spill);
            }
        }
        self.pinned = self.reserved;
    }
}

impl LoopEmitter<'_> {
    /// A register for `value`, other than those that this step still needs. It is `wish` if that is free.
    pub(super) fn fresh(&mut self, value: Value, wish: &[VectorRegister]) -> VectorRegister {
        let registers = &mut self.registers;
        let rank = |&number: &usize| {
            let next_use = registers.holders[number].and_then(|held| registers.next_use(held));
            (next_use.unwrap_or(u32::MAX), wish.contains(&VectorRegister(number as u32)))
        };
        let unpinned = (0..REGISTERS).filter(|number| registers.pinned >> number & 1 == 0);
        let number = unpinned.max_by_key(rank).expect("no step needs all registers");
        registers.pinned |= 1 << number;
        let evicted = registers.holders[number].replace(value);
        if let Some(evicted) = evicted.filter(|evicted| !registers.copies.contains_key(evicted)) {
            registers.spills += usize::from(registers.free_spills.is_empty());
            let place = registers.free_spills.pop().unwrap_or_else(|| self.frame.spill(registers.spills - 1));
            registers.copies.insert(evicted, place);
            self.code.store(place, VectorRegister(number as u32));
        }
        VectorRegister(number as u32)
    }

    /// `value` as an operand: its register if it has one, and else its copy in memory.
    pub(super) fn operand(&mut self, value: Value) -> VectorOperand {
        let Some(vector) = self.registers.find(value) else {
            return VectorOperand::Memory(self.registers.copies[&value]);
        };
        self.registers.pinned |= 1 << vector.0;
        VectorOperand::Register(vector)
    }

    /// `value` in a register.
    pub(super) fn vector(&mut self, value: Value) -> VectorRegister {
        match self.operand(value) {
            VectorOperand::Register(vector) => vector,
            memory => {
                let vector = self.fresh(value, &[]);
                self.code.compute(VectorOp::Copy, vector, &[], memory);
                vector
            }
        }
    }
}
