//! A Jacobian that is read by columns, by rows or both, from sweeps over one tape.

use std::fmt;

use super::compression::{BYTES_PER_ENTRY, Compression, Guard};
use super::recorder::Recorder;
use crate::active::reverse::{Forward, LANES, LinearTape, Product, Reverse, SweepBuffers, SweepLanes, Tags};
use crate::base::{Error, limits};
use crate::plan::Signature;
use crate::plan::function::Runs;
use crate::plan::prepared::evaluation::Evaluation;
use crate::plan::prepared::forward::engine::columns_cost;
use crate::sparse::coloring::{Coloring, Scheme, lower_bound};
use crate::sparse::{Pattern, coloring};

/// What it costs to write a tape, and to sweep it once, in lanes of duals.
const TAPE_COST: usize = 24;
const SWEEP_COST: usize = 12;
/// A pattern with more entries is searched for a bicoloring only if that could halve the cost.
const FEW_ENTRIES: usize = 4096;

/// A coloring that has row colors, if that is estimated to be quicker than duals for the columns.
pub(crate) fn cheaper_than_columns(pattern: &Pattern) -> Result<Option<Coloring>, Error> {
    let cost = |colors: &[usize]| {
        TAPE_COST + SWEEP_COST * colors.iter().map(|count| count.div_ceil(LANES)).sum::<usize>()
    };
    let by_columns = columns_cost(lower_bound(pattern));
    let at_best = cost(&[pattern.nnz().div_ceil(pattern.rows().max(pattern.cols()).max(1))]);
    if by_columns <= at_best * if pattern.nnz() > FEW_ENTRIES { 2 } else { 1 } {
        return Ok(None);
    }
    let coloring = color(pattern, Scheme::Bicolor)?;
    Ok((cost(&coloring.counts()) < by_columns).then_some(coloring))
}

/// The cheaper of a bicoloring and a coloring of the columns.
pub(crate) fn cheapest(pattern: &Pattern) -> Result<Coloring, Error> {
    cheaper_than_columns(pattern)?.map_or_else(|| color(pattern, Scheme::Columns), Ok)
}

pub(crate) fn color(pattern: &Pattern, scheme: Scheme) -> Result<Coloring, Error> {
    pattern.check_memory(BYTES_PER_ENTRY)?;
    // The time for coloring grows with the square of the longest row or column.
    limits::COLORS.check(match scheme {
        Scheme::Columns => lower_bound(pattern),
        Scheme::Rows => lower_bound(&pattern.transposed()),
        _ => 0,
    })?;
    Coloring::of(pattern.clone(), scheme, coloring::ColoringOptions::default().lanes(LANES))
}

/// The maps for forward and for reverse sweeps. Each entry is read from one of the two.
///
/// The guard is exact. The bicoloring colors blocks of long and short lines (rows or columns) apart, so for any row and
/// column, one of the two has at most one entry of the other's color. A line that no product needs gets a spare color
/// for that, of which the same holds.
pub(super) struct BicolorMaps {
    pub(super) columns: Compression,
    pub(super) rows: Compression,
}

impl BicolorMaps {
    /// `targets` tells where to store each entry of the coloring's pattern, if anywhere.
    pub(super) fn new(coloring: &Coloring, mut targets: Vec<Option<u32>>) -> Self {
        let (pattern, [column_count, row_count]) = (coloring.pattern(), coloring.counts());
        let filled = |colors: &[Option<u32>], spare: usize| -> Vec<u32> {
            colors.iter().map(|color| color.unwrap_or(spare as u32)).collect()
        };
        let mut take = |color: Option<u32>, row, column| {
            color.and_then(|_| targets[pattern.position(row, column)?].take())
        };
        let (mut columns, mut rows) = Default::default();
        if coloring.row_colors().is_empty() || column_count > 0 {
            let colors = coloring.column_colors();
            columns = Compression::new(pattern, &filled(colors, column_count), |row, column| {
                take(colors[column], row, column)
            });
        }
        if !coloring.row_colors().is_empty() && (row_count > 0 || column_count == 0) {
            let colors = coloring.row_colors();
            rows = Compression::new(&pattern.transposed(), &filled(colors, row_count), |column, row| {
                take(colors[row], row, column)
            });
        }
        Self { columns, rows }
    }

    /// A row that a column outside its pattern reaches.
    pub(super) fn find_violation<const THROUGH_ZEROS: bool>(
        &self,
        pattern: &Pattern,
        tape: &LinearTape,
        work: &mut SweepBuffers<Tags<THROUGH_ZEROS>>,
    ) -> Option<usize> {
        self.columns.find_violation(&Forward(tape), work).or_else(|| {
            let column = self.rows.find_violation(&Reverse(tape), work)?;
            let reached = Forward(tape).with(work, |tags| tags[column].0[0] = 1);
            (0..pattern.rows()).find(|&row| reached[row].0[0] != 0 && pattern.position(row, column).is_none())
        })
    }
}

/// The engine of a plan with row colors.
pub(crate) struct BicoloredEngine<S: Signature> {
    pub(crate) coloring: Coloring,
    maps: BicolorMaps,
    /// Made at the first evaluation.
    recorder: Option<Recorder<S, false>>,
    guard: Guard,
    work: SweepBuffers<SweepLanes>,
}

impl<S: Signature> BicoloredEngine<S> {
    /// `places` says where each entry is stored.
    pub(crate) fn new(coloring: Coloring, places: &[u32]) -> Self {
        let maps = BicolorMaps::new(&coloring, places.iter().copied().map(Some).collect());
        let (guard, work) = Default::default();
        Self { coloring, maps, recorder: None, guard, work }
    }

    /// Fills the results, and returns a row for which the pattern does not hold, if there is one.
    pub(crate) fn evaluate(
        &mut self,
        call: &mut Evaluation<'_, '_, S, impl Runs<S>>,
    ) -> Result<Option<usize>, Error> {
        let Self { maps, guard, .. } = self;
        let pattern = self.coloring.pattern();
        let recorder = match &mut self.recorder {
            Some(recorder) => recorder,
            none => none.insert(Recorder::new(call.f, call.x, false)?.with_outputs(pattern.rows())?),
        };
        recorder.record(call.f, call.x)?;
        call.results.value.copy_from_slice(&recorder.value);
        self.work.fit(&recorder.tape)?;
        let (changed, tape) = (recorder.tape.take_structure_changed(), &recorder.tape);
        maps.columns.read(&Forward(tape), &mut self.work, call.results.entries);
        maps.rows.read(&Reverse(tape), &mut self.work, call.results.entries);
        if !call.guarded {
            return Ok(None);
        }
        let violation =
            guard.by_structure(changed, |work| Ok(maps.find_violation(pattern, tape, work.fit(tape)?)))?;
        guard.past_zeros.fit(tape)?;
        Ok(violation.and_then(|_| maps.find_violation(pattern, tape, &mut guard.past_zeros)))
    }

    /// The bytes that it has reserved.
    pub(crate) fn memory(&self) -> usize {
        let maps = self.maps.columns.memory() + self.maps.rows.memory();
        let slots = self.work.memory() + self.guard.through_zeros.memory() + self.guard.past_zeros.memory();
        maps + slots + self.recorder.as_ref().map_or(0, Recorder::memory)
    }
}

impl<S: Signature> fmt::Display for BicoloredEngine<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [forward, reverse] = [&self.maps.columns, &self.maps.rows].map(|maps| maps.sweeps().count());
        write!(f, "a tape, with {forward} forward and {reverse} reverse sweeps of {LANES} lanes")
    }
}
