//! A block of a kernel's rows, and where they lie in the buffers.

use std::ops::Range;

use super::bytecode::RegisterList;
use super::lanes::CpuFloat;
use super::moves::{Indexed, Places, Strided, gather, scatter};
use crate::ir::{Access, Buffer, Index, Kernel, LookupSpan};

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

/// A block of rows. They lie in one run, unless the kernel sums and no index needs the runs' starts.
pub(super) struct RowBlock<'a, T> {
    pub(super) kernel: &'a Kernel,
    pub(super) buffers: &'a Buffers<T>,
    pub(super) rows: Range<usize>,
    /// The run of the first row, and that run's first row.
    pub(super) run: (usize, usize),
}

impl<T: CpuFloat> RowBlock<'_, T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn first(&self, access: Access) -> *mut T {
        let position = self.kernel.indices[access.index].at(self.run.0, self.run.1, self.rows.start);
        self.buffers.base(access).wrapping_offset(position as isize)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn contiguous(&self, access: Access) -> Option<*mut T> {
        (self.kernel.indices[access.index].stride() == Some(1)).then(|| self.first(access))
    }

    /// Does a look-up in each of the block's rows.
    ///
    /// # Safety
    /// The kernel is verified for the buffers, and both pointers are good for the rows.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) unsafe fn look_up(&self, field: u8, indices: *const T, results: *mut T) {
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
    pub(super) unsafe fn transfer<const LOADS: bool>(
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
            unsafe { widths!([a] [a, b] [a, b, c, d]) }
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
}
