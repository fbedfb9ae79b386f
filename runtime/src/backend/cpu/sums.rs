//! Adds up the segments of a kernel that sums.

use std::ops::Range;

use super::block::{Buffers, RowBlock};
use crate::ir::{Access, Index, Instruction, Kernel, Rows};
use crate::ops::Real;

/// For each store, the partial sum of a segment that goes on from one block to the next.
pub(super) struct RunningSums<T> {
    /// Up to the current block, and with it.
    before: Vec<T>,
    after: Vec<T>,
}

impl<T: Real> RunningSums<T> {
    pub(super) fn new(stores: usize) -> Self {
        Self { before: vec![T::zero(); stores], after: vec![T::zero(); stores] }
    }

    /// Commits the partial sums, once the block needs no retry.
    pub(super) fn commit(&mut self) {
        std::mem::swap(&mut self.before, &mut self.after);
    }

    /// Adds the block's `terms` for a store, and writes the sum of each segment that ends in the block.
    ///
    /// # Safety
    /// The kernel is verified for the buffers.
    pub(super) unsafe fn add(&mut self, block: &RowBlock<'_, T>, store: usize, terms: &[T]) {
        let access = block.kernel.stores[store].1;
        let base = block.buffers.base(access);
        // SAFETY: the store is in bounds for every segment.
        let write = |position: isize, sum| unsafe { *base.wrapping_offset(position) = sum };
        let before = if block.run.1 < block.rows.start { self.before[store] } else { T::neg_zero() };
        self.after[store] = match &block.kernel.indices[access.index] {
            Index::Table(table) => {
                by_segments(block, before, terms, |at, sum| write(table[at] as isize, sum))
            }
            index => by_segments(block, before, terms, |at, sum| write(index.at(0, 0, at) as isize, sum)),
        };
    }
}

/// Gives `finish` each segment that ends in the block, with its sum. Returns the sum so far of one that goes on.
#[cfg_attr(not(debug_assertions), inline(always))]
fn by_segments<T: Real>(
    block: &RowBlock<'_, T>,
    mut sum: T,
    mut terms: &[T],
    finish: impl Fn(usize, T),
) -> T {
    let added = |sum: T, terms: &[T]| match *terms {
        [only] => sum + only,
        [first, second] => sum + first + second,
        _ => terms.iter().fold(sum, |sum, &term| sum + term),
    };
    let (run, mut row) = (block.run.0, block.rows.start);
    for (segment, &end) in (run..).zip(&block.kernel.rows.table()[run + 1..]) {
        let Some((own, later)) = terms.split_at_checked(end as usize - row) else { break };
        finish(segment, added(sum, own));
        (sum, terms, row) = (T::neg_zero(), later, end as usize);
        if terms.is_empty() {
            break;
        }
    }
    added(sum, terms)
}

/// A kernel that only sums what a table lists, as those that assemble a Jacobian do. It needs no registers.
pub(super) struct PlainSums<'a> {
    starts: &'a [u32],
    terms: (Access, &'a [u32]),
    sums: (Access, &'a [u32]),
}

impl<'a> PlainSums<'a> {
    pub(super) fn of(kernel: &'a Kernel) -> Option<Self> {
        let listed = |access: Access| match &kernel.indices[access.index] {
            Index::Table(table) => Some((access, &table[..])),
            _ => None,
        };
        let (Rows::Segments(starts), &[(value, store)]) = (&kernel.rows, &kernel.stores[..]) else {
            return None;
        };
        let Instruction::Load(load) = kernel.body.instructions()[value.index()] else { return None };
        Some(Self { starts, terms: listed(kernel.loads[load])?, sums: listed(store)? })
    }

    /// Computes these segments. Sums of equal length are adjacent, and for the short ones the loop over their terms is
    /// unrolled.
    ///
    /// # Safety
    /// The kernel is verified for the buffers.
    pub(super) unsafe fn run<T: Real>(&self, buffers: &Buffers<T>, mut segments: Range<usize>) {
        macro_rules! by_length {
            ($($length:literal)*) => {
                match self.starts[segments.start + 1] - self.starts[segments.start] {
                    $($length => self.while_length(buffers, segments.clone(), $length),)*
                    length => self.while_length(buffers, segments.clone(), length),
                }
            };
        }
        while !segments.is_empty() {
            // SAFETY: the contract is the same.
            segments.start += unsafe { by_length!(1 2 3 4 5 6 7 8 9 10 11 12) };
        }
    }

    /// Sums the leading `segments` that have this length, and returns how many they are.
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn while_length<T: Real>(
        &self,
        buffers: &Buffers<T>,
        segments: Range<usize>,
        length: u32,
    ) -> usize {
        let (terms, sums) = (buffers.base(self.terms.0), buffers.base(self.sums.0));
        let (mut row, mut count) = (self.starts[segments.start], 0);
        for (&end, &target) in self.starts[segments.start + 1..].iter().zip(&self.sums.1[segments]) {
            if end - row != length {
                break;
            }
            // SAFETY: there is a position for each row, and all positions are in bounds.
            unsafe {
                let positions = self.terms.1.get_unchecked(row as usize..row as usize + length as usize);
                let sum = positions
                    .iter()
                    .fold(T::neg_zero(), |sum, &position| sum + *terms.wrapping_add(position as usize));
                *sums.wrapping_add(target as usize) = sum;
            }
            (row, count) = (end, count + 1);
        }
        count
    }
}
