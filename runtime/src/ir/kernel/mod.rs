//! The kernel IR: what every device runs. It knows neither where a program came from nor how it is run.
//!
//! A [`Program`] is a list of kernels, run in order. A [`Kernel`] computes one straight-line [`Body`] for
//! each of its rows, and addresses memory through [`Index`]es. No two rows of a kernel write the same
//! place, and no row reads a place that the kernel writes. So rows can run in any order, there are no
//! atomics, and every sum has one order. Some neighbors in the list may instead run interleaved, as a [`Fusion`].

mod print;
mod races;
#[cfg(test)]
mod tests;
mod verify;

use std::ops::Range;
use std::sync::Arc;

use super::{Body, Instruction, Routine, Value};
use crate::ops::{FIELDS, Op, Real};

/// The most rows in a tile.
pub const TILE: usize = 256;

/// The type of every number in a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Precision {
    Single,
    Double,
}

impl Precision {
    pub fn of<T: Real>() -> Self {
        if size_of::<T>() == 4 { Self::Single } else { Self::Double }
    }

    /// `op` on constants, as a kernel would compute it.
    #[inline]
    pub fn evaluate(self, op: Op, arguments: [f64; 3]) -> f64 {
        match self {
            Self::Single => op.value(arguments.map(|argument| argument as f32)).into(),
            Self::Double => op.value(arguments),
        }
    }

    pub fn bytes(self) -> usize {
        match self {
            Self::Single => 4,
            Self::Double => 8,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Program {
    pub precision: Precision,
    /// The length of each buffer that is only read, in numbers.
    pub inputs: Vec<usize>,
    /// The length of each buffer that may be read and written.
    pub outputs: Vec<usize>,
    pub kernels: Vec<Kernel>,
    pub fusion: Option<Fusion>,
    /// If so, a device should spend little on making it fast.
    pub runs_once: bool,
    /// What its calls run.
    pub routines: Vec<Arc<dyn Routine>>,
}

/// Kernels that run a tile at a time, so that what passes between them stays in the cache and its memory is used again.
///
/// The portions of a *chain* run in order, and together the chains have each run of these kernels once. No chain
/// touches a place that another writes, so chains can run in any order. The rules for rows hold within a portion.
#[derive(Clone, Debug)]
pub struct Fusion {
    /// They are cut into tiles or segments.
    pub kernels: Range<usize>,
    pub chains: Vec<Vec<Portion>>,
}

/// Some runs of one kernel.
#[derive(Clone, Debug)]
pub struct Portion {
    pub kernel: usize,
    pub runs: Range<usize>,
}

/// A part of a program that ends before the next begins.
#[derive(Clone, Copy)]
pub enum Phase<'a> {
    Kernel(usize),
    Fused(&'a Fusion),
}

#[derive(Clone, Debug)]
pub struct Kernel {
    pub rows: Rows,
    pub indices: Vec<Index>,
    /// What each [`Instruction::Load`] reads.
    pub loads: Vec<Access>,
    pub body: Body,
    /// Only outputs are stored to.
    pub stores: Vec<(Value, Access)>,
    /// For a body with look-ups.
    pub lookups: Option<LookupSpan>,
}

/// Where the pool of look-ups lies. No kernel writes there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LookupSpan {
    /// Its first number, by an index that is 0 in all rows.
    pub start: Access,
    /// A device clamps each look-up's index between 0 and this, NaN to 0, and drops its fraction.
    pub last_index: usize,
}

/// The rows of a kernel. A list holds where each *run* of rows starts, and the end of the last.
#[derive(Clone, Debug)]
pub enum Rows {
    /// So many, in one run.
    Count(usize),
    /// Runs of at most [`TILE`] rows.
    Tiles(Vec<u32>),
    /// Runs that are summed, from -0 and in the order of their rows. A store writes one sum for each run,
    /// and its index is looked up by the run's number.
    Segments(Vec<u32>),
}

/// Maps a row to a position.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Index {
    /// `stride * row`.
    Affine { stride: i64 },
    /// `starts[run] + stride * (row - the run's first row)`. Not for `Count`, nor for a store of `Segments`.
    Runs { starts: Vec<u32>, stride: i64 },
    /// `table[row]`.
    Table(Vec<u32>),
}

/// The number at `offset` plus the position that one of the kernel's indices gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub buffer: Buffer,
    pub index: usize,
    pub offset: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Buffer {
    Input(usize),
    Output(usize),
}

impl Program {
    pub fn phases(&self) -> impl Iterator<Item = Phase<'_>> {
        let fused = self.fusion.as_ref().map_or(0..0, |fusion| fusion.kernels.clone());
        let [before, after] =
            [0..fused.start, fused.end..self.kernels.len()].map(|all| all.map(Phase::Kernel));
        before.chain(self.fusion.iter().map(Phase::Fused)).chain(after)
    }
}

impl Phase<'_> {
    pub fn kernels(self) -> Range<usize> {
        match self {
            Self::Kernel(number) => number..number + 1,
            Self::Fused(fusion) => fusion.kernels.clone(),
        }
    }
}

impl Rows {
    pub fn count(&self) -> usize {
        match self {
            Self::Count(count) => *count,
            Self::Tiles(starts) | Self::Segments(starts) => starts.last().map_or(0, |&end| end as usize),
        }
    }

    /// The rows of each run.
    pub fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        let (whole, starts) = match self {
            Self::Count(count) => (Some(0..*count), &[][..]),
            Self::Tiles(starts) | Self::Segments(starts) => (None, &starts[..]),
        };
        whole.into_iter().chain(starts.windows(2).map(|pair| pair[0] as usize..pair[1] as usize))
    }

    /// The numbers that it stores.
    pub fn table(&self) -> &[u32] {
        match self {
            Self::Count(_) => &[],
            Self::Tiles(starts) | Self::Segments(starts) => starts,
        }
    }
}

impl Index {
    /// The position for `row`, which lies in the run with this number and this first row.
    #[inline]
    pub fn at(&self, run: usize, first: usize, row: usize) -> i64 {
        match self {
            Self::Affine { stride } => stride * row as i64,
            Self::Runs { starts, stride } => i64::from(starts[run]) + stride * (row - first) as i64,
            Self::Table(table) => table[row].into(),
        }
    }

    /// From one row of a run to the next, unless a table says.
    #[inline]
    pub fn stride(&self) -> Option<i64> {
        match self {
            Self::Affine { stride } | Self::Runs { stride, .. } => Some(*stride),
            Self::Table(_) => None,
        }
    }

    /// The numbers that it stores.
    pub fn table(&self) -> &[u32] {
        match self {
            Self::Affine { .. } => &[],
            Self::Runs { starts: table, .. } | Self::Table(table) => table,
        }
    }
}

impl Kernel {
    /// Says that the pool of look-ups lies in this part of `buffer`, if the body reads it.
    pub fn locate_lookups(&mut self, buffer: Buffer, pool: Range<usize>) {
        if self.body.has_lookups() {
            let start = Access { buffer, index: self.indices.len(), offset: pool.start as i64 };
            self.indices.push(Index::Affine { stride: 0 });
            self.lookups = pool.len().checked_sub(FIELDS).map(|last_index| LookupSpan { start, last_index });
        }
    }

    /// Those of a verified kernel that has a look-up.
    pub fn lookup_span(&self) -> LookupSpan {
        self.lookups.expect("the verifier asks for it")
    }

    /// The bytes of its tables.
    pub fn table_bytes(&self) -> usize {
        size_of_val(self.rows.table())
            + self.indices.iter().map(|index| size_of_val(index.table())).sum::<usize>()
    }
}
