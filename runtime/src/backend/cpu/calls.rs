//! Runs a kernel's [calls](Routine) for one block of rows, for the interpreter and the native code alike.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::lanes::CpuFloat;
use super::steps::{Action, Step};
use crate::base::Error;
use crate::ir::{CallOutput, Instruction, Kernel, Routine, RoutineRunner, TILE, Value};

/// The outputs that a kernel needs of one routine on one list.
pub(super) struct KernelCall {
    list: Value,
    outputs: Vec<CallOutput>,
    /// What stands for each output in the body.
    pub(super) results: Vec<Value>,
}

impl KernelCall {
    /// The calls of `kernel`, in the order of their first outputs.
    pub(super) fn all(kernel: &Kernel) -> Vec<Self> {
        let needed = kernel.body.needed_for(kernel.stores.iter().map(|&(value, _)| value));
        let (mut calls, mut numbers) = (Vec::<Self>::new(), FxHashMap::default());
        for (index, instruction) in kernel.body.instructions().iter().enumerate() {
            let (&Instruction::Call(output, list), true) = (instruction, needed[index]) else { continue };
            let number = *numbers.entry((output.routine, list)).or_insert_with(|| {
                calls.push(Self { list, outputs: Vec::new(), results: Vec::new() });
                calls.len() - 1
            });
            calls[number].outputs.push(output);
            calls[number].results.push(Value::at(index));
        }
        calls
    }

    /// The step of the kernel's call with this number.
    pub(super) fn step(&self, kernel: &Kernel, number: usize) -> Step {
        let (arguments, results) = (kernel.body.items(self.list).into(), self.results[..].into());
        Step { action: Action::Call(number), arguments, results }
    }

    pub(super) fn routine<'a>(&self, routines: &'a [Arc<dyn Routine>]) -> &'a Arc<dyn Routine> {
        &routines[usize::from(self.outputs[0].routine)]
    }
}

/// A call, with the registers or columns of its list and its outputs.
pub(super) struct CallStep {
    pub(super) number: usize,
    pub(super) arguments: Vec<u32>,
    pub(super) results: Vec<u32>,
}

/// What one thread needs for the calls of one kernel.
pub(super) struct KernelCaller {
    runners: Vec<Box<dyn RoutineRunner>>,
    /// A block's lists and outputs, column after column.
    columns: [Vec<f64>; 2],
    /// After a failure, no call runs until this has been taken.
    pub(super) failure: Option<Error>,
}

impl KernelCaller {
    pub(super) fn new(kernel: &Kernel, routines: &[Arc<dyn Routine>]) -> Self {
        let (calls, rows) = (KernelCall::all(kernel), kernel.rows.count().min(TILE));
        let room = |width: &dyn Fn(&KernelCall) -> usize| {
            vec![0.0; calls.iter().map(width).max().unwrap_or(0) * rows]
        };
        Self {
            runners: calls
                .iter()
                .map(|call| call.routine(routines).clone().runner(&call.outputs, rows))
                .collect(),
            columns: [room(&|call| kernel.body.items(call.list).len()), room(&|call| call.outputs.len())],
            failure: None,
        }
    }

    /// Runs `step` for this many `rows`. `place` tells where the numbers of a register or column are.
    ///
    /// # Safety
    /// Each place is good for the rows, and nothing else refers to those of the results.
    pub(super) unsafe fn run<T: CpuFloat>(
        &mut self,
        step: &CallStep,
        rows: usize,
        place: impl Fn(u32) -> *mut T,
    ) {
        let CallStep { number, arguments, results } = step;
        let [lists, outputs] = &mut self.columns;
        let (lists, outputs) = (&mut lists[..rows * arguments.len()], &mut outputs[..rows * results.len()]);
        for (k, &argument) in arguments.iter().enumerate() {
            // SAFETY: the caller promises it.
            let column = unsafe { std::slice::from_raw_parts(place(argument), rows) };
            lists[k * rows..].iter_mut().zip(column).for_each(|(item, x)| *item = x.widened());
        }
        if self.failure.is_none() {
            self.failure = self.runners[*number].run(rows, lists, outputs).err();
        }
        for (k, &result) in results.iter().enumerate() {
            // SAFETY: likewise.
            let column = unsafe { std::slice::from_raw_parts_mut(place(result), rows) };
            outputs[k * rows..].iter().zip(column).for_each(|(&output, x)| *x = T::of(output));
        }
    }
}
