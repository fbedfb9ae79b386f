//! A kernel's scratch: a column of a block's rows for each value that outlives its loop, and then spills.

use super::instruction::VectorPlace;
use super::isa::VECTOR_BYTES;
use super::rounds::Round;
use super::select::Opcode;
use crate::backend::cpu::steps::Steps;
use crate::ir::{Precision, Value};

pub(super) struct ScratchFrame {
    columns: Vec<Option<u32>>,
    count: usize,
    /// The rows in a column.
    pub(super) block: usize,
    spills: usize,
    precision: Precision,
}

impl ScratchFrame {
    pub(super) fn new(steps: &Steps<Opcode>, rounds: &[Round], block: usize, precision: Precision) -> Self {
        let (mut outlives, mut made_in) = (vec![false; steps.values()], vec![None; steps.values()]);
        for (number, round) in rounds.iter().enumerate() {
            for step in round.steps.iter().map(|&step| &steps.steps[step]) {
                for argument in &step.arguments {
                    outlives[argument.index()] |= made_in[argument.index()].is_some_and(|own| own != number);
                }
                step.results.iter().for_each(|result| made_in[result.index()] = Some(number));
            }
            for call in round.calls.iter().map(|&call| &steps.steps[call]) {
                call.arguments.iter().chain(&call.results).for_each(|value| outlives[value.index()] = true);
            }
        }
        let mut count = 0;
        let columns = outlives.into_iter().map(|outlives| {
            count += u32::from(outlives);
            outlives.then(|| count - 1)
        });
        Self { columns: columns.collect(), count: count as usize, block, spills: 0, precision }
    }

    pub(super) fn column(&self, value: Value) -> Option<u32> {
        self.columns[value.index()]
    }

    pub(super) fn numbers(&self) -> usize {
        self.count * self.block + self.spills * VECTOR_BYTES / self.precision.bytes()
    }

    /// The current rows in a value's column.
    pub(super) fn rows(&self, value: Value) -> Option<VectorPlace> {
        Some(VectorPlace::Column(self.column(value)? as usize * self.block * self.precision.bytes()))
    }

    pub(super) fn spill(&mut self, number: usize) -> VectorPlace {
        self.spills = self.spills.max(number + 1);
        VectorPlace::Spill(self.count * self.block * self.precision.bytes() + number * VECTOR_BYTES)
    }
}
