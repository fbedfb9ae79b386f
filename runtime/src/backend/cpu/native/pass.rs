//! Assembles one loop over a block.

use iced_x86::MemoryOperand;

use super::assembler::{Assembler, FRAME, LOAD, ROW, SPARE};
use super::registers::RegisterAllocator;
use super::{ROWS, Round, SHORT_BLOCK, arithmetic};
use crate::backend::cpu::steps::{Action, Steps};
use crate::base::Error;
use crate::ir::{Access, Kernel, Precision, Value};
use crate::ops::Op;

/// A kernel of fewer rows gets no prefetches, since its data stays in the cache.
const FEWEST_PREFETCHED: usize = 256;

/// A kernel's scratch: a column of a block's rows for each value that outlives its loop, and then spills.
pub(super) struct ScratchFrame {
    columns: Vec<Option<u32>>,
    count: usize,
    /// The rows in a column.
    block: usize,
    spills: usize,
    /// Whether each value is held as a mask: a test that is read only as the condition of selects.
    pub(super) is_mask: Vec<bool>,
}

impl ScratchFrame {
    pub(super) fn new(steps: &Steps, rounds: &[Round], block: usize) -> Self {
        let (mut outlives, mut is_mask) = (vec![false; steps.values()], vec![false; steps.values()]);
        let mut made_in = vec![None; steps.values()];
        for (number, round) in rounds.iter().enumerate() {
            for step in round.steps.iter().map(|&step| &steps.steps[step]) {
                for (place, &argument) in step.arguments.iter().enumerate() {
                    outlives[argument.index()] |=
                        made_in[argument.index()].is_some_and(|round| round != number);
                    is_mask[argument.index()] &= arithmetic::takes_mask(step.action, place);
                }
                for result in &step.results {
                    (made_in[result.index()], is_mask[result.index()]) =
                        (Some(number), arithmetic::gives_mask(step.action));
                }
            }
            for call in round.calls.iter().map(|&call| &steps.steps[call]) {
                for value in call.arguments.iter().chain(&call.results) {
                    (outlives[value.index()], is_mask[value.index()]) = (true, false);
                }
            }
        }
        let mut count = 0;
        let columns = outlives.into_iter().map(|outlives| {
            count += u32::from(outlives);
            outlives.then(|| count - 1)
        });
        Self { columns: columns.collect(), count: count as usize, block, spills: 0, is_mask }
    }

    pub(super) fn column(&self, value: Value) -> Option<u32> {
        self.columns[value.index()]
    }

    pub(super) fn numbers(&self) -> usize {
        self.count * self.block + self.spills * ROWS
    }

    /// The current four rows in a value's column.
    fn rows(&self, value: Value, precision: Precision) -> Option<MemoryOperand> {
        let (start, bytes) = (self.column(value)? as usize * self.block, precision.bytes());
        Some(MemoryOperand::with_base_index_scale_displ_size(
            FRAME,
            ROW,
            bytes as u32,
            (start * bytes) as i64,
            1,
        ))
    }

    pub(super) fn spill(&mut self, number: usize, precision: Precision) -> MemoryOperand {
        self.spills = self.spills.max(number + 1);
        MemoryOperand::with_base_displ(
            FRAME,
            ((self.count * self.block + number * ROWS) * precision.bytes()) as i64,
        )
    }
}

pub(super) struct LoopAssembler<'a> {
    pub(super) kernel: &'a Kernel,
    steps: &'a Steps,
    pub(super) frame: &'a mut ScratchFrame,
    pub(super) code: Assembler,
    pub(super) registers: RegisterAllocator,
    pub(super) streams: &'a mut Vec<Access>,
    pub(super) addressed: Option<Addressed>,
}

/// What the general registers point into.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Addressed {
    Stream(usize),
    /// The pool of look-ups, at this index.
    Lookups(Value),
}

impl<'a> LoopAssembler<'a> {
    pub(super) fn new(
        kernel: &'a Kernel,
        steps: &'a Steps,
        round: &Round,
        precision: Precision,
        frame: &'a mut ScratchFrame,
        streams: &'a mut Vec<Access>,
    ) -> Self {
        let arguments = || round.steps.iter().map(|&step| &steps.steps[step].arguments[..]);
        let (mut code, mut registers) =
            (Assembler::new(precision), RegisterAllocator::new(steps.values(), arguments().enumerate()));
        for &value in arguments().flatten() {
            let constant = kernel.body.as_constant(value).map(|constant| code.constant(constant));
            registers.copies[value.index()] = constant.or(frame.rows(value, precision));
        }
        Self { kernel, steps, frame, code, registers, streams, addressed: None }
    }

    pub(super) fn assemble(mut self, round: &Round) -> Result<(Vec<u8>, usize), Error> {
        for &value in &round.constants {
            if let Some((constant, rows)) =
                self.kernel.body.as_constant(value).zip(self.frame.rows(value, self.code.precision))
            {
                let constant = self.code.constant(constant);
                self.code.unary(LOAD, SPARE[0], constant.into());
                self.code.store(rows, SPARE[0]);
            }
        }
        // In the long loops of a split kernel the processor cannot look far enough ahead, and would wait for each line.
        if self.frame.block == SHORT_BLOCK && self.kernel.rows.count() >= FEWEST_PREFETCHED {
            let access = |&step: &usize| match self.steps.steps[step].action {
                Action::Load(access) | Action::Store(access, _) => Some(access),
                _ => None,
            };
            self.prefetch(round.steps.iter().filter_map(access).collect());
        }
        for step in round.steps.iter().map(|&step| &self.steps.steps[step]) {
            match step.action {
                Action::Apply(Op::Lookup(field)) => self.look_up(field, step.arguments[0], step.results[0]),
                Action::Apply(op) => self.apply(op, &step.arguments, step.results[0]),
                Action::Load(access) => self.load(access, &step.results),
                Action::Store(access, checks_nan) => self.store(access, &step.arguments, checks_nan),
                Action::SinCos | Action::Call(_) => unreachable!("it is a call"),
            }
            for &result in &step.results {
                if let Some(rows) = self.frame.rows(result, self.code.precision) {
                    let vector = self.vector(result);
                    self.code.store(rows, vector);
                }
            }
            self.registers.release(&step.arguments, &step.results);
        }
        self.code.finish()
    }
}
