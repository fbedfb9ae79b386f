//! Searches the paths from an input to an output for one with both a zero and an infinite partial.
//!
//! A zero that holds nearby too, as that of the loser of `max`, has cut its path while the tape was written.

use super::Log;
use crate::active::reverse::sweep::TrackedSum;
use crate::active::reverse::{LinearTape, SweepValue};
use crate::base::{Error, Site, memory};
use crate::ops::probe_direction;

/// What lies on the paths between a slot and one end of the tape.
#[derive(Clone, Copy, Default)]
struct Paths {
    exist: bool,
    sum: TrackedSum,
    has_zero: bool,
    /// The slot of an infinite partial.
    infinity: Option<u32>,
    /// The slot of an infinite partial on a path that has a zero too.
    clash: Option<u32>,
}

impl Paths {
    fn start(number: usize) -> Self {
        Self { exist: true, sum: TrackedSum::of(probe_direction(number)), ..Self::default() }
    }

    /// The one path of a partial of `slot`.
    fn of(partial: f64, slot: usize) -> Self {
        let infinity = (!partial.is_finite()).then_some(slot as u32);
        Self { exist: true, sum: TrackedSum::of(partial), has_zero: partial == 0.0, infinity, clash: None }
    }

    /// Each of these paths, followed by each of `other`.
    fn then(self, other: Self) -> Self {
        if !(self.exist && other.exist) {
            return Self::default();
        }
        let across = self.infinity.filter(|_| other.has_zero).or(other.infinity.filter(|_| self.has_zero));
        Self {
            exist: true,
            sum: TrackedSum::default().plus(other.sum.value, self.sum),
            has_zero: self.has_zero || other.has_zero,
            infinity: self.infinity.or(other.infinity),
            clash: self.clash.or(other.clash).or(across),
        }
    }

    fn or(self, other: Self) -> Self {
        Self {
            exist: self.exist || other.exist,
            sum: self.sum.plus(1.0, other.sum),
            has_zero: self.has_zero || other.has_zero,
            infinity: self.infinity.or(other.infinity),
            clash: self.clash.or(other.clash),
        }
    }

    /// Counts terms that cancel as a zero too, once all paths are summed.
    fn complete(self, epsilon: f64) -> Self {
        let cancels = self.infinity.is_none() && self.sum.value.abs() < 4.0 * epsilon * self.sum.largest;
        Self { has_zero: self.has_zero || cancels, ..self }
    }
}

/// The operation whose infinite partial meets a zero.
pub(super) fn meeting_infinity(tape: &LinearTape, log: &Log, epsilon: f64) -> Result<Option<Site>, Error> {
    let Some(&(_, first_site)) = log.singular.first() else { return Ok(None) };
    let (steps, outputs) =
        (tape.steps.iter().zip(1 + tape.inputs..tape.slots()), tape.slots() - tape.outputs);

    let mut before = memory::filled(Paths::default(), tape.slots())?;
    (1..=tape.inputs).for_each(|slot| before[slot] = Paths::start(slot));
    for (step, slot) in steps.clone() {
        let [a, b] = [0, 1].map(|k| before[step.from[k] as usize].then(Paths::of(step.partials[k], slot)));
        before[slot] = a.or(b).complete(epsilon);
    }
    let mut clash = before[outputs..].iter().find_map(|paths| paths.clash);

    if clash.is_none() && !tape.second_partials.is_empty() {
        let mut after = memory::filled(Paths::default(), tape.slots())?;
        (outputs..tape.slots()).for_each(|slot| after[slot] = Paths::start(slot));
        for (step, slot) in steps.rev() {
            after[slot] = after[slot].complete(epsilon);
            for (from, partial) in step.from.into_iter().zip(step.partials) {
                after[from as usize] = after[from as usize].or(after[slot].then(Paths::of(partial, slot)));
            }
        }
        clash = tape.second_partials.iter().find_map(|second_partial| {
            let ([a, b], result) =
                (second_partial.factors.map(|slot| before[slot as usize]), second_partial.result as usize);
            a.then(b).then(Paths::of(second_partial.coefficient, result)).then(after[result]).clash
        });
    }
    let site_of =
        |slot| log.singular.iter().rfind(|entry| entry.0 <= slot).map_or(first_site, |entry| entry.1);
    Ok(clash.map(site_of))
}
