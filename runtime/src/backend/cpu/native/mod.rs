//! Kernels as x86-64 machine code with AVX2, which keeps values in the processor's registers.
//!
//! The code goes over a block four rows at a time. An operation that has no instruction, such as `exp`, ends
//! that loop: it is called for the whole block, and another loop follows. Both give the interpreter's bits.

mod arithmetic;
mod assembler;
mod lookup;
mod memory;
mod pass;
mod registers;

use memmap2::{Mmap, MmapMut};
use rustc_hash::FxHashMap;

use super::bytecode::padded;
use super::calls::{CallStep, KernelCaller};
use super::interpreter::RowBlock;
use super::lanes::{CpuFloat, LaneFn, function_of, is_vectorized};
use super::math::LANES;
use super::steps::{Action, Steps};
use crate::base::Error;
use crate::ir::{Access, Index, Kernel, Precision, Rows, TILE, Value};
use crate::ops::Op;
use pass::{LoopAssembler, ScratchFrame};

/// The rows in a vector.
pub(super) const ROWS: usize = 4;
/// A longer loop would not stay in the processor's cache of decoded instructions, and is split.
const LONGEST_LOOP: usize = 1000;
/// The number of rows in a block of a kernel that is split, so that what passes between its loops stays in the cache.
const SHORT_BLOCK: usize = 16;
/// Rows that are farther apart than this are out of reach of one instruction's displacement.
const WIDEST_STRIDE: i64 = 1 << 20;

/// An assembled loop. It takes the streams, the frame, and the first row of the last vector, and tells whether it
/// stored a NaN.
type Loop<T> = unsafe extern "sysv64" fn(*const [*const u8; 2], *mut T, usize) -> u32;

/// The code of a program while it is being written.
#[derive(Default)]
pub(super) struct CodeBuffer {
    bytes: Vec<u8>,
    starts: FxHashMap<Vec<u8>, usize>,
}

/// The code of a program, mapped as executable memory.
pub(super) struct MappedCode(Option<Mmap>);

impl CodeBuffer {
    /// Appends these bytes, unless the same are there already, and returns where they start.
    fn add(&mut self, bytes: Vec<u8>) -> usize {
        *self.starts.entry(bytes).or_insert_with_key(|bytes| {
            self.bytes.resize(self.bytes.len().next_multiple_of(64), 0);
            self.bytes.extend(bytes);
            self.bytes.len() - bytes.len()
        })
    }

    pub(super) fn finish(self) -> Result<MappedCode, Error> {
        let map = |bytes: &[u8]| {
            let mut pages = MmapMut::map_anon(bytes.len())?;
            pages.copy_from_slice(bytes);
            pages.make_exec()
        };
        let pages = (!self.bytes.is_empty()).then(|| map(&self.bytes)).transpose();
        pages
            .map(MappedCode)
            .map_err(|reason: std::io::Error| Error::NoExecutableMemory { reason: reason.to_string() })
    }
}

enum NativeStage<T> {
    /// An assembled loop, by its offset in the code.
    Loop(usize),
    /// A call of one of the interpreter's functions, on columns of the frame.
    Call {
        function: LaneFn<T>,
        results: [u32; 2],
        arguments: [u32; 3],
    },
    Routine(CallStep),
}

pub(super) struct Native<T> {
    parts: Vec<NativeStage<T>>,
    /// The access behind each *stream*: a pair of pointers that the loops take, to a buffer and to its index table.
    streams: Vec<Access>,
    frame: usize,
    /// The most rows in a block.
    block: usize,
}

impl<T: CpuFloat> Native<T> {
    /// Assembles the kernel. `None` for one that is left to the interpreter.
    pub(super) fn new(
        kernel: &Kernel,
        strong_zero: bool,
        text: &mut CodeBuffer,
    ) -> Result<Option<Self>, Error> {
        let is_in_reach = |index: &Index| index.stride().is_none_or(|stride| stride.abs() < WIDEST_STRIDE);
        if !is_vectorized()
            || matches!(kernel.rows, Rows::Segments(_))
            || !kernel.indices.iter().all(is_in_reach)
        {
            return Ok(None);
        }
        let precision = Precision::of::<T>();
        let steps = Steps::new(kernel, strong_zero, if precision == Precision::Double { 2 } else { 1 });
        let rounds = rounds(&steps);
        let block =
            if rounds.iter().any(|round| round.steps.len() > LONGEST_LOOP) { SHORT_BLOCK } else { TILE };
        let rounds: Vec<Round> = rounds.into_iter().flat_map(Round::split).collect();
        let (mut frame, mut parts, mut streams) =
            (ScratchFrame::new(&steps, &rounds, block), Vec::new(), Vec::new());
        for round in &rounds {
            let (bytes, entry) =
                LoopAssembler::new(kernel, &steps, round, precision, &mut frame, &mut streams)
                    .assemble(round)?;
            parts.push(NativeStage::Loop(text.add(bytes) + entry));
            parts.extend(round.calls.iter().map(|&call| {
                let step = &steps.steps[call];
                let columns = |values: &[Value]| {
                    values.iter().filter_map(|&value| frame.column(value)).collect::<Vec<_>>()
                };
                if let Action::Call(number) = step.action {
                    let (arguments, results) = (columns(&step.arguments), columns(&step.results));
                    return NativeStage::Routine(CallStep { number, arguments, results });
                }
                NativeStage::Call {
                    function: function_of(step.action),
                    results: padded(&columns(&step.results)),
                    arguments: padded(&columns(&step.arguments)),
                }
            }));
        }
        Ok(Some(Self { parts, streams, frame: frame.numbers(), block }))
    }

    pub(super) fn block(&self) -> usize {
        self.block
    }

    /// The scratch that it needs: the numbers in its frame, and its pairs of pointers.
    pub(super) fn needs(&self) -> [usize; 2] {
        [self.frame, self.streams.len()]
    }

    /// Runs the block, and tells whether it stored a NaN that strong-zero products might not give.
    ///
    /// # Safety
    /// The kernel is verified for the buffers, and is the one that this and its part of `code` were made for.
    /// The block has from [`ROWS`] to [`Self::block`] rows, or else all the kernel's rows.
    pub(super) unsafe fn run(
        &self,
        code: &MappedCode,
        block: &RowBlock<'_, T>,
        frame: &mut [T],
        pointers: &mut [[*const u8; 2]],
        caller: &mut KernelCaller,
    ) -> bool {
        for (pointers, &access) in pointers[..self.streams.len()].iter_mut().zip(&self.streams) {
            *pointers = match &block.kernel.indices[access.index] {
                Index::Table(table) => [
                    block.buffers.base(access).cast_const().cast(),
                    table[block.rows.clone()].as_ptr().cast(),
                ],
                _ => [block.first(access).cast_const().cast(), std::ptr::null()],
            };
        }
        let (frame, rows, mut nan) = (frame[..self.frame].as_mut_ptr(), block.rows.len(), false);
        let column = |column: u32| frame.wrapping_add(column as usize * self.block);
        for part in &self.parts {
            // SAFETY: a loop touches only its frame and what the kernel's accesses reach in these rows. A call's
            // columns are distinct parts of the frame.
            unsafe {
                match *part {
                    NativeStage::Loop(start) => {
                        let entry = code.0.as_deref().unwrap_or_default()[start..].as_ptr();
                        nan |= std::mem::transmute::<*const u8, Loop<T>>(entry)(
                            pointers.as_ptr(),
                            frame,
                            rows.saturating_sub(ROWS),
                        ) != 0;
                    }
                    NativeStage::Routine(ref call) => {
                        caller.run(call, rows, column);
                        // The lanes of a short vector repeat its last row.
                        for results in call.results.iter().map(|&result| column(result)) {
                            (rows..ROWS).for_each(|lane| *results.add(lane) = *results.add(rows - 1));
                        }
                    }
                    NativeStage::Call { function, results, arguments } => {
                        function(
                            &results.map(column),
                            &arguments.map(|argument| column(argument).cast_const()),
                            rows.max(LANES),
                        );
                    }
                }
            }
        }
        nan
    }
}

/// The steps of one loop, and the calls that follow it.
struct Round {
    steps: Vec<usize>,
    calls: Vec<usize>,
    /// The constants that those calls take.
    constants: Vec<Value>,
}

impl Round {
    /// The same steps in loops of equal length that are not too long.
    fn split(mut self) -> Vec<Self> {
        let len = self.steps.len().div_ceil(self.steps.len().div_ceil(LONGEST_LOOP).max(1));
        let mut loops = Vec::new();
        while self.steps.len() > len {
            loops.push(Self {
                steps: self.steps.drain(..len).collect(),
                calls: Vec::new(),
                constants: Vec::new(),
            });
        }
        loops.into_iter().chain([self]).collect()
    }
}

/// Divides the steps into rounds. Each step is in the loop that first needs it, and calls that do not need each other
/// follow one loop.
fn rounds(steps: &Steps) -> Vec<Round> {
    let (mut depths, mut calls) = (Vec::<usize>::new(), Vec::<Vec<usize>>::new());
    for (number, step) in steps.steps.iter().enumerate() {
        let depth = step
            .arguments
            .iter()
            .filter_map(|&argument| Some(depths[steps.maker(argument)?]))
            .max()
            .unwrap_or(0);
        let is_call = match step.action {
            Action::Apply(Op::Lookup(_)) => false,
            Action::Apply(op) => !arithmetic::has_instructions(op),
            action => matches!(action, Action::SinCos | Action::Call(_)),
        };
        if is_call {
            calls.resize_with(calls.len().max(depth + 1), Vec::new);
            calls[depth].push(number);
        }
        depths.push(depth + usize::from(is_call));
    }
    let (mut done, mut rounds) = (vec![false; depths.len()], Vec::new());
    for calls in calls {
        let arguments = || calls.iter().flat_map(|&call| steps.steps[call].arguments.iter().copied());
        let own = steps.order(arguments().filter_map(|argument| steps.maker(argument)), &mut done);
        let constants = arguments().filter(|&argument| steps.maker(argument).is_none()).collect();
        calls.iter().for_each(|&call| done[call] = true);
        rounds.push(Round { steps: own, calls, constants });
    }
    rounds.push(Round {
        steps: steps.order(steps.stores(), &mut done),
        calls: Vec::new(),
        constants: Vec::new(),
    });
    rounds
}
