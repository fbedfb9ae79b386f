//! Arranges the entries of a matrix as the options ask. It costs an evaluation nothing: each entry is written straight to
//! its new place.

use crate::autodiff::Csr;
use crate::base::{Error, limits, memory};
use crate::ir::{Loops, Positions, Vector};
use crate::plan::Options;
use crate::sparse::Pattern;

/// The source of an entry that is stored although it is always zero.
const ZERO: u32 = u32::MAX;

pub(super) struct Storage {
    /// For CSC, that of the transpose.
    pub(super) pattern: Csr,
    /// For each stored entry, the computed one.
    sources: Positions,
}

impl Storage {
    /// With `is_symmetric`, `computed` is the lower triangle.
    pub(super) fn new(computed: Csr, options: &Options, is_symmetric: bool) -> Result<Self, Error> {
        let mirrors = is_symmetric && !options.lower_triangle;
        match mirrors || options.csc || options.diagonal || options.pattern.is_some() {
            true => rearranged(&computed, options, is_symmetric),
            false => Ok(Self { sources: Positions::identity(computed.columns.len()), pattern: computed }),
        }
    }

    /// A vector with so many `parts` for each computed entry, in the order of the stored ones.
    pub(super) fn place(&self, loops: &mut Loops, (vector, len): Vector, parts: usize) -> Vector {
        (loops.gather(vector, len, &self.sources.in_blocks(parts)), self.sources.len() * parts)
    }
}

fn rearranged(computed: &Csr, options: &Options, is_symmetric: bool) -> Result<Storage, Error> {
    let shape = (computed.row_offsets.len() - 1, computed.cols);
    let given = options.pattern.as_ref().map(|given| checked(given, computed, is_symmetric)).transpose()?;
    let rows = given.iter().flat_map(|given| given.iter_rows().zip(0..));
    let given = rows.flat_map(|(columns, row)| columns.iter().map(move |&column| (row, column as u32)));
    let diagonal = (0..shape.0.min(shape.1) as u32).filter(|_| options.diagonal).map(|k| (k, k));
    let wanted = given.chain(diagonal).map(|place| (place, ZERO));

    let mut entries: Vec<(u32, u32, u32)> = Vec::new();
    for ((row, column), source) in computed.places().zip(0..).chain(wanted) {
        let (row, column) = if is_symmetric { (row.max(column), row.min(column)) } else { (row, column) };
        let (outer, inner) = if options.csc { (column, row) } else { (row, column) };
        memory::reserve(&mut entries, 2)?;
        entries.push((outer, inner, source));
        entries.extend((is_symmetric && !options.lower_triangle).then_some((inner, outer, source)));
    }
    entries.sort_unstable();
    entries.dedup_by_key(|&mut (outer, inner, _)| (outer, inner));
    limits::ENTRIES.check(entries.len())?;

    let (outers, cols) = if options.csc { (shape.1, shape.0) } else { shape };
    let offset = |line: u32| entries.partition_point(|&(outer, ..)| outer < line) as i32;
    let row_offsets = (0..=outers as u32).map(offset).collect();
    let (columns, sources) = entries.iter().map(|&(_, inner, source)| (inner as i32, source)).unzip();
    Ok(Storage { pattern: Csr { row_offsets, columns, cols }, sources: Positions::from_table(sources) })
}

/// The user's pattern, if it has the right shape and every entry that is computed.
fn checked<'a>(
    given: &'a Result<Pattern, Error>,
    computed: &Csr,
    is_symmetric: bool,
) -> Result<&'a Pattern, Error> {
    let given = given.as_ref().map_err(Clone::clone)?;
    if given.cols() != computed.cols {
        return Err(Error::OptionLength { option: "pattern", expected: computed.cols, found: given.cols() });
    }
    Error::check_vector("a column of the pattern", computed.row_offsets.len() - 1, given.rows())?;
    let has = |row: u32, column: u32| given.position(row as usize, column as usize).is_some();
    match computed.places().all(|(row, column)| has(row, column) || is_symmetric && has(column, row)) {
        true => Ok(given),
        false => Err(Error::OptionConflict {
            option: "pattern",
            reason: "it lacks an entry that the kernels compute",
        }),
    }
}
