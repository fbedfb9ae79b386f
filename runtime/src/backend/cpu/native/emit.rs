//! Emits one loop over a block.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::frame::ScratchFrame;
use super::instruction::{LanePlaces, LaneStep, VectorOp, VectorPlace, VectorRegister};
use super::isa::{Assembler, REGISTERS};
use super::registers::RegisterAllocator;
use super::rounds::SHORT_BLOCK;
use super::select::{Opcode, Selection, ValueOrigin, VectorAccess};
use super::{FEWEST_TUNED, vector_rows};
use crate::backend::cpu::steps::{Step, ValueList};
use crate::base::Error;
use crate::ir::{Access, Kernel, Value};

/// The registers that a store of four neighbors takes.
const MOST_IN_A_STEP: usize = 5;
const CACHE_LINE: usize = 64;
/// Accesses that are farther apart have pointers of their own, so that displacements fit 32 bits.
const FARTHEST: i64 = 1 << 26;

/// An address that the loops of a kernel take.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pointer {
    /// Where an access with a stride goes in the block's first row.
    Rows(Access),
    /// Position 0 of an access.
    Base(Access),
    /// The block's part of the table of the index with this number.
    Table(usize),
}

pub(super) struct LoopEmitter<'a> {
    kernel: &'a Kernel,
    selection: &'a Selection,
    steps: Vec<&'a Step<Opcode>>,
    pub(super) frame: &'a mut ScratchFrame,
    pointers: &'a mut Vec<Pointer>,
    constants: Vec<u64>,
    pub(super) code: Assembler,
    pub(super) registers: RegisterAllocator,
}

impl<'a> LoopEmitter<'a> {
    pub(super) fn new(
        kernel: &'a Kernel,
        selection: &'a Selection,
        steps: &[usize],
        frame: &'a mut ScratchFrame,
        pointers: &'a mut Vec<Pointer>,
    ) -> Self {
        let steps: Vec<_> = steps.iter().map(|&step| &selection.steps.steps[step]).collect();
        let registers = RegisterAllocator::new(steps.iter().map(|step| &step.arguments[..]).enumerate());
        let has_positions = steps.iter().any(|step| match step.action {
            Opcode::Load(own) | Opcode::Store(own) => kernel.indices[own.access.index].stride().is_none(),
            opcode => matches!(opcode, Opcode::Lookup(_)),
        });
        let code = Assembler::new(selection.precision, has_positions);
        Self { kernel, selection, steps, frame, pointers, constants: Vec::new(), code, registers }
    }

    /// The code, and the offset of its entry.
    pub(super) fn emit(mut self) -> Result<(Vec<u8>, usize), Error> {
        let steps = std::mem::take(&mut self.steps);
        self.preload_constants(&steps);
        self.code.begin_loop();
        // In the long loops of a split kernel the processor cannot look far enough ahead, and would wait for each line.
        if self.frame.block == SHORT_BLOCK && self.kernel.rows.count() >= FEWEST_TUNED {
            self.prefetch(&steps);
        }
        for Step { action, arguments, results } in steps {
            arguments.iter().for_each(|&argument| self.locate(argument));
            match *action {
                Opcode::Compute(op) => self.compute(op, arguments.clone(), results[0]),
                Opcode::NoteNan => {
                    let vectors = self.take(arguments);
                    self.code.note_nan(vectors[0], vectors[1]);
                }
                Opcode::Load(access) => {
                    let places = self.places(access);
                    self.gather(places, results);
                }
                Opcode::Store(access) => self.store(access, arguments),
                Opcode::Lookup(field) => {
                    let start = self.kernel.lookup_span().start;
                    let access = Access { offset: start.offset + i64::from(field), ..start };
                    let first = self.places(VectorAccess { access, vector: 0 });
                    let step = LaneStep::Lookup(arguments[0].index(), self.take(arguments)[0]);
                    self.gather(LanePlaces { step, ..first }, results);
                }
                Opcode::Function(_) | Opcode::Routine(_) | Opcode::Sum(_) => {
                    unreachable!("it follows a loop")
                }
            }
            for &result in results {
                if let Some(rows) = self.frame.rows(result) {
                    let vector = self.vector(result);
                    self.code.store(rows, vector);
                    self.registers.copies.insert(result, rows);
                }
            }
            self.registers.end_step(arguments, results);
        }
        self.code.finish(&self.constants, self.selection.rows)
    }

    /// Puts the most used constants into the registers that the other values leave free.
    fn preload_constants(&mut self, steps: &[&Step<Opcode>]) {
        /// A step may need so many registers besides those of the live values.
        const MARGIN: usize = 2;
        let origin = |value: Value| self.selection.origins[value.index()];
        let (mut live, mut most, mut constants) = (FxHashSet::default(), 0, Vec::new());
        for step in steps.iter().rev() {
            step.results.iter().for_each(|result| _ = live.remove(result));
            for &argument in &step.arguments {
                match origin(argument) {
                    Some(ValueOrigin::Constant(_)) => constants.push(argument),
                    None if self.frame.column(argument).is_none() => _ = live.insert(argument),
                    _ => {}
                }
            }
            most = most.max(live.len());
        }
        constants.sort_by_key(|&constant| (Reverse(self.registers.uses(constant)), constant));
        constants.dedup();
        constants.truncate(REGISTERS.saturating_sub((most + MARGIN).max(MOST_IN_A_STEP)));
        for constant in constants {
            self.locate(constant);
            let (copy, vector) = (self.operand(constant), self.registers.reserve(constant));
            self.code.compute(VectorOp::Copy, vector, &[], copy);
        }
    }

    /// Notes where `value` lies in memory, if it comes from outside the loop.
    fn locate(&mut self, value: Value) {
        if self.registers.copies.contains_key(&value) {
            return;
        }
        let place = match self.selection.origins[value.index()] {
            Some(ValueOrigin::Constant(bits)) => {
                self.constants.push(bits);
                Some(VectorPlace::Constant(self.constants.len() - 1))
            }
            Some(ValueOrigin::Rows(access)) => self.adjacent(access),
            None => self.frame.rows(value),
        };
        self.registers.copies.extend(place.map(|place| (value, place)));
    }

    /// The registers of a step's `arguments`.
    fn take(&mut self, arguments: &[Value]) -> SmallVec<[VectorRegister; 2]> {
        let vectors = arguments.iter().map(|&argument| self.vector(argument)).collect();
        self.registers.consume(arguments);
        vectors
    }

    fn compute(&mut self, op: VectorOp, mut arguments: ValueList, result: Value) {
        if op.commutes() && self.registers.find(arguments[0]).is_none() {
            arguments.swap(0, 1);
        }
        let (&last, first) = arguments.split_last().expect("each instruction has an argument");
        let first: SmallVec<[_; 2]> = first.iter().map(|&argument| self.vector(argument)).collect();
        let last = self.operand(last);
        let own: SmallVec<[_; 3]> = arguments.iter().filter_map(|&of| self.registers.find(of)).collect();
        self.registers.consume(&arguments);
        let result = self.fresh(result, &own);
        self.code.compute(op, result, &first, last);
    }

    fn store(&mut self, access: VectorAccess, values: &[Value]) {
        // No step makes this value, so it holds a register only during this one.
        let work = (values.len() > 2).then(|| Value::at(self.selection.origins.len()));
        let vectors: SmallVec<[_; 4]> = values.iter().map(|&value| self.vector(value)).collect();
        let (spare, places) = (work.map(|work| self.fresh(work, &[])), self.places(access));
        match self.adjacent(access) {
            Some(place) => self.code.store(place, vectors[0]),
            None => self.code.scatter(places, &vectors, spare),
        }
        self.registers.consume(values);
        self.registers.consume(work.as_slice());
    }

    fn gather(&mut self, places: LanePlaces, results: &[Value]) {
        let vectors: SmallVec<[_; 2]> = results.iter().map(|&result| self.fresh(result, &[])).collect();
        self.code.gather(places, &vectors);
    }

    /// The number of a pointer that `reaches` accepts, or else of `new`.
    fn pointer(&mut self, new: Pointer, reaches: impl Fn(&Pointer) -> bool) -> usize {
        self.pointers.iter().position(reaches).unwrap_or_else(|| {
            self.pointers.push(new);
            self.pointers.len() - 1
        })
    }

    fn places(&mut self, VectorAccess { access, vector }: VectorAccess) -> LanePlaces {
        let bytes = self.selection.precision.bytes() as i64;
        let is_near =
            |other: &Access| other.buffer == access.buffer && (other.offset - access.offset).abs() < FARTHEST;
        let rows = vector_rows(self.selection.precision).min(self.kernel.rows.count());
        let (pointer, step) = match self.kernel.indices[access.index].stride() {
            Some(stride) => {
                let reaches = |each: &Pointer| matches!(each, Pointer::Rows(other) if other.index == access.index && is_near(other));
                (self.pointer(Pointer::Rows(access), reaches), LaneStep::Stride(stride * bytes))
            }
            None => {
                let (table, reaches) = (
                    Pointer::Table(access.index),
                    |each: &Pointer| matches!(each, Pointer::Base(other) if is_near(other)),
                );
                let step = LaneStep::Table(self.pointer(table, |&each| each == table), vector * rows);
                (self.pointer(Pointer::Base(access), reaches), step)
            }
        };
        let (Pointer::Rows(anchor) | Pointer::Base(anchor)) = self.pointers[pointer] else {
            unreachable!("a table reaches no access")
        };
        let lead = if let LaneStep::Stride(stride) = step { stride * (vector * rows) as i64 } else { 0 };
        LanePlaces { pointer, offset: (access.offset - anchor.offset) * bytes + lead, step, rows }
    }

    /// The place of an access whose rows make a whole vector in memory.
    fn adjacent(&mut self, access: VectorAccess) -> Option<VectorPlace> {
        let LanePlaces { pointer, offset, step, rows } = self.places(access);
        let precision = self.selection.precision;
        (rows == vector_rows(precision) && step == LaneStep::Stride(precision.bytes() as i64))
            .then_some(VectorPlace::Rows { pointer, offset })
    }

    /// Prefetches the cache lines that `steps` will touch: in later rows if they have a stride, and else in these.
    fn prefetch(&mut self, steps: &[&Step<Opcode>]) {
        let moved = |step: &&Step<Opcode>| match step.action {
            Opcode::Load(own) | Opcode::Store(own) => Some(own.access),
            _ => None,
        };
        let adjacent = |value: &Value| match self.selection.origins[value.index()] {
            Some(ValueOrigin::Rows(own)) => Some(own.access),
            _ => None,
        };
        let read = steps.iter().flat_map(|step| &step.arguments).filter_map(adjacent);
        let mut accesses: Vec<Access> = steps.iter().filter_map(moved).chain(read).collect();
        let line = (CACHE_LINE / self.selection.precision.bytes()) as i64;
        accesses.sort_by_key(|access| (access.buffer, access.index, access.offset));
        accesses.dedup_by(|next, first| {
            (next.buffer, next.index) == (first.buffer, first.index) && next.offset - first.offset < line
        });
        for access in accesses {
            let mut places = self.places(VectorAccess { access, vector: 0 });
            let lanes_in_line = match places.step {
                LaneStep::Stride(0) => continue,
                LaneStep::Stride(bytes) => {
                    places.offset += bytes * 2 * places.rows as i64;
                    (CACHE_LINE / bytes.unsigned_abs() as usize).max(1)
                }
                _ => 1,
            };
            (0..places.rows).step_by(lanes_in_line).for_each(|lane| self.code.prefetch(places, lane));
        }
    }
}
