//! Second derivatives at the kinks of `abs`, `max` and `min`.
//!
//! The slope 0 of `abs` at 0 would hide the curvature of `|x|²`. So a tape of second order holds the slopes of one
//! side. All kinks take the side that one generic direction leads to, which makes the tape the limit of tapes at
//! points nearby. The gradient still follows the conventions.

use super::link::{Link, step};
use super::strict;
use super::sweep::{fit, times};
use super::tape::{Step, Tape, current};
use crate::Error;
use crate::number::{BinaryOp, Op, Scalar, Term, UnaryOp};
use crate::run;

/// The part that an input has in the generic direction. No small whole multiples of these add up to zero.
pub(crate) fn generic(input: usize) -> f64 {
    let mixed = (input as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let mixed = (mixed ^ mixed >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    1.0 + (mixed >> 12) as f64 / (1_u64 << 52) as f64
}

/// An operation that is one of two linear ones, by the sign of a weighted sum of its arguments.
pub(super) struct Kink<S> {
    /// Of the arguments in that sum.
    pub(super) weights: [f64; 2],
    /// The slopes where it is positive, and where it is negative.
    pub(super) sides: [[S; 2]; 2],
}

impl<S: Scalar> Kink<S> {
    pub(super) fn is_of(op: Op) -> bool {
        matches!(op, Op::Unary(UnaryOp::abs) | Op::Binary(BinaryOp::max | BinaryOp::min | BinaryOp::copysign))
    }

    /// That of `op`, if it [has one](Self::is_of), whose second argument is `b`.
    pub(super) fn of(op: Op, b: S) -> Self {
        let [zero, one] = [0.0, 1.0].map(S::literal);
        let of_size =
            |sign: Term<S>| Self { weights: [1.0, 0.0], sides: [[sign.0, zero], [(-sign).0, zero]] };
        match op {
            Op::Binary(BinaryOp::max) => Self { weights: [1.0, -1.0], sides: [[one, zero], [zero, one]] },
            Op::Binary(BinaryOp::min) => Self { weights: [-1.0, 1.0], sides: [[one, zero], [zero, one]] },
            Op::Binary(_) => of_size(Term(one).copysign(Term(b))),
            _ => of_size(Term(one)),
        }
    }

    /// The weighted sum.
    pub(super) fn argument(&self, [a, b]: [S; 2]) -> Term<S> {
        Term(a).times(self.weights[0]) + Term(b).times(self.weights[1])
    }
}

/// The kinks that a run has met.
#[derive(Default)]
pub(super) struct Kinks {
    /// Their slots, with the slopes that the conventions give those steps.
    conventional: Vec<(u32, [f64; 2])>,
    /// The derivatives of the first slots along the generic direction. It is filled only when a kink asks.
    probes: Vec<f64>,
}

impl Kinks {
    pub(super) const NONE: Self = Self { conventional: Vec::new(), probes: Vec::new() };

    pub(super) fn is_empty(&self) -> bool {
        self.conventional.is_empty()
    }

    pub(super) fn clear(&mut self) {
        self.conventional.clear();
        self.probes.clear();
    }

    pub(super) fn fit(&mut self, slots: usize) -> Result<(), Error> {
        fit(&mut self.conventional, slots).and(fit(&mut self.probes, slots))
    }

    pub(super) fn probe(&mut self, inputs: usize, steps: &[Step], slot: u32) -> f64 {
        let probes = &mut self.probes;
        for next in probes.len()..=slot as usize {
            // A slot from another run fails this one at its end.
            let known = |slot: u32| probes.get(slot as usize).copied().unwrap_or(0.0);
            let probe = match next.checked_sub(1 + inputs).and_then(|step| steps.get(step)) {
                Some(Step { from, slopes }) => {
                    times(slopes[0], known(from[0])) + times(slopes[1], known(from[1]))
                }
                None => next.checked_sub(1).map_or(0.0, generic),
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
/// A strict run keeps the conventions, since it looks for what they decide.
#[inline(always)]
pub(super) fn one_sided(
    op: Op,
    [a, b, _]: [f64; 3],
    links: [Link; 2],
    conventional: [Option<f64>; 2],
) -> Option<Link> {
    let kink =
        Kink::<f64>::is_of(op).then(|| Kink::of(op, b)).filter(|kink| kink.argument([a, b]).0 == 0.0)?;
    let slots = (!strict::is_on()).then(|| links.map(Link::slot))?;
    let probes = current(|tape| [0, 1].map(|k| times(links[k].slope, tape.probe(slots[k]))));
    let side = kink.argument(probes).0.partial_cmp(&0.0).filter(|side| side.is_ne())?;
    let slopes = kink.sides[usize::from(side.is_lt())];
    let sided = |k: usize| Link::to(slots[k]).with_slope(times(links[k].slope, slopes[k]));
    let result = step(sided(0), sided(1));
    let conventional = [0, 1].map(|k| times(links[k].slope, conventional[k].unwrap_or(0.0)));
    let slot = result.slot();
    current(|tape| run::push(&mut tape.kinks.conventional, (slot, conventional)));
    Some(result)
}

impl Tape {
    /// Repeats a [reverse sweep](Self::reverse) with the conventional slopes at the kinks.
    pub(super) fn reverse_by_convention(&self, slots: &mut [f64]) {
        slots[..self.slots() - self.outputs].fill(0.0);
        let mut kinks = self.kinks.conventional.iter().rev().peekable();
        for (step, slot) in self.steps.iter().zip(1 + self.inputs..self.slots()).rev() {
            let slopes = kinks.next_if(|kink| kink.0 as usize == slot).map_or(step.slopes, |kink| kink.1);
            for (from, slope) in step.from.into_iter().zip(slopes) {
                slots[from as usize] += times(slope, slots[slot]);
            }
        }
    }
}
