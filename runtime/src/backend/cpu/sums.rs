//! Kernels that only sum what a table lists, as those that assemble a Jacobian do. They need no registers.

use std::ops::Range;

use super::interpreter::Buffers;
use crate::ir::{Access, Index, Instruction, Kernel, Rows};
use crate::ops::Real;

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
