//! Searches the loops for one that has ended on a small number whose derivative is not small.
//!
//! Both sizes are measured against the number's *scale*: the largest term of its derivative, in this round or an
//! earlier one, when each input changes by about its own size. A residual that has converged is far below its
//! terms, and the last term of a series far below the first.

use rustc_hash::FxHashMap;

use super::{Log, LoggedComparison};
use crate::active::reverse::sweep::TrackedSum;
use crate::active::reverse::{LinearTape, SweepValue};
use crate::base::{Error, Site, memory};
use crate::ops::probe_direction;

/// The loosest relative tolerance that is taken for a test of convergence.
const SMALL: f64 = 2e-3;
/// A derivative of each order converges later than the value. It may be this many tolerances away.
const LAG: [f64; 2] = [1e3, 3e4];
/// A relative derivative above this is unconverged, whatever the tolerance.
const UNCONVERGED: f64 = 0.1;

/// At an exact zero, `abs`, a square or a root would hide the derivative of a residual. So steps that serve only a test
/// get these partials in place of zero and infinity.
const NEAR_ZERO: f64 = 1e-120;
const NEAR_INFINITY: f64 = 1e40;
/// A derivative this far below its scale in earlier rounds has passed through `NEAR_ZERO`, so that scale does not
/// apply.
const HIDDEN: f64 = 1e-60;

/// The test that has ended a loop before its derivative converged, if there is one.
pub(super) fn unconverged(
    tape: &LinearTape,
    log: &Log,
    inputs: &[f64],
    epsilon: f64,
    second_order: bool,
) -> Result<Option<Site>, Error> {
    if log.loops.is_empty() {
        return Ok(None);
    }
    let is_live = reaching(tape, tape.slots() - tape.outputs..tape.slots())?;
    let derivatives = derivatives(tape, &is_live, inputs, second_order)?;
    let finds_a_root = root_finders(tape, log, &is_live)?;
    // For each site, which of its slots holds the number that it tested last, and that slot's largest scale.
    let mut history = FxHashMap::<Site, (usize, f64)>::default();
    Ok(log.loops.iter().zip(finds_a_root).filter(|(_, finds_a_root)| !finds_a_root).find_map(|(range, _)| {
        history.clear();
        let comparisons = log.comparisons[range.clone()].iter().rev();
        for comparison in comparisons.clone() {
            let (side, largest) = history.entry(comparison.site).or_insert((tested(comparison), 0.0));
            *largest = largest.max(scale(derivatives[comparison.slots[*side] as usize]));
        }
        // Several small numbers in a row may have ended it, as the residuals of a system do.
        let mut verdicts = comparisons.map_while(|comparison| {
            let (side, largest) =
                Some(history[comparison.site]).filter(|&(side, _)| side == tested(comparison))?;
            let slot = Some(comparison.slots[side] as usize).filter(|&slot| slot != 0)?;
            Some((comparison.site, has_converged(comparison, derivatives[slot], largest, epsilon)?))
        });
        verdicts.find(|verdict| !verdict.1).map(|verdict| verdict.0)
    }))
}

/// Whether each slot reaches one of `ends`.
fn reaching(tape: &LinearTape, ends: impl Iterator<Item = usize>) -> Result<Vec<bool>, Error> {
    let mut reaches = memory::filled(false, tape.slots())?;
    ends.for_each(|end| reaches[end] = true);
    for (step, slot) in tape.steps.iter().zip(1 + tape.inputs..tape.slots()).rev() {
        step.from.iter().for_each(|&from| reaches[from as usize] |= reaches[slot]);
    }
    Ok(reaches)
}

/// Whether each loop serves only to find a root for `implicit`, so that its derivative does not matter.
///
/// Such a loop reaches no output. It reaches a root, or lies within the last loop before one, as it may run no round.
fn root_finders(tape: &LinearTape, log: &Log, is_live: &[bool]) -> Result<Vec<bool>, Error> {
    let mut finders = memory::filled(false, log.loops.len())?;
    if log.roots.is_empty() {
        return Ok(finders);
    }
    let mut earlier = 0;
    for &(_, ended) in &log.roots {
        let since = std::mem::replace(&mut earlier, ended)..ended;
        for (is_finder, range) in finders[since.clone()].iter_mut().zip(&log.loops[since]) {
            *is_finder = range.start >= log.loops[ended - 1].start;
        }
    }
    let reaches_a_root = reaching(tape, log.roots.iter().map(|&(slot, _)| slot as usize))?;
    for (range, is_finder) in log.loops.iter().zip(&mut finders) {
        let slots =
            || log.comparisons[range.clone()].iter().flat_map(|each| each.slots).filter(|&slot| slot != 0);
        let written = slots().min().unwrap_or(0) as usize..slots().max().unwrap_or(0) as usize;
        *is_finder = (*is_finder || reaches_a_root[written.clone()].contains(&true))
            && !is_live[written].contains(&true);
    }
    Ok(finders)
}

/// Which slot holds the number that may be small: the lesser operand, or for an equality the difference.
fn tested(comparison: &LoggedComparison) -> usize {
    if comparison.is_equality { 2 } else { usize::from(comparison.sides[1] < comparison.sides[0]) }
}

fn scale([first, second]: [TrackedSum; 2]) -> f64 {
    if first.largest > HIDDEN * second.largest { first.largest } else { second.largest }
}

/// Whether the tested number's derivatives are small too. `None` unless the comparison tests a small number.
fn has_converged(
    comparison: &LoggedComparison,
    derivatives: [TrackedSum; 2],
    history: f64,
    epsilon: f64,
) -> Option<bool> {
    let LoggedComparison { sides: [a, b], is_equality, .. } = *comparison;
    let own = scale(derivatives);
    let is_hidden = own < HIDDEN * history.max(1.0);
    let scale = if is_hidden { own } else { history };
    let (number, tolerance) = (a.min(b), a.max(b));
    let is_within = 0.0 <= number && number < tolerance;
    let relative_tolerance = match () {
        () if is_equality => (a == b).then_some(0.0)?,
        () if !is_within || number > SMALL * scale || tolerance > SMALL * scale.max(1.0) => return None,
        () if is_hidden => tolerance,
        () => tolerance / scale,
    };
    Some(derivatives.into_iter().zip(LAG).all(|(derivative, lag)| {
        let allowed = (lag * relative_tolerance).max(lag * 0.01 * epsilon.sqrt()).min(UNCONVERGED);
        derivative.value.abs() <= allowed * scale.max(derivative.largest)
    }))
}

/// The first and second derivative of each slot along one direction.
fn derivatives(
    tape: &LinearTape,
    is_live: &[bool],
    inputs: &[f64],
    second_order: bool,
) -> Result<Vec<[TrackedSum; 2]>, Error> {
    let steps = tape.steps.iter().zip(1 + tape.inputs..tape.slots());
    let mut sums = memory::filled([TrackedSum::default(); 2], tape.slots())?;
    for (input, (sum, &value)) in sums[1..].iter_mut().zip(inputs).enumerate() {
        sum[0] = TrackedSum::of(probe_direction(input) * if value == 0.0 { 1.0 } else { value.abs() });
    }
    for order in 0..=usize::from(second_order) {
        for second_partial in tape
            .second_partials
            .iter()
            .filter(|second_partial| order == 1 && second_partial.coefficient.is_finite())
        {
            let ([a, b], result) =
                (second_partial.factors.map(|slot| sums[slot as usize][0]), second_partial.result as usize);
            let product = TrackedSum { value: a.value * b.value, largest: a.largest * b.largest };
            sums[result][1] = sums[result][1].plus(2.0 * second_partial.coefficient, product);
        }
        for (step, slot) in steps.clone() {
            for (from, partial) in step.from.into_iter().zip(step.partials) {
                let partial = match partial {
                    0.0 if !is_live[slot] => NEAR_ZERO,
                    _ if !is_live[slot] && partial.is_infinite() => NEAR_INFINITY,
                    _ => partial,
                };
                sums[slot][order] = sums[slot][order].plus(partial, sums[from as usize][order]);
            }
        }
    }
    Ok(sums)
}
