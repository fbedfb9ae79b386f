//! Runs a helper for the rows of a kernel, on one thread.

use std::ops::Range;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use super::batch::Batch;
use super::jet::{JetTangent, LANES, MISSING};
use super::routine::HelperRoutine;
use super::row::RowOperands;
use super::second_order::TapedRows;
use super::{CallJet, UNREAD};
use crate::active::{Mode, catching_faults};
use crate::base::Error;
use crate::base::run::run;
use crate::ir::{CallOutput, RoutineRunner};

/// Beyond this an operand's cube overflows, and plain products may lose a derivative that is in range.
const HUGE: f64 = 5e102;
/// The results in one batch, which leaves most of the L1 cache to the helper.
const BATCH_NUMBERS: usize = 256;

/// One run on duals.
struct DualPass {
    seeds: Vec<JetTangent>,
    /// The place of each partial among the outputs, with its result and its lane.
    partials: Vec<[usize; 3]>,
}

/// The lists and the outputs of a block, column after column.
struct CallColumns<'a> {
    lists: &'a [f64],
    outputs: &'a mut [f64],
    rows: usize,
}

impl<'a> CallColumns<'a> {
    /// The heads are item 0.
    fn items(&self, item: usize, rows: &Range<usize>) -> &'a [f64] {
        &self.lists[item * self.rows..][rows.clone()]
    }

    fn outputs(&mut self, place: usize, rows: &Range<usize>) -> &mut [f64] {
        &mut self.outputs[place * self.rows..][rows.clone()]
    }

    /// Whether plain products may have lost a partial of this row.
    fn is_doubtful(&self, row: usize) -> bool {
        self.lists[row..].iter().step_by(self.rows).any(|operand| operand.abs() > HUGE)
            || self.outputs[row..].iter().step_by(self.rows).any(|output| !output.is_finite())
    }
}

pub(super) struct CallRunner {
    routine: Arc<HelperRoutine>,
    /// The place of each value among the outputs, with its result.
    values: Vec<[usize; 2]>,
    passes: Vec<DualPass>,
    has_partials: bool,
    is_second_order: bool,
    /// The most rows in a batch.
    batch_rows: usize,
    jet: Batch<CallJet>,
    taped: TapedRows,
    /// Whether a row has been left halfway.
    is_torn: bool,
}

// A run that has unwound is noticed by `is_torn`.
impl UnwindSafe for CallRunner {}
impl RefUnwindSafe for CallRunner {}

impl CallRunner {
    pub(super) fn new(routine: Arc<HelperRoutine>, outputs: &[CallOutput], rows: usize) -> Self {
        // After the results comes the status, which stays 0.
        let is_result = |output: &CallOutput| usize::from(output.result) < routine.results;
        let by = |output: &CallOutput| {
            Vec::from_iter(output.by().into_iter().flatten().map(|&by| usize::from(by)))
        };
        let mut seeded: Vec<usize> = outputs.iter().flat_map(by).collect();
        seeded.sort_unstable();
        seeded.dedup();
        let is_second_order = outputs.iter().any(|output| by(output).len() == 2);
        let places = || {
            outputs
                .iter()
                .enumerate()
                .filter(|(_, own)| is_result(own))
                .map(|(place, own)| (place, usize::from(own.result), by(own)))
        };
        let pass = |lanes: &[usize]| {
            let lane = |operand: usize| lanes.iter().position(|&own| own == operand);
            let seed = |operand| {
                if seeded.contains(&operand) {
                    JetTangent::seed(lane(operand))
                } else {
                    CallJet::zero::<f64>()
                }
            };
            let partials =
                places().filter_map(|(place, result, by)| Some([place, result, lane(*by.first()?)?]));
            DualPass { seeds: (0..routine.operands).map(seed).collect(), partials: partials.collect() }
        };
        // A tape cannot tell that a missing element is read.
        let passes = match is_second_order {
            true => Vec::from_iter(routine.has_windows.then(|| pass(&[]))),
            false if seeded.is_empty() => vec![pass(&[])],
            false => seeded.chunks(LANES).map(pass).collect(),
        };
        let batch_rows = (BATCH_NUMBERS / routine.results).min(rows).max(1);
        let has_partials = !seeded.is_empty();
        Self {
            values: places()
                .filter(|(.., by)| by.is_empty())
                .map(|(place, result, _)| [place, result])
                .collect(),
            passes,
            has_partials,
            is_second_order,
            batch_rows,
            jet: Batch::new(&routine, batch_rows, Some(MISSING)),
            taped: TapedRows::new(&routine, outputs, seeded),
            is_torn: false,
            routine,
        }
    }

    /// Runs all passes on these rows. Tells whether one of them may be [doubtful](CallColumns::is_doubtful).
    fn on_duals(&mut self, columns: &mut CallColumns<'_>, rows: &Range<usize>) -> Result<bool, Error> {
        let (routine, mut has_doubt) = (&*self.routine, false);
        self.jet.select(routine, columns.items(0, rows));
        for DualPass { seeds, partials } in &self.passes {
            let first = RowOperands {
                values: &columns.lists[columns.rows + rows.start..],
                stride: columns.rows,
                seeds,
            };
            (routine.helper.jet)(&mut self.jet, routine, first).ok_or_else(|| self.jet.error(routine))?;
            let results = &self.jet.results[..rows.len() * routine.results];
            if routine.has_windows && results.iter().any(|result| result.tangent.is_missing()) {
                return Err(Error::NotCompilable { reason: UNREAD, location: routine.helper.site });
            }
            let by_row = || results.chunks_exact(routine.results);
            for &[place, result] in &self.values {
                let outputs = columns.outputs(place, rows).iter_mut();
                outputs.zip(by_row()).for_each(|(output, results)| *output = results[result].value);
            }
            for &[place, result, lane] in partials {
                let outputs = columns.outputs(place, rows);
                for (output, results) in outputs.iter_mut().zip(by_row()) {
                    *output = results[result].tangent.partials[lane];
                }
                has_doubt |= any(outputs, |partial| !partial.is_finite());
            }
        }
        let is_huge = |item| any(columns.items(item, rows), |operand| operand.abs() > HUGE);
        Ok(has_doubt || (self.has_partials && (1..=routine.operands).any(is_huge)))
    }

    fn batch(&mut self, columns: &mut CallColumns<'_>, rows: Range<usize>) -> Result<(), Error> {
        if self.on_duals(columns, &rows)? || self.is_second_order {
            for row in rows {
                if columns.lists[row] != 0.0 && (self.is_second_order || columns.is_doubtful(row)) {
                    let (list, outputs) = (&columns.lists[row..], &mut columns.outputs[row..]);
                    self.taped.row(&self.routine, list, outputs, columns.rows)?;
                }
            }
        }
        Ok(())
    }
}

/// With no early exit, the loop is vectorized.
fn any(numbers: &[f64], test: impl Fn(f64) -> bool) -> bool {
    numbers.iter().fold(false, |any, &number| any | test(number))
}

impl RoutineRunner for CallRunner {
    fn run(&mut self, rows: usize, lists: &[f64], outputs: &mut [f64]) -> Result<(), Error> {
        if std::mem::replace(&mut self.is_torn, true) {
            self.taped.reset();
        }
        outputs.fill(0.0);
        let (mut columns, step) = (CallColumns { lists, outputs, rows }, self.batch_rows);
        let mut batches = (0..rows).step_by(step).map(|start| start..rows.min(start + step));
        run(|| catching_faults(|| batches.try_for_each(|rows| self.batch(&mut columns, rows))))?;
        self.is_torn = false;
        Ok(())
    }
}
