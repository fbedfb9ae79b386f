//! Kinks on a tape of second order. The tape holds the partials of [one side](Kink) of each kink, but its gradient
//! still uses the conventional ones of the operation table.

use super::strict;
use super::sweep::{fit, strong_mul};
use super::tangent::{SlotTangent, step};
use super::tape::{LinearStep, LinearTape, current};
use crate::base::{Error, run};
use crate::ops::{Kink, Op, probe_direction};

/// The kinks that a run has met.
#[derive(Default)]
pub(super) struct Kinks {
    /// The slot of each kink, with the conventional partials of its step.
    conventional: Vec<(u32, [f64; 2])>,
    /// The derivatives of the first slots along the generic direction. They are computed on demand, at a kink.
    probes: Vec<f64>,
    /// Whether an operation has read the sign of a zero, and that sign disagrees with the side that kinks take.
    pub(super) has_wrong_sign: bool,
    /// Whether such zeros get the side's sign. That changes values, so it takes a second run.
    pub(super) turns_signs: bool,
}

impl Kinks {
    pub(super) const NONE: Self =
        Self { conventional: Vec::new(), probes: Vec::new(), has_wrong_sign: false, turns_signs: false };

    pub(super) fn is_empty(&self) -> bool {
        self.conventional.is_empty()
    }

    pub(super) fn clear(&mut self) {
        self.conventional.clear();
        self.probes.clear();
        self.has_wrong_sign = false;
    }

    pub(super) fn fit(&mut self, slots: usize) -> Result<(), Error> {
        fit(&mut self.conventional, slots).and(fit(&mut self.probes, slots))
    }

    pub(super) fn probe(&mut self, inputs: usize, steps: &[LinearStep], slot: u32) -> f64 {
        let probes = &mut self.probes;
        for next in probes.len()..=slot as usize {
            // A slot from another run may be out of range. The audit of stamps fails this run at its end.
            let known = |slot: u32| probes.get(slot as usize).copied().unwrap_or(0.0);
            let probe = match next.checked_sub(1 + inputs).and_then(|step| steps.get(step)) {
                Some(LinearStep { from, partials }) => {
                    strong_mul(partials[0], known(from[0])) + strong_mul(partials[1], known(from[1]))
                }
                None => next.checked_sub(1).map_or(0.0, probe_direction),
            };
            if !run::push(probes, probe) {
                return 0.0;
            }
        }
        probes[slot as usize]
    }
}

/// The derivative of `op` on one side, if these `values` lie on a kink that the generic direction leaves.
///
/// A strict run keeps the conventional partials, since it checks where they decide the result.
#[inline(always)]
pub(super) fn one_sided(
    op: Op,
    [a, b, _]: [f64; 3],
    links: [SlotTangent; 2],
    conventional: [Option<f64>; 2],
) -> Option<SlotTangent> {
    let kink = Kink::of(op).filter(|kink| kink.argument([a, b]).0 == 0.0)?;
    let slots = (!strict::is_on()).then(|| links.map(SlotTangent::slot))?;
    let probes = current(|tape| [0, 1].map(|k| strong_mul(links[k].scale, tape.probe(slots[k]))));
    let partials = Some(kink.side([a, b], probes)).filter(|side| side.applies.0 != 0.0)?.partials;
    let sided = |k: usize| SlotTangent::to(slots[k]).with_scale(strong_mul(links[k].scale, partials[k].0));
    let result = step(sided(0), sided(1));
    let conventional = [0, 1].map(|k| strong_mul(links[k].scale, conventional[k].unwrap_or(0.0)));
    let slot = result.slot();
    current(|tape| run::push(&mut tape.kinks.conventional, (slot, conventional)));
    Some(result)
}

/// Whether the sign of a zero with this tangent is to be flipped before an operation reads it.
#[cold]
pub(super) fn turns_sign(link: SlotTangent, is_negative: bool) -> bool {
    let slot = link.slot();
    current(|tape| {
        let probe = strong_mul(link.scale, tape.probe(slot));
        let is_wrong = if is_negative { probe > 0.0 } else { probe < 0.0 };
        tape.kinks.has_wrong_sign |= is_wrong;
        is_wrong && tape.kinks.turns_signs
    })
}

impl LinearTape {
    /// Whether second derivatives need another run, in which [signs are turned](Self::turn_signs).
    pub(crate) fn has_wrong_sign(&self) -> bool {
        self.kinks.has_wrong_sign
    }

    /// Makes the following runs flip each zero whose sign is read and disagrees with the side that kinks take.
    pub(crate) fn turn_signs(&mut self, on: bool) {
        self.kinks.turns_signs = on;
    }

    /// Repeats a [reverse sweep](Self::reverse) with the conventional partials at the kinks.
    pub(super) fn reverse_by_convention(&self, slots: &mut [f64]) {
        slots[..self.slots() - self.outputs].fill(0.0);
        let mut kinks = self.kinks.conventional.iter().rev().peekable();
        for (step, slot) in self.steps.iter().zip(1 + self.inputs..self.slots()).rev() {
            let partials = kinks.next_if(|kink| kink.0 as usize == slot).map_or(step.partials, |kink| kink.1);
            for (from, partial) in step.from.into_iter().zip(partials) {
                slots[from as usize] += strong_mul(partial, slots[slot]);
            }
        }
    }
}
