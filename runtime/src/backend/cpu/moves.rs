//! Gathers and scatters between buffers, where a row's numbers are adjacent, and registers, where a value's rows are.

use crate::ops::Real;

/// Rows that are transposed at once.
const ROWS: usize = 4;

/// Where the rows of a block lie in a buffer.
pub(super) trait Places<T>: Copy {
    /// # Safety
    /// `row` is within the block.
    unsafe fn at(self, row: usize) -> *mut T;
}

#[derive(Clone, Copy)]
pub(super) struct Strided<T> {
    pub(super) first: *mut T,
    pub(super) stride: isize,
}

#[derive(Clone, Copy)]
pub(super) struct Indexed<'a, T> {
    pub(super) base: *mut T,
    pub(super) positions: &'a [u32],
}

impl<T: Copy> Places<T> for Strided<T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn at(self, row: usize) -> *mut T {
        self.first.wrapping_offset(self.stride * row as isize)
    }
}

impl<T: Copy> Places<T> for Indexed<'_, T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn at(self, row: usize) -> *mut T {
        // SAFETY: there is a position for each row of the block.
        self.base.wrapping_add(unsafe { *self.positions.get_unchecked(row) } as usize)
    }
}

/// Copies `W` neighboring numbers of each row to as many registers.
///
/// # Safety
/// The places and the registers are good for `rows`, and do not overlap.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) unsafe fn gather<T: Real, const W: usize>(
    places: impl Places<T>,
    registers: [*mut T; W],
    rows: usize,
) {
    // SAFETY: every row is below `rows`.
    unsafe {
        for first in (0..rows / ROWS).map(|group| group * ROWS) {
            let numbers = [0, 1, 2, 3].map(|row| places.at(first + row).cast::<[T; W]>().read());
            for k in 0..W {
                registers[k].add(first).cast::<T::Block>().write_unaligned(T::pack([
                    numbers[0][k],
                    numbers[1][k],
                    numbers[2][k],
                    numbers[3][k],
                ]));
            }
        }
        for row in rows / ROWS * ROWS..rows {
            for (k, register) in registers.iter().enumerate() {
                *register.add(row) = *places.at(row).add(k);
            }
        }
    }
}

/// The reverse of [`gather`], under the same contract.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) unsafe fn scatter<T: Real, const W: usize>(
    places: impl Places<T>,
    registers: [*mut T; W],
    rows: usize,
) {
    // SAFETY: every row is below `rows`.
    unsafe {
        for first in (0..rows / ROWS).map(|group| group * ROWS) {
            let mut lanes = [[T::zero(); W]; ROWS];
            for k in 0..W {
                let numbers = T::unpack(registers[k].add(first).cast::<T::Block>().read_unaligned());
                for row in 0..ROWS {
                    lanes[row][k] = numbers[row];
                }
            }
            let targets =
                [places.at(first), places.at(first + 1), places.at(first + 2), places.at(first + 3)];
            for row in 0..ROWS {
                targets[row].cast::<[T; W]>().write(lanes[row]);
            }
        }
        for row in rows / ROWS * ROWS..rows {
            for (k, register) in registers.iter().enumerate() {
                *places.at(row).add(k) = *register.add(row);
            }
        }
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn has_nan<T: Real>(numbers: &[T]) -> bool {
    let mut any = false;
    for number in numbers {
        any |= number.is_nan();
    }
    any
}
