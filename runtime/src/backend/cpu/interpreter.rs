//! The interpreter, which runs a kernel's bytecode on one block of rows.

use std::ops::Range;

use super::bytecode::{Bytecode, Interpreted, RegisterList};
use super::calls::KernelCaller;
use super::lanes::CpuFloat;
use super::math::LANES;
use super::moves::{Indexed, Places, Strided, gather, has_nan, scatter};
use crate::ir::{Access, Buffer, Index, Kernel, LookupSpan, Rows};

/// The buffers of a run that is under way, each as long as the verified program says.
pub(super) struct Buffers<T> {
    pub(super) inputs: Vec<*mut T>,
    pub(super) outputs: Vec<*mut T>,
}

// SAFETY: the pointers are used only during a run, which borrows the buffers. By the rules of the IR, no
// place that one row writes is touched by another.
unsafe impl<T> Sync for Buffers<T> {}
// SAFETY: likewise.
unsafe impl<T> Send for Buffers<T> {}

impl<T> Buffers<T> {
    /// Where position 0 of the access is, which may be outside its buffer.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn base(&self, access: Access) -> *mut T {
        let buffer = match access.buffer {
            Buffer::Input(number) => self.inputs[number],
            Buffer::Output(number) => self.outputs[number],
        };
        buffer.wrapping_offset(access.offset as isize)
    }
}

/// The interpreter's registers on one thread.
pub(super) struct Interpreter<T> {
    numbers: super::CpuMemory,
    /// Where each register's value is: in `numbers`, or in a buffer where it needed no copy.
    places: Vec<*mut T>,
    /// For each store of a kernel that sums, the partial sum of the current segment from earlier blocks.
    carried: Vec<T>,
    /// The number of rows in a register.
    stride: usize,
}

/// A block of rows. They lie in one run, unless the kernel sums and no index needs the runs' starts.
pub(super) struct RowBlock<'a, T> {
    pub(super) kernel: &'a Kernel,
    pub(super) buffers: &'a Buffers<T>,
    pub(super) rows: Range<usize>,
    /// The run of the first row, and that run's first row.
    pub(super) run: (usize, usize),
}

impl<T: CpuFloat> Interpreter<T> {
    pub(super) fn new(numbers: usize, registers: usize, stores: usize) -> Result<Self, crate::base::Error> {
        let (places, carried) = (vec![std::ptr::null_mut(); registers], vec![T::zero(); 2 * stores]);
        Ok(Self { numbers: super::CpuMemory::new(numbers * size_of::<T>())?, places, carried, stride: 0 })
    }

    /// Sets up the registers for blocks of at most `stride` rows.
    pub(super) fn prepare(&mut self, bytecode: &Bytecode<T>, stride: usize) {
        self.stride = stride;
        let numbers: &mut [T] = bytemuck::cast_slice_mut(self.numbers.bytes_mut());
        for (register, &constant) in
            numbers[..bytecode.registers * stride].chunks_mut(stride).zip(&bytecode.constants)
        {
            register.fill(constant);
        }
    }

    /// Commits the partial sums, once the block needs no retry for NaN.
    pub(super) fn carry(&mut self, stores: usize) {
        self.carried.copy_within(stores..2 * stores, 0);
    }

    /// Runs the block, and tells whether it stored a NaN that strong-zero products might not give.
    ///
    /// # Safety
    /// The kernel is verified for the buffers, and this scratch is prepared for the schedule and the block.
    pub(super) unsafe fn run(
        &mut self,
        bytecode: &Bytecode<T>,
        block: &RowBlock<'_, T>,
        caller: &mut KernelCaller,
    ) -> bool {
        #[cfg(target_arch = "x86_64")]
        if super::lanes::is_vectorized() {
            #[target_feature(enable = "avx2,fma")]
            unsafe fn with_avx2<T: CpuFloat>(
                own: &mut Interpreter<T>,
                bytecode: &Bytecode<T>,
                block: &RowBlock<'_, T>,
                caller: &mut KernelCaller,
            ) -> bool {
                // SAFETY: the contract is the same.
                unsafe { own.steps(bytecode, block, caller) }
            }
            // SAFETY: the processor has these instructions.
            return unsafe { with_avx2(self, bytecode, block, caller) };
        }
        // SAFETY: the contract is the same.
        unsafe { self.steps(bytecode, block, caller) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn steps(
        &mut self,
        bytecode: &Bytecode<T>,
        block: &RowBlock<'_, T>,
        caller: &mut KernelCaller,
    ) -> bool {
        let (registers, stride) = (self.numbers.bytes_mut().as_mut_ptr().cast::<T>(), self.stride);
        let own = |register: u32| registers.wrapping_add(register as usize * stride);
        let (rows, places) = (block.rows.len(), &mut self.places[..]);
        (0..bytecode.constants.len()).for_each(|register| places[register] = own(register as u32));
        // Fewer rows than lanes are computed in registers, which have room to spare.
        let in_place = |access: Access| block.contiguous(access).filter(|_| rows >= LANES);
        let (mut nan, mut store) = (false, 0);
        for step in &bytecode.steps {
            // SAFETY: each place is a register, or as many contiguous numbers of a buffer as there are rows. No
            // result shares a register with an argument, and the kernel does not load what it stores.
            unsafe {
                match step {
                    &Interpreted::Compute { function, results, arguments } => {
                        let arguments = [
                            places[arguments[0] as usize],
                            places[arguments[1] as usize],
                            places[arguments[2] as usize],
                        ]
                        .map(<*mut T>::cast_const);
                        results.iter().for_each(|&register| places[register as usize] = own(register));
                        let results = results.map(own);
                        function(&results, &arguments, rows.max(LANES));
                    }
                    &Interpreted::Lookup { field, result, index } => {
                        places[result as usize] = own(result);
                        block.look_up(field, places[index as usize], own(result));
                    }
                    Interpreted::Call(call) => {
                        call.results.iter().for_each(|&register| places[register as usize] = own(register));
                        caller.run(call, rows, |register| places[register as usize]);
                    }
                    Interpreted::Load(load) => {
                        let (access, to) = &**load;
                        if let Some(place) = in_place(*access) {
                            places[to[0] as usize] = place;
                        } else {
                            to.iter().for_each(|&register| places[register as usize] = own(register));
                            block.transfer::<true>(*access, to, places);
                        }
                    }
                    Interpreted::Store(stored, checks_nan) => {
                        let (access, from) = &**stored;
                        for &register in from.iter().filter(|_| *checks_nan) {
                            nan |= has_nan(std::slice::from_raw_parts(places[register as usize], rows));
                        }
                        let first = places[from[0] as usize];
                        if let Rows::Segments(starts) = &block.kernel.rows {
                            let terms = std::slice::from_raw_parts(first, rows);
                            self.carried[block.kernel.stores.len() + store] =
                                block.sum(starts, *access, terms, self.carried[store]);
                            store += 1;
                        } else if let Some(place) = block.contiguous(*access) {
                            place.copy_from_nonoverlapping(first, rows);
                        } else {
                            block.transfer::<false>(*access, from, places);
                        }
                    }
                }
            }
        }
        nan
    }
}

impl<T: CpuFloat> RowBlock<'_, T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn first(&self, access: Access) -> *mut T {
        let position = self.kernel.indices[access.index].at(self.run.0, self.run.1, self.rows.start);
        self.buffers.base(access).wrapping_offset(position as isize)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn contiguous(&self, access: Access) -> Option<*mut T> {
        (self.kernel.indices[access.index].stride() == Some(1)).then(|| self.first(access))
    }

    /// Does a look-up in each of the block's rows.
    ///
    /// # Safety
    /// The kernel is verified for the buffers, and both pointers are good for the rows.
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn look_up(&self, field: u8, indices: *const T, results: *mut T) {
        let LookupSpan { start, last_index } = self.kernel.lookup_span();
        let numbers = self.first(start).wrapping_add(field.into());
        for row in 0..self.rows.len() {
            // SAFETY: the pool has all fields of its last index.
            unsafe {
                *results.add(row) = *numbers.add(((*indices.add(row)).widened() as usize).min(last_index))
            };
        }
    }

    /// Loads or stores the block's rows.
    ///
    /// # Safety
    /// The access is in bounds for each of `registers`, and their `places` have room for the rows.
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn transfer<const LOADS: bool>(
        &self,
        access: Access,
        registers: &RegisterList,
        places: &[*mut T],
    ) {
        #[cfg_attr(not(debug_assertions), inline(always))]
        unsafe fn by_width<T: CpuFloat, const LOADS: bool>(
            rows: impl Places<T>,
            registers: &[u32],
            places: &[*mut T],
            count: usize,
        ) {
            macro_rules! widths {
                ($([$($register:ident),*])*) => {
                    match *registers {
                        $([$($register),*] if LOADS => gather(rows, [$(places[$register as usize]),*], count),
                        [$($register),*] => scatter(rows, [$(places[$register as usize]),*], count),)*
                        _ => unreachable!("no step is wider"),
                    }
                };
            }
            // SAFETY: the contract is the same.
            unsafe { widths!([a] [a, b] [a, b, c] [a, b, c, d]) }
        }

        // SAFETY: the contract is the same.
        unsafe {
            match &self.kernel.indices[access.index] {
                &Index::Affine { stride } | &Index::Runs { stride, .. } => {
                    let rows = Strided { first: self.first(access), stride: stride as isize };
                    by_width::<T, LOADS>(rows, registers, places, self.rows.len());
                }
                Index::Table(table) => {
                    let rows =
                        Indexed { base: self.buffers.base(access), positions: &table[self.rows.clone()] };
                    by_width::<T, LOADS>(rows, registers, places, self.rows.len());
                }
            }
        }
    }

    /// Stores the sum of each segment that ends in this block, and returns the partial sum of one that continues.
    ///
    /// # Safety
    /// The access is in bounds for every segment.
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn sum(&self, starts: &[u32], access: Access, terms: &[T], carried: T) -> T {
        let (base, index) = (self.buffers.base(access), &self.kernel.indices[access.index]);
        let mut sum = if self.run.1 < self.rows.start { carried } else { T::neg_zero() };
        let mut row = 0;
        for (segment, &end) in starts[1..].iter().enumerate().skip(self.run.0) {
            let end = end as usize - self.rows.start;
            for &term in &terms[row..end.min(terms.len())] {
                sum += term;
            }
            if end > terms.len() {
                break;
            }
            // SAFETY: the caller promises it.
            unsafe { *base.wrapping_offset(index.at(0, 0, segment) as isize) = sum };
            if end == terms.len() {
                break;
            }
            (sum, row) = (T::neg_zero(), end);
        }
        sum
    }
}
