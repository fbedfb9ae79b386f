//! Cuts kernels into shares for threads, and those into blocks.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::block::{Block, Buffers, Scratch};
use super::lanes::Number;
use super::math::LANES;
use super::schedule::Schedule;
use crate::Error;
use crate::kernel::{Index, Instruction, Kernel, Program, Rows, TILE};

/// What a block's registers should fit in, with room left in the first cache for the buffers.
const REGISTER_BYTES: usize = 24 << 10;
/// A smaller block spends more time on finding its steps than on them.
const SHORTEST_BLOCK: usize = 64;
/// Rows times steps in a thread's share. A kernel of less than a few is not worth waking a thread for.
const SHARE: usize = 1 << 17;

pub struct Executable<T> {
    program: Program,
    launches: Vec<Launch<T>>,
    buffers: Buffers<T>,
    /// One for each thread.
    scratch: Vec<Scratch<T>>,
}

struct Launch<T> {
    fast: Schedule<T>,
    careful: Option<Schedule<T>>,
    /// Rows to a block.
    block: usize,
    /// Rows if the kernel has one run, and else runs.
    shares: Vec<Range<usize>>,
}

impl<T: Number> Executable<T> {
    pub(super) fn new(program: Program, threads: Option<NonZeroUsize>) -> Result<Self, Error> {
        program.verify()?;
        let launches: Vec<Launch<T>> = program.kernels.iter().map(Launch::new).collect();
        let most = |measure: fn(&Launch<T>) -> usize| launches.iter().map(measure).max().unwrap_or(0);
        let (numbers, registers) =
            (most(|launch| launch.registers() * launch.block), most(Launch::registers));
        let stores = program.kernels.iter().map(|kernel| kernel.stores.len()).max().unwrap_or(0);
        let threads = match most(Launch::threads) {
            0 | 1 => 1,
            useful => useful.min(threads.map_or_else(rayon::current_num_threads, NonZeroUsize::get)),
        };
        let scratch =
            (0..threads).map(|_| Scratch::new(numbers, registers, stores)).collect::<Result<_, _>>()?;
        let unset = |lengths: &[usize]| vec![std::ptr::null_mut(); lengths.len()];
        let buffers = Buffers { inputs: unset(&program.inputs), outputs: unset(&program.outputs) };
        Ok(Self { program, launches, buffers, scratch })
    }

    pub(super) fn program(&self) -> &Program {
        &self.program
    }

    pub(super) fn run(
        &mut self,
        inputs: &mut dyn Iterator<Item = &[u8]>,
        outputs: &mut dyn Iterator<Item = &mut [u8]>,
    ) -> Result<(), Error> {
        let checked = |bytes: Option<*mut [u8]>, length: usize| {
            let bytes = bytes.filter(|bytes| {
                bytes.len() >= length * size_of::<T>() && (length == 0 || bytes.cast::<T>().is_aligned())
            });
            bytes
                .map(<*mut [u8]>::cast)
                .ok_or_else(|| Error::Internal { message: "a buffer does not fit its program".into() })
        };
        for (place, &length) in self.buffers.inputs.iter_mut().zip(&self.program.inputs) {
            *place = checked(inputs.next().map(|bytes| std::ptr::from_ref(bytes).cast_mut()), length)?;
        }
        for (place, &length) in self.buffers.outputs.iter_mut().zip(&self.program.outputs) {
            *place = checked(outputs.next().map(std::ptr::from_mut), length)?;
        }
        if self.scratch.len() > 1 {
            // Entering the pool once keeps its threads awake from one kernel to the next.
            rayon::scope(|_| self.run_kernels());
        } else {
            self.run_kernels();
        }
        Ok(())
    }

    fn run_kernels(&mut self) {
        for (kernel, launch) in self.program.kernels.iter().zip(&self.launches) {
            let next = AtomicUsize::new(0);
            let work = |scratch: &mut Scratch<T>| {
                let mut worker = Worker { kernel, launch, buffers: &self.buffers, scratch, is_careful: None };
                while let Some(share) = launch.shares.get(next.fetch_add(1, Ordering::Relaxed)) {
                    worker.share(share.clone());
                }
            };
            match launch.threads().min(self.scratch.len()) {
                0 | 1 => work(&mut self.scratch[0]),
                threads => self.scratch[..threads].par_iter_mut().for_each(work),
            }
        }
    }
}

impl<T: Number> Launch<T> {
    fn new(kernel: &Kernel) -> Self {
        let fast = Schedule::new(kernel, false);
        let careful = fast.may_need_care().then(|| Schedule::new(kernel, true));
        let fitting = REGISTER_BYTES / (fast.registers.max(1) * size_of::<T>());
        let block =
            fitting.clamp(SHORTEST_BLOCK, TILE).min(kernel.rows.count().max(1)).next_multiple_of(LANES);
        let rows = (SHARE / fast.steps.len().max(1)).max(1).next_multiple_of(block);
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
        Self { fast, careful, block, shares: cuts.windows(2).map(|pair| pair[0]..pair[1]).collect() }
    }

    fn registers(&self) -> usize {
        self.fast.registers.max(self.careful.as_ref().map_or(0, |careful| careful.registers))
    }

    /// How many it has work for.
    fn threads(&self) -> usize {
        self.shares.len() / 2
    }
}

/// One thread's part in one kernel.
struct Worker<'a, T> {
    kernel: &'a Kernel,
    launch: &'a Launch<T>,
    buffers: &'a Buffers<T>,
    scratch: &'a mut Scratch<T>,
    /// Which schedule the scratch is prepared for.
    is_careful: Option<bool>,
}

impl<T: Number> Worker<'_, T> {
    fn share(&mut self, share: Range<usize>) {
        let block = self.launch.block;
        let blocks = |rows: Range<usize>| {
            rows.clone().step_by(block).map(move |start| start..rows.end.min(start + block))
        };
        match &self.kernel.rows {
            Rows::Count(_) => blocks(share).for_each(|rows| self.block(rows, (0, 0))),
            Rows::Segments(starts) if self.sum_directly(starts, share.clone()) => {}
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

    /// Plain and careful products differ only in NaNs, so once a block has needed care, all later ones get it.
    fn block(&mut self, rows: Range<usize>, run: (usize, usize)) {
        let block = Block { kernel: self.kernel, buffers: self.buffers, rows, run };
        if self.is_careful == Some(true) || self.attempt(&block, false) {
            self.attempt(&block, true);
        }
        if matches!(self.kernel.rows, Rows::Segments(_)) {
            self.scratch.carry(self.kernel.stores.len());
        }
    }

    fn attempt(&mut self, block: &Block<'_, T>, careful: bool) -> bool {
        let schedule = self.launch.careful.as_ref().filter(|_| careful).unwrap_or(&self.launch.fast);
        if self.is_careful.replace(careful) != Some(careful) {
            self.scratch.prepare(schedule, self.launch.block);
        }
        // SAFETY: the program is verified, `run` has checked the buffers, and no block is longer than `launch.block`.
        unsafe { self.scratch.run(schedule, block) }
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

    /// Runs a kernel that only sums what a table lists, with no detour through registers. Tells whether it is one.
    fn sum_directly(&self, starts: &[u32], share: Range<usize>) -> bool {
        let Kernel { indices, loads, body, stores, .. } = self.kernel;
        let &[(value, store)] = &stores[..] else { return false };
        let Instruction::Load(load) = body.instructions()[value.index()] else { return false };
        let Index::Table(table) = &indices[loads[load].index] else { return false };
        let (terms, sums, targets) =
            (self.buffers.base(loads[load]), self.buffers.base(store), &indices[store.index]);
        for (segment, span) in share.clone().zip(starts[share.start..=share.end].windows(2)) {
            // SAFETY: the load is in bounds for every row, and the store for every segment.
            unsafe {
                let positions = &table[span[0] as usize..span[1] as usize];
                let sum = positions
                    .iter()
                    .fold(T::neg_zero(), |sum, &position| sum + *terms.wrapping_add(position as usize));
                *sums.wrapping_offset(targets.at(0, 0, segment) as isize) = sum;
            }
        }
        true
    }
}
