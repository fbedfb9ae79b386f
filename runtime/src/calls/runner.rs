//! Runs a helper for the rows of a kernel, on one thread.

use std::any::Any;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use super::jet::{JetTangent, LANES, MISSING};
use super::routine::{Binding, HelperRoutine, RowTwin};
use super::row::RowMode;
use super::second_order::TapedRows;
use super::{CallJet, MOST_NUMBERS, OTHER_SHAPE, RowArguments, RowResults, UNREAD};
use crate::active::{Active, Mode, catching_faults};
use crate::base::Error;
use crate::base::run::run;
use crate::ir::{CallOutput, RoutineRunner};

/// Beyond this an operand's cube overflows, and plain products may lose a derivative that is in range.
const HUGE: f64 = 5e102;

/// What the rows need in one mode.
pub(super) struct RowScratch<N: Mode> {
    pub(super) operands: Vec<Active<f64, N>>,
    copies: Vec<Option<Box<dyn Any + Send + Sync>>>,
    pub(super) results: RowResults<N>,
    /// What to write to the holes of a long slice that are not filled, if the mode can tell that one is read.
    missing: Option<Vec<Active<f64, N>>>,
}

impl<N: RowMode> RowScratch<N> {
    pub(super) fn new(routine: &HelperRoutine, missing: Option<Active<f64, N>>) -> Self {
        Self {
            operands: vec![Active::default(); routine.operands],
            copies: (0..routine.copies).map(|_| None).collect(),
            results: RowResults { numbers: Vec::with_capacity(routine.results), ..RowResults::default() },
            missing: missing.filter(|_| routine.has_windows).map(|missing| vec![missing; MOST_NUMBERS]),
        }
    }

    /// Runs `twin` on the operands, with the arguments of `instance`.
    #[inline(always)]
    pub(super) fn run(
        &mut self,
        routine: &HelperRoutine,
        twin: &RowTwin<N>,
        instance: usize,
    ) -> Result<(), Error> {
        let bindings = &routine.bindings[instance * routine.arguments..][..routine.arguments];
        if !self.copies.is_empty() {
            self.fill(bindings);
        }
        self.results.expected = Some(routine.shapes[instance]);
        let has_run = twin(
            &RowArguments { operands: &self.operands, bindings, copies: &self.copies },
            &mut self.results,
        );
        if self.missing.is_some() {
            self.empty(bindings);
        }
        if has_run.is_none()
            || self.results.mismatch.is_some()
            || self.results.numbers.len() != routine.results
        {
            return Err(self.failure(routine));
        }
        Ok(())
    }

    #[cold]
    fn failure(&mut self, routine: &HelperRoutine) -> Error {
        match self.results.mismatch.take().flatten().filter(|_| routine.is_propagated) {
            Some(message) => Error::Function { message },
            None => Error::NotCompilable { reason: OTHER_SHAPE, location: routine.helper.site },
        }
    }

    fn fill(&mut self, bindings: &[Binding]) {
        for Binding { template, holes } in bindings {
            let (form, Some(holes)) = (N::form(template), holes) else { continue };
            let (Some(writer), copy) = (form.writer, &mut self.copies[holes.copy]) else { continue };
            if copy.is_none() {
                *copy = (writer.duplicate)(&*form.stored);
                if let (Some(copy), Some(all), Some(missing)) = (&mut *copy, &holes.window_of, &self.missing)
                {
                    all.chunks(missing.len())
                        .for_each(|positions| (writer.fill)(&mut **copy, positions, missing));
                }
            }
            copy.iter_mut().for_each(|copy| {
                (writer.fill)(&mut **copy, &holes.positions, &self.operands[holes.first_operand..])
            });
        }
    }

    /// Takes a row's operands out of the long slices again.
    fn empty(&mut self, bindings: &[Binding]) {
        for Binding { template, holes } in bindings {
            if let (Some(holes), Some(writer), Some(missing)) =
                (holes, N::form(template).writer, &self.missing)
                && let (Some(copy), Some(_)) = (&mut self.copies[holes.copy], &holes.window_of)
            {
                (writer.fill)(&mut **copy, &holes.positions, missing);
            }
        }
    }
}

/// One run on duals.
struct DualPass {
    seeds: Vec<JetTangent>,
    /// The place of each partial among the outputs, with its result and its lane.
    partials: Vec<[usize; 3]>,
}

pub(super) struct CallRunner {
    routine: Arc<HelperRoutine>,
    width: usize,
    /// The place of each value among the outputs, with its result.
    values: Vec<[usize; 2]>,
    passes: Vec<DualPass>,
    is_second_order: bool,
    jet: RowScratch<CallJet>,
    taped: TapedRows,
    /// Whether a row has been left halfway, so that a long slice may still hold its operands.
    is_torn: bool,
}

// A run that has unwound is noticed by `is_torn`.
impl UnwindSafe for CallRunner {}
impl RefUnwindSafe for CallRunner {}

impl CallRunner {
    pub(super) fn new(routine: Arc<HelperRoutine>, outputs: &[CallOutput]) -> Self {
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
        Self {
            width: outputs.len(),
            values: places()
                .filter(|(.., by)| by.is_empty())
                .map(|(place, result, _)| [place, result])
                .collect(),
            passes,
            is_second_order,
            jet: RowScratch::new(&routine, Some(MISSING)),
            taped: TapedRows::new(&routine, outputs, seeded),
            is_torn: false,
            routine,
        }
    }

    #[inline(always)]
    fn row(&mut self, instance: usize, operands: &[f64], outputs: &mut [f64]) -> Result<(), Error> {
        let (routine, mut needs_tape) = (&*self.routine, self.is_second_order);
        for DualPass { seeds, partials } in &self.passes {
            for ((operand, &value), &tangent) in self.jet.operands.iter_mut().zip(operands).zip(seeds) {
                *operand = Active { value, tangent };
                needs_tape |= value.abs() > HUGE && !partials.is_empty();
            }
            self.jet.run(routine, &routine.helper.jet, instance)?;
            let results = &self.jet.results.numbers[..];
            if routine.has_windows && results.iter().any(|result| result.tangent.is_missing()) {
                return Err(Error::NotCompilable { reason: UNREAD, location: routine.helper.site });
            }
            self.values.iter().for_each(|&[place, result]| outputs[place] = results[result].value);
            for &[place, result, lane] in partials {
                outputs[place] = results[result].tangent.partials[lane];
                needs_tape |= !outputs[place].is_finite();
            }
        }
        if needs_tape { self.taped.row(routine, instance, operands, outputs) } else { Ok(()) }
    }
}

impl RoutineRunner for CallRunner {
    fn run(&mut self, lists: &[f64], outputs: &mut [f64]) -> Result<(), Error> {
        if std::mem::replace(&mut self.is_torn, true) {
            self.jet = RowScratch::new(&self.routine, Some(MISSING));
            self.taped.reset();
        }
        outputs.fill(0.0);
        let rows = lists.chunks_exact(1 + self.routine.operands).zip(outputs.chunks_exact_mut(self.width));
        run(|| {
            catching_faults(|| {
                for (list, outputs) in rows {
                    if let Some(instance) = (list[0] as u32).checked_sub(1) {
                        self.row(instance as usize, &list[1..], outputs)?;
                    }
                }
                Ok::<(), Error>(())
            })
        })?;
        self.is_torn = false;
        Ok(())
    }
}
