//! One thread's part in a run: shares of kernels, block by block.

use std::ops::Range;
use std::sync::Arc;

use super::block::{Buffers, RowBlock};
use super::calls::KernelCaller;
use super::interpreter::Interpreter;
use super::lanes::CpuFloat;
use super::launch::{CpuLaunch, KernelVariant};
use super::native::{MappedCode, NativeScratch};
use super::sums::{PlainSums, RunningSums};
use crate::base::Error;
use crate::ir::{Index, Kernel, Program, Rows};

/// What one thread needs for any kernel of a program.
pub(super) struct Workspace<T> {
    interpreter: Interpreter<T>,
    /// The kernel and the variant that the interpreter's registers are ready for.
    prepared: Option<(usize, usize)>,
    native: NativeScratch,
    sums: RunningSums<T>,
    /// For each kernel, the variant that this thread has reached in this run.
    variants: Vec<usize>,
    callers: Vec<KernelCaller>,
}

// SAFETY: its pointers are set anew for each block.
unsafe impl<T> Send for Workspace<T> {}
// SAFETY: a shared reference gives no access to its parts.
unsafe impl<T> Sync for Workspace<T> {}

impl<T: CpuFloat> Workspace<T> {
    pub(super) fn new(
        Program { kernels, routines, .. }: &Program,
        launches: &[Arc<CpuLaunch<T>>],
    ) -> Result<Self, Error> {
        let variants = || {
            launches.iter().flat_map(|launch| launch.variants.iter().map(move |variant| (launch, variant)))
        };
        let numbers =
            variants().map(|(launch, variant)| variant.bytecode.registers * launch.interpreted).max();
        let registers = variants().map(|(_, variant)| variant.bytecode.registers).max();
        Ok(Self {
            interpreter: Interpreter::new(numbers.unwrap_or(0), registers.unwrap_or(0))?,
            prepared: None,
            native: NativeScratch::new(variants().filter_map(|(_, variant)| variant.native.as_ref()))?,
            sums: RunningSums::new(kernels.iter().map(|kernel| kernel.stores.len()).max().unwrap_or(0)),
            variants: vec![0; kernels.len()],
            callers: kernels.iter().map(|kernel| KernelCaller::new(kernel, routines)).collect(),
        })
    }

    /// Forgets what an earlier run of these kernels left.
    pub(super) fn begin(&mut self, kernels: Range<usize>) {
        self.variants[kernels.clone()].fill(0);
        self.callers[kernels].iter_mut().for_each(|caller| caller.failure = None);
    }

    /// Why a call in one of these kernels has failed.
    pub(super) fn take_failure(&mut self, kernels: Range<usize>) -> Option<Error> {
        self.callers[kernels].iter_mut().find_map(|caller| caller.failure.take())
    }
}

/// A thread at work on one kernel.
pub(super) struct Worker<'a, T> {
    pub(super) number: usize,
    pub(super) kernel: &'a Kernel,
    pub(super) launch: &'a CpuLaunch<T>,
    pub(super) buffers: &'a Buffers<T>,
    pub(super) code: &'a MappedCode,
    pub(super) workspace: &'a mut Workspace<T>,
}

impl<T: CpuFloat> Worker<'_, T> {
    /// Runs these rows if the kernel has a plain count of them, and else these runs.
    pub(super) fn share(&mut self, share: Range<usize>) {
        let (block, native) = (self.launch.block, self.launch.variants[0].native.as_ref());
        // Rows may run twice, so a leftover goes back far enough to fill a vector. The terms of sums may not.
        let is_summed = matches!(self.kernel.rows, Rows::Segments(_));
        let fewest =
            native.filter(|native| !is_summed && native.fewest <= block).map_or(1, |native| native.fewest);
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

    /// Runs a block, and runs it again with more caution while it is in doubt. The variants differ only in what they
    /// doubt, so once a block has needed a later one, all later blocks get it.
    fn block(&mut self, rows: Range<usize>, run: (usize, usize)) {
        let block = RowBlock { kernel: self.kernel, buffers: self.buffers, rows, run };
        while self.attempt(&block) && self.workspace.variants[self.number] + 1 < self.launch.variants.len() {
            self.workspace.variants[self.number] += 1;
        }
        self.workspace.sums.commit();
    }

    /// Runs the block with the current variant, and tells whether it is in doubt.
    fn attempt(&mut self, block: &RowBlock<'_, T>) -> bool {
        let Workspace { interpreter, prepared, native: scratch, sums, variants, callers } =
            &mut *self.workspace;
        let (variant, caller) = (variants[self.number], &mut callers[self.number]);
        let KernelVariant { bytecode, native } = &self.launch.variants[variant];
        if let Some(native) = native.as_ref().filter(|native| block.rows.len() >= native.fewest) {
            // SAFETY: the program is verified, its buffers are checked, and no block is too long or too short.
            return unsafe { native.run(self.code, block, scratch, sums, caller) };
        }
        if prepared.replace((self.number, variant)) != Some((self.number, variant)) {
            interpreter.prepare(bytecode, self.launch.interpreted);
        }
        // SAFETY: likewise, and the scratch is ready for as many rows as are ever interpreted at once.
        unsafe { interpreter.run(bytecode, block, sums, caller) }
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
