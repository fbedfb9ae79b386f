//! One pass of sparse duals for all the colors beyond the first pass of lanes.
//!
//! A few long rows, such as the hubs of a power grid, can call for many colors that few columns
//! have. Lanes for those would hold zeros nearly everywhere.

use super::Signature;
use super::decompress::{Findings, Results};
use super::engine::Call;
use super::function::Runs;
use super::layout::Layout;
use super::passes::load;
use crate::Error;
use crate::number::{Active, Pool, Primitive, Sparse};

/// About as many partials in lists, for each entry of the pattern, cost as much as a pass of lanes.
const PARTIALS_PER_PASS: usize = 4;
/// Bounds the pool's memory.
const MAX_PARTIALS: usize = 24;

struct Entry {
    row: u32,
    column: u32,
    target: u32,
}

pub(super) struct RareColors<S: Signature> {
    seeds: usize,
    /// Those of the rare columns, row by row.
    entries: Vec<Entry>,
    pool: Pool,
    inputs: Vec<Active<S::Real, Sparse>>,
    outputs: Vec<Active<S::Real, Sparse>>,
    scratch: S::Scratch<Sparse>,
}

impl<S: Signature> RareColors<S> {
    /// For the colors from `first` on, which would take this many `passes` of lanes.
    pub(super) fn new(layout: &Layout<'_>, places: &[u32], first: usize, passes: usize) -> Self {
        let (pattern, is_rare) =
            (&layout.pattern, |column: u32| layout.colors[column as usize] as usize >= first);
        let columns: Vec<u32> = (0..pattern.cols() as u32).filter(|&column| is_rare(column)).collect();
        let mut inputs = vec![Active::default(); pattern.cols()];
        columns
            .iter()
            .enumerate()
            .for_each(|(index, &column)| inputs[column as usize].tangent = Pool::seed(index));
        let all = pattern
            .iter_rows()
            .zip(0..)
            .flat_map(|(columns, row)| columns.iter().map(move |&column| (row, column as u32)));
        let all = all.zip(places).map(|((row, column), &target)| Entry { row, column, target });
        Self {
            seeds: columns.len(),
            entries: all.filter(|entry| is_rare(entry.column)).collect(),
            pool: Pool::new(&columns, (PARTIALS_PER_PASS * passes).min(MAX_PARTIALS) * pattern.nnz()),
            inputs,
            outputs: vec![Active::default(); pattern.rows()],
            scratch: Default::default(),
        }
    }

    pub(super) fn memory(&self) -> usize {
        size_of_val(&self.entries[..])
            + size_of_val(&self.inputs[..])
            + size_of_val(&self.outputs[..])
            + self.pool.memory()
    }

    /// `None` if the lists outgrow the pool, which means that lanes are the quicker way.
    pub(super) fn evaluate(
        &mut self,
        call: &mut Call<'_, '_, S, impl Runs<S>>,
    ) -> Option<Result<Findings, Error>> {
        load(&mut self.inputs, call.x);
        self.outputs.fill(Active::default());
        let outcome =
            self.pool.serve(self.seeds, || call.run(&self.inputs, &mut self.outputs, &mut self.scratch))?;
        Some(outcome.map(|()| {
            let findings = self.decompress(&mut call.results);
            Findings { stray_row: findings.stray_row.filter(|_| call.guarded), ..findings }
        }))
    }

    fn decompress(&self, results: &mut Results<'_, S::Real>) -> Findings {
        let (mut findings, mut entries) = (Findings::default(), self.entries.iter().peekable());
        for (row, output) in self.outputs.iter().enumerate() {
            let mut partials = self.pool.get(output.tangent).iter().peekable();
            while let Some(entry) = entries.next_if(|entry| entry.row as usize == row) {
                while partials.next_if(|partial| partial.column < entry.column).is_some() {
                    findings.stray_row.get_or_insert(row);
                }
                let value = partials
                    .next_if(|partial| partial.column == entry.column)
                    .map_or(0.0, |partial| partial.value);
                results.entries[entry.target as usize] = S::Real::of(value);
                findings.nan |= value.is_nan();
            }
            findings.stray_row = findings.stray_row.or(partials.next().map(|_| row));
        }
        findings
    }
}
