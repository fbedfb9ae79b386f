//! Calls: code that a kernel does not hold, and that the host runs for each row.
//!
//! A call has a list of operands and many outputs: its results, and their first and second partials. Each output is an
//! instruction of its own, so the chain rule treats a call like any operation, and what nothing reads is dead code.
//! The outputs that a kernel needs of one list are computed together.

use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};

use super::{Body, Instruction, Value};
use crate::base::Error;

/// A number that a call yields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CallOutput {
    /// By its place among the program's routines.
    pub routine: u16,
    pub result: u16,
    /// How often that result is differentiated, and by which operands, in increasing order.
    order: u8,
    by: [u8; 2],
}

impl CallOutput {
    pub fn new(routine: u16, result: u16) -> Self {
        Self { routine, result, order: 0, by: [0; 2] }
    }

    /// The operands that the result is differentiated by. `None` beyond the second order, which no routine has.
    pub fn by(&self) -> Option<&[u8]> {
        self.by.get(..self.order.into())
    }

    fn partial(self, operand: u8) -> Self {
        let by =
            if self.order == 0 { [operand, 0] } else { [operand.min(self.by[0]), operand.max(self.by[0])] };
        Self { order: self.order + 1, by, ..self }
    }
}

impl fmt::Display for CallOutput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "call{}.{}", self.routine, self.result)?;
        self.by().into_iter().flatten().try_for_each(|operand| write!(f, "/d{operand}"))
    }
}

/// What a call runs. It displays as its line in a plan's summary.
pub trait Routine: fmt::Debug + fmt::Display + Send + Sync + RefUnwindSafe {
    /// About how many operations one row takes.
    fn cost(&self) -> usize;

    /// What one thread needs to compute these outputs, for up to so many rows at a time.
    fn runner(self: std::sync::Arc<Self>, outputs: &[CallOutput], rows: usize) -> Box<dyn RoutineRunner>;
}

/// Runs a routine on one thread.
pub trait RoutineRunner: Send + UnwindSafe + RefUnwindSafe {
    /// Both slices hold columns of so many `rows`. Those of `lists` are the heads, and then each operand.
    ///
    /// Where the head is 0, nothing runs and the outputs are 0. What other heads mean is up to the routine.
    fn run(&mut self, rows: usize, lists: &[f64], outputs: &mut [f64]) -> Result<(), Error>;
}

impl Body {
    /// The head of `list`, and then its operands.
    pub fn items(&self, mut list: Value) -> Vec<Value> {
        let mut items = Vec::new();
        while let Instruction::List([rest, item]) = self.instructions()[list.index()] {
            items.push(item);
            list = rest;
        }
        items.push(list);
        items.reverse();
        items
    }

    /// Each operand in `list` that is no literal, with the partial of `output` by it.
    pub fn call_partials(&mut self, output: CallOutput, list: Value) -> Vec<(Value, Value)> {
        let mut operands: Vec<_> = self.items(list).into_iter().skip(1).zip(0..=u8::MAX).collect();
        operands.retain(|&(operand, _)| self.as_constant(operand).is_none());
        let partial =
            |(operand, number)| (operand, self.push(Instruction::Call(output.partial(number), list)));
        operands.into_iter().map(partial).collect()
    }
}
