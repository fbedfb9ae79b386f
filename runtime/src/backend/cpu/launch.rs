//! Cuts a kernel into shares for threads, and those into blocks.

use std::ops::Range;
use std::sync::Arc;

use super::CpuMemory;
use super::bytecode::Bytecode;
use super::calls::{KernelCall, KernelCaller};
use super::interpreter::{Buffers, Interpreter, RowBlock};
use super::lanes::CpuFloat;
use super::math::LANES;
use super::native::{self, CodeBuffer, MappedCode, Native};
use super::sums::PlainSums;
use crate::base::Error;
use crate::ir::{Index, Kernel, Program, Routine, Rows, TILE};

/// The bytes that a block's registers should fit in, which leaves part of the L1 cache for the buffers.
const REGISTER_BYTES: usize = 24 << 10;
/// With fewer rows in a block, dispatching its steps takes more time than computing them.
const SHORTEST_BLOCK: usize = 64;
/// The work in a thread's share, in rows times steps. A kernel of only a few shares is not worth waking a thread for.
const SHARE: usize = 1 << 17;
/// The steps that take as long as one operation in a call.
const CALL_COST: usize = 8;

pub(super) struct CpuLaunch<T> {
    /// The kernel with plain products, and with strong-zero ones if those can make a difference. An interpreted kernel
    /// of very few rows gains nothing by plain ones, and has only the latter.
    variants: Vec<KernelVariant<T>>,
    /// The rows in a block. `interpreted` is the most rows that the interpreter gets at once.
    block: usize,
    interpreted: usize,
    /// The threads' shares: ranges of rows if the kernel has one run, and else ranges of runs.
    shares: Vec<Range<usize>>,
}

struct KernelVariant<T> {
    bytecode: Bytecode<T>,
    /// The machine code, which serves all blocks but leftovers of less than one vector.
    native: Option<Native<T>>,
}

/// What one thread needs for any kernel of a program.
pub(super) struct Workspace<T> {
    interpreter: Interpreter<T>,
    frame: CpuMemory,
    pointers: Vec<[*const u8; 2]>,
    /// One for each kernel.
    pub(super) callers: Vec<KernelCaller>,
}

// SAFETY: the pointers are set anew for each block.
unsafe impl<T> Send for Workspace<T> {}
// SAFETY: a shared reference gives no access to them.
unsafe impl<T> Sync for Workspace<T> {}

impl<T: CpuFloat> Workspace<T> {
    pub(super) fn new(
        Program { kernels, routines, .. }: &Program,
        launches: &[Arc<CpuLaunch<T>>],
    ) -> Result<Self, Error> {
        let mut most = [0; 5];
        for (kernel, launch) in kernels.iter().zip(launches) {
            for KernelVariant { bytecode, native } in &launch.variants {
                let [frame, streams] = native.as_ref().map_or([0; 2], Native::needs);
                let own = [
                    bytecode.registers * launch.interpreted,
                    bytecode.registers,
                    kernel.stores.len(),
                    frame,
                    streams,
                ];
                most = std::array::from_fn(|k| own[k].max(most[k]));
            }
        }
        let [numbers, registers, stores, frame, streams] = most;
        let (frame, pointers) =
            (CpuMemory::new(frame * size_of::<T>())?, vec![[std::ptr::null(); 2]; streams]);
        let callers = kernels.iter().map(|kernel| KernelCaller::new(kernel, routines)).collect();
        Ok(Self { interpreter: Interpreter::new(numbers, registers, stores)?, frame, pointers, callers })
    }
}

impl<T: CpuFloat> CpuLaunch<T> {
    /// Without `text` for its code, the kernel is interpreted.
    pub(super) fn new(
        kernel: &Kernel,
        routines: &[Arc<dyn Routine>],
        mut text: Option<&mut CodeBuffer>,
    ) -> Result<Self, Error> {
        let is_tiny = text.is_none() && kernel.rows.count() <= LANES;
        let mut variant = |strong_zero| {
            let native =
                text.as_mut().map(|text| Native::new(kernel, strong_zero, text)).transpose()?.flatten();
            Ok::<_, Error>(KernelVariant { bytecode: Bytecode::new(kernel, strong_zero), native })
        };
        let mut variants = vec![variant(is_tiny)?];
        if variants[0].bytecode.may_need_strong_zero {
            variants.push(variant(true)?);
        }
        let bytecode = &variants[0].bytecode;
        let fitting =
            (REGISTER_BYTES / (bytecode.registers.max(1) * size_of::<T>())).clamp(SHORTEST_BLOCK, TILE);
        let fitting = fitting.min(kernel.rows.count().max(1)).next_multiple_of(LANES);
        let native_block = variants.iter().filter_map(|variant| Some(variant.native.as_ref()?.block())).min();
        let (block, interpreted) = native_block.map_or((fitting, fitting), |block| (block, LANES));
        let called: usize =
            KernelCall::all(kernel).iter().map(|call| CALL_COST * call.routine(routines).cost()).sum();
        // A few rows of costly calls are worth a thread.
        let block = block.min((SHARE / called.max(1)).max(1));
        let rows = (SHARE / (bytecode.steps.len() + called).max(1)).max(1).next_multiple_of(block);
        let (count, starts) = (kernel.rows.count(), kernel.rows.table());
        let cuts: Vec<usize> = match kernel.rows {
            Rows::Count(_) => (0..count).step_by(rows).chain([count]).collect(),
            _ => {
                let runs = starts.len().saturating_sub(1);
                let is_cut = |&run: &usize| {
                    run == 0 || run == runs || starts[run] as usize / rows != starts[run - 1] as usize / rows
                };
                (0..=runs).filter(is_cut).collect()
            }
        };
        Ok(Self {
            variants,
            block,
            interpreted,
            shares: cuts.windows(2).map(|pair| pair[0]..pair[1]).collect(),
        })
    }

    /// The number of threads that it has work for.
    pub(super) fn threads(&self) -> usize {
        self.shares.len() / 2
    }

    /// Runs the shares whose numbers `next` gives, until a number is past the last share.
    pub(super) fn work(
        &self,
        (number, kernel): (usize, &Kernel),
        buffers: &Buffers<T>,
        code: &MappedCode,
        workspace: &mut Workspace<T>,
        next: impl Fn() -> usize,
    ) {
        let mut worker =
            Worker { number, kernel, launch: self, buffers, code, workspace, variant: 0, prepared: None };
        while let Some(share) = self.shares.get(next()) {
            worker.share(share.clone());
        }
    }
}

/// One thread's part in one kernel.
struct Worker<'a, T> {
    number: usize,
    kernel: &'a Kernel,
    launch: &'a CpuLaunch<T>,
    buffers: &'a Buffers<T>,
    code: &'a MappedCode,
    workspace: &'a mut Workspace<T>,
    variant: usize,
    /// The variant that the interpreter's registers are ready for.
    prepared: Option<usize>,
}

impl<T: CpuFloat> Worker<'_, T> {
    fn share(&mut self, share: Range<usize>) {
        let block = self.launch.block;
        // Rows may run twice, so a leftover goes back far enough to fill a vector. The terms of sums may not.
        let fewest = if matches!(self.kernel.rows, Rows::Segments(_)) { 1 } else { native::ROWS };
        let blocks = |rows: Range<usize>| {
            let latest = rows.end.saturating_sub(fewest).max(rows.start);
            rows.clone().step_by(block).map(move |start| start.min(latest)..rows.end.min(start + block))
        };
        match &self.kernel.rows {
            Rows::Count(_) => blocks(share).for_each(|rows| self.block(rows, (0, 0))),
            // SAFETY: the program is verified, and its buffers are checked.
            _ if let Some(sums) = PlainSums::of(self.kernel) => unsafe { sums.run(self.buffers, share) },
            Rows::Segments(starts)
                if !self.kernel.indices.iter().any(|index| matches!(index, Index::Runs { .. })) =>
            {
                self.store_empty_sums(starts, share.clone());
                let mut run = share.start;
                for rows in blocks(starts[share.start] as usize..starts[share.end] as usize) {
                    run += starts[run + 1..].iter().take_while(|&&end| end as usize <= rows.start).count();
                    self.block(rows, (run, starts[run] as usize));
                }
            }
            Rows::Tiles(starts) | Rows::Segments(starts) => {
                self.store_empty_sums(starts, share.clone());
                for run in share {
                    let first = starts[run] as usize;
                    blocks(first..starts[run + 1] as usize).for_each(|rows| self.block(rows, (run, first)));
                }
            }
        }
    }

    /// Runs a block, and runs it again with strong-zero products if it stored a NaN. The two kinds of product differ
    /// only in NaNs, so once a block has needed strong-zero ones, all later blocks get them.
    fn block(&mut self, rows: Range<usize>, run: (usize, usize)) {
        let block = RowBlock { kernel: self.kernel, buffers: self.buffers, rows, run };
        while self.attempt(&block) && self.variant + 1 < self.launch.variants.len() {
            self.variant += 1;
        }
        if matches!(self.kernel.rows, Rows::Segments(_)) {
            self.workspace.interpreter.carry(self.kernel.stores.len());
        }
    }

    /// Runs the block with the current variant, and tells whether it may need strong-zero products.
    fn attempt(&mut self, block: &RowBlock<'_, T>) -> bool {
        let (KernelVariant { bytecode, native }, Workspace { interpreter, frame, pointers, callers }) =
            (&self.launch.variants[self.variant], &mut *self.workspace);
        let caller = &mut callers[self.number];
        if let Some(native) =
            native.as_ref().filter(|_| block.rows.len() >= native::ROWS.min(self.kernel.rows.count()))
        {
            // SAFETY: the program is verified, its buffers are checked, and no block is too long or too short.
            return unsafe {
                native.run(self.code, block, bytemuck::cast_slice_mut(frame.bytes_mut()), pointers, caller)
            };
        }
        if self.prepared.replace(self.variant) != Some(self.variant) {
            interpreter.prepare(bytecode, self.launch.interpreted);
        }
        // SAFETY: likewise, and the scratch is ready for as many rows as are ever interpreted at once.
        unsafe { interpreter.run(bytecode, block, caller) }
    }

    fn store_empty_sums(&self, starts: &[u32], share: Range<usize>) {
        let sums = matches!(self.kernel.rows, Rows::Segments(_));
        for segment in share.filter(|&segment| sums && starts[segment] == starts[segment + 1]) {
            for &(_, store) in &self.kernel.stores {
                let position = self.kernel.indices[store.index].at(0, 0, segment);
                // SAFETY: the store is in bounds for every segment.
                unsafe { *self.buffers.base(store).wrapping_offset(position as isize) = T::neg_zero() };
            }
        }
    }
}
