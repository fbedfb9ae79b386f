//! Kernels as machine code, which keeps values in the processor's registers: AVX2 on x86-64, and NEON on AArch64.
//!
//! The code goes over a block one vector of rows at a time. An operation that has no instructions, such as `atan`, ends
//! that loop: it is called for the whole block, and another loop follows. Both give the interpreter's bits.
//!
//! `select` turns a kernel's steps into [vector instructions](instruction), `rounds` divides those into loops,
//! `latency` orders them, and `emit` allocates registers. Only `isa` knows the processor.

mod code;
mod emit;
mod formulas;
mod frame;
mod general;
mod instruction;
#[cfg_attr(target_arch = "x86_64", path = "x86_64/mod.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aarch64/mod.rs")]
mod isa;
mod latency;
mod registers;
mod rounds;
mod select;

pub(super) use code::{CodeBuffer, MappedCode};

use super::CpuMemory;
use super::block::RowBlock;
use super::bytecode::padded;
use super::calls::{CallStep, KernelCaller};
use super::lanes::{CpuFloat, LaneFn, function_of, is_vectorized};
use super::steps::Caution;
use super::sums::RunningSums;
use crate::base::Error;
use crate::ir::{Index, Kernel, Precision, Value};
use emit::{LoopEmitter, Pointer};
use frame::ScratchFrame;
use select::{Opcode, Selection};

/// Rows that are farther apart than this are out of reach of one instruction's displacement.
const WIDEST_STRIDE: i64 = 1 << 20;

/// A kernel of fewer rows would not repay the ordering of its instructions, and its data needs no prefetches.
const FEWEST_TUNED: usize = 256;

/// The most rows that a loop takes at a time.
const MOST_ROWS: usize = 16;

/// The rows in a vector.
fn vector_rows(precision: Precision) -> usize {
    isa::VECTOR_BYTES / precision.bytes()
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
    /// Adds up a column for the store with this number.
    Sum {
        store: usize,
        terms: u32,
    },
}

pub(super) struct Native<T> {
    stages: Vec<NativeStage<T>>,
    /// What the loops take.
    pointers: Vec<Pointer>,
    frame: usize,
    /// The rows that they take at a time.
    lanes: usize,
    /// The most rows in a block, and the fewest.
    pub(super) block: usize,
    pub(super) fewest: usize,
    /// Whether it has formulas that some arguments are out of the range of.
    pub(super) may_defer: bool,
}

/// What one thread needs to run machine code.
pub(super) struct NativeScratch {
    frame: CpuMemory,
    pointers: Vec<*const u8>,
    /// For a block of fewer rows than a loop takes, each pointer's table with its last row repeated.
    padded: Vec<[u32; MOST_ROWS]>,
}

impl NativeScratch {
    /// Enough for any of `all`.
    pub(super) fn new<'a, T: 'a>(all: impl Iterator<Item = &'a Native<T>>) -> Result<Self, Error> {
        let most = |(frame, pointers): (usize, usize), native: &Native<T>| {
            (frame.max(native.frame), pointers.max(native.pointers.len()))
        };
        let (frame, pointers) = all.fold((0, 0), most);
        Ok(Self {
            frame: CpuMemory::new(frame * size_of::<T>())?,
            pointers: vec![std::ptr::null(); pointers],
            padded: vec![[0; MOST_ROWS]; pointers],
        })
    }
}

impl<T: CpuFloat> Native<T> {
    /// Assembles the kernel. `None` for one that is left to the interpreter.
    pub(super) fn new(
        kernel: &Kernel,
        caution: Caution,
        text: &mut CodeBuffer,
    ) -> Result<Option<Self>, Error> {
        let is_in_reach = |index: &Index| index.stride().is_none_or(|stride| stride.abs() < WIDEST_STRIDE);
        let can_run = is_vectorized() && code::is_allowed();
        if !(can_run && kernel.rows.count() > 0 && kernel.indices.iter().all(is_in_reach)) {
            return Ok(None);
        }
        let precision = Precision::of::<T>();
        let is_tuned = caution == Caution::None && kernel.rows.count() >= FEWEST_TUNED;
        let has_long_runs = kernel.rows.count() >= 2 * MOST_ROWS * kernel.rows.table().len();
        let selection = Selection::new(kernel, precision, caution, is_tuned && has_long_runs);
        let (mut rounds, block) = rounds::divide(&selection.steps);
        if is_tuned {
            rounds.iter_mut().for_each(|round| round.steps = latency::hidden(&selection.steps, &round.steps));
        }
        let mut frame = ScratchFrame::new(&selection.steps, &rounds, block, precision);
        let (mut stages, mut pointers) = (Vec::new(), Vec::new());
        for round in &rounds {
            if !round.steps.is_empty() {
                let emitter = LoopEmitter::new(kernel, &selection, &round.steps, &mut frame, &mut pointers);
                let (bytes, entry) = emitter.emit()?;
                stages.push(NativeStage::Loop(text.add(bytes) + entry));
            }
            let columns = |values: &[Value]| -> Vec<u32> {
                values.iter().filter_map(|&value| frame.column(value)).collect()
            };
            stages.extend(round.calls.iter().map(|&call| {
                let step = &selection.steps.steps[call];
                let (arguments, results) = (columns(&step.arguments), columns(&step.results));
                match step.action {
                    Opcode::Function(action) => NativeStage::Call {
                        function: function_of(action),
                        results: padded(&results),
                        arguments: padded(&arguments),
                    },
                    Opcode::Routine(number) => NativeStage::Routine(CallStep { number, arguments, results }),
                    Opcode::Sum(store) => NativeStage::Sum { store, terms: arguments[0] },
                    _ => unreachable!("it is part of a loop"),
                }
            }));
        }
        let has_stride = |pointer: &Pointer| matches!(pointer, Pointer::Rows(access) if kernel.indices[access.index].stride() != Some(0));
        let fewest =
            if pointers.iter().any(has_stride) { selection.rows.min(kernel.rows.count()) } else { 1 };
        let may_defer = selection.may_defer;
        Ok(Some(Self {
            stages,
            pointers,
            frame: frame.numbers(),
            lanes: selection.rows,
            block,
            fewest,
            may_defer,
        }))
    }

    /// Runs the block, and tells whether it must run again with more [`Caution`].
    ///
    /// # Safety
    /// The kernel is verified for the buffers, and is the one that this, `scratch` and its part of `code` were made for.
    /// The block has from `self.fewest` to `self.block` rows.
    pub(super) unsafe fn run(
        &self,
        code: &MappedCode,
        block: &RowBlock<'_, T>,
        scratch: &mut NativeScratch,
        sums: &mut RunningSums<T>,
        caller: &mut KernelCaller,
    ) -> bool {
        let (rows, lanes) = (block.rows.len(), self.lanes);
        let places = scratch.pointers[..self.pointers.len()].iter_mut().zip(&mut scratch.padded);
        for ((place, padded), pointer) in places.zip(&self.pointers) {
            *place = match *pointer {
                Pointer::Rows(access) => block.first(access).cast_const().cast(),
                Pointer::Base(access) => block.buffers.base(access).cast_const().cast(),
                Pointer::Table(index) => match &block.kernel.indices[index].table()[block.rows.clone()] {
                    table if rows >= lanes => table.as_ptr().cast(),
                    table => {
                        *padded = std::array::from_fn(|lane| table[lane.min(rows - 1)]);
                        padded.as_ptr().cast()
                    }
                },
            };
        }
        let frame = bytemuck::cast_slice_mut::<_, T>(scratch.frame.bytes_mut())[..self.frame].as_mut_ptr();
        let column = |column: u32| frame.wrapping_add(column as usize * self.block);
        let mut is_in_doubt = false;
        for stage in &self.stages {
            // SAFETY: a loop touches only its frame and what the kernel's accesses reach in these rows. A call's
            // columns are distinct parts of the frame.
            unsafe {
                match *stage {
                    NativeStage::Loop(start) => {
                        let entry = std::mem::transmute::<*const u8, isa::Loop>(code.at(start));
                        is_in_doubt |=
                            entry(scratch.pointers.as_ptr(), frame.cast(), rows.saturating_sub(lanes)) != 0;
                    }
                    NativeStage::Routine(ref call) => {
                        caller.run(call, rows, column);
                        // The lanes of a short vector repeat its last row.
                        for results in call.results.iter().map(|&result| column(result)) {
                            (rows..lanes).for_each(|lane| *results.add(lane) = *results.add(rows - 1));
                        }
                    }
                    NativeStage::Call { function, results, arguments } => {
                        let arguments = arguments.map(|argument| column(argument).cast_const());
                        function(&results.map(column), &arguments, rows);
                    }
                    NativeStage::Sum { store, terms } => {
                        sums.add(block, store, std::slice::from_raw_parts(column(terms), rows));
                    }
                }
            }
        }
        is_in_doubt
    }
}
