//! One pass of sparse duals for all the colors beyond the first pass of lanes.
//!
//! A few long rows, such as the hubs of a power grid, can call for many colors that few columns
//! have. Lanes for those would hold zeros nearly everywhere.

use super::decompress::Findings;
use crate::active::{Active, List, Pool, SparseDuals};
use crate::base::{Error, memory};
use crate::ops::Real;
use crate::plan::Signature;
use crate::plan::function::Runs;
use crate::plan::model::call::load;
use crate::plan::prepared::colors::ColoredPattern;
use crate::plan::prepared::evaluation::Evaluation;

/// A pass of lanes costs about as much as writing this many sparse partials for each entry of the pattern.
const PARTIALS_PER_PASS: usize = 4;
/// The most sparse partials for each entry of the pattern, which bounds the pool's memory.
const MAX_PARTIALS: usize = 24;

struct SparseEntry {
    row: u32,
    column: u32,
    target: u32,
}

pub(super) struct SparsePass<S: Signature> {
    /// The entries of the columns in this pass, row by row.
    entries: Vec<SparseEntry>,
    pool: Pool,
    inputs: Vec<Active<S::Real, SparseDuals>>,
    outputs: Vec<Active<S::Real, SparseDuals>>,
    scratch: S::Scratch<SparseDuals>,
}

impl<S: Signature> SparsePass<S> {
    /// For the colors from `first` on, which would take this many `passes` of lanes.
    pub(super) fn new(
        colored: &ColoredPattern<'_>,
        places: &[u32],
        first: usize,
        passes: usize,
    ) -> Result<Self, Error> {
        colored.pattern.check_memory(2 * size_of::<SparseEntry>())?;
        let (pattern, (columns, entries)) = (&colored.pattern, later_columns(colored, places, first));
        Ok(Self {
            entries,
            inputs: memory::filled(Active::default(), pattern.cols())?,
            outputs: memory::filled(Active::default(), pattern.rows())?,
            scratch: Default::default(),
            pool: Pool::new(&columns, (PARTIALS_PER_PASS * passes).min(MAX_PARTIALS) * pattern.nnz())?,
        })
    }

    pub(super) fn memory(&self) -> usize {
        size_of_val(&self.entries[..])
            + size_of_val(&self.inputs[..])
            + size_of_val(&self.outputs[..])
            + self.pool.memory()
    }

    /// Runs the pass. `None` if the lists outgrow the pool, which means that passes of lanes are quicker.
    pub(super) fn evaluate(
        &mut self,
        call: &mut Evaluation<'_, '_, S, impl Runs<S>>,
    ) -> Option<Result<Findings, Error>> {
        load(&mut self.inputs, call.x);
        self.pool.restart().for_each(|(column, seed)| self.inputs[column].tangent = seed);
        self.outputs.fill(Active::default());
        let outcome = self.pool.serve(|| call.run(&self.inputs, &mut self.outputs, &mut self.scratch))?;
        Some(outcome.and_then(|()| {
            let (lists, stored) =
                (self.outputs.iter().map(|output| output.tangent), &mut *call.results.entries);
            let findings = decompress(&self.pool, lists, &self.entries, stored)?;
            Ok(Findings { violated_row: findings.violated_row.filter(|_| call.guarded), ..findings })
        }))
    }
}

/// The columns with a color from `first` on, and their entries.
fn later_columns(colored: &ColoredPattern<'_>, places: &[u32], first: usize) -> (Vec<u32>, Vec<SparseEntry>) {
    let is_in_pass = |column: u32| colored.colors[column as usize] as usize >= first;
    let rows = colored.pattern.iter_rows().zip(0..);
    let all = rows.flat_map(|(columns, row)| columns.iter().map(move |&column| (row, column as u32)));
    let all = all.zip(places).map(|((row, column), &target)| SparseEntry { row, column, target });
    let columns = (0..colored.pattern.cols() as u32).filter(|&column| is_in_pass(column));
    (columns.collect(), all.filter(|entry| is_in_pass(entry.column)).collect())
}

/// Matches each row's list with its entries.
fn decompress<T: Real>(
    pool: &Pool,
    lists: impl Iterator<Item = List>,
    entries: &[SparseEntry],
    stored: &mut [T],
) -> Result<Findings, Error> {
    let (mut findings, mut entries) = (Findings::default(), entries.iter().peekable());
    for (row, list) in lists.enumerate() {
        let Some(partials) = pool.get(list) else { return Err(Error::ForeignValue) };
        let mut partials = partials.iter().peekable();
        while let Some(entry) = entries.next_if(|entry| entry.row as usize == row) {
            while partials.next_if(|partial| partial.column < entry.column).is_some() {
                findings.violated_row.get_or_insert(row);
            }
            let value = partials
                .next_if(|partial| partial.column == entry.column)
                .map_or(0.0, |partial| partial.value);
            stored[entry.target as usize] = T::of(value);
            findings.non_finite |= !value.is_finite();
        }
        findings.violated_row = findings.violated_row.or(partials.next().map(|_| row));
    }
    Ok(findings)
}
