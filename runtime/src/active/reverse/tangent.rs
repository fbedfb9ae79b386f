//! The tangent that a number carries while a tape of partials is recorded. The code also calls it a *link*.

use super::strict;
use super::sweep::strong_mul;
use super::tape::{LinearStep, SecondPartial, current};
use crate::base::run::{Stamped, check_thread};

/// A derivative, as `scale` times that of a slot on the tape. So an operation on one number needs no step of its own.
#[derive(Clone, Copy)]
pub struct SlotTangent {
    slot: Stamped,
    pub(super) scale: f64,
}

impl SlotTangent {
    pub(super) const CONSTANT: Self = Self { slot: Stamped::common(0), scale: 1.0 };

    #[inline(always)]
    pub(super) fn to(slot: u32) -> Self {
        Self { slot: Stamped::own(slot), scale: 1.0 }
    }

    /// The tangent of this input in the run in progress.
    #[inline]
    pub(crate) fn input(number: u32) -> Self {
        Self::to(1 + number)
    }

    /// The slot. A tangent from another run halts this run.
    #[inline(always)]
    pub(super) fn slot(self) -> u32 {
        self.slot.checked(!self.varies())
    }

    #[inline(always)]
    pub(super) fn varies(self) -> bool {
        self.slot.unchecked() != 0
    }

    #[inline(always)]
    pub(super) fn with_scale(self, scale: f64) -> Self {
        Self { scale, ..self }
    }

    #[inline(always)]
    pub(super) fn scaled(self, factor: f64) -> Self {
        let scale = self.scale * factor;
        if is_normal(scale) { self.with_scale(scale) } else { self.scaled_out_of_range(factor) }
    }

    /// Scales by a factor whose product with the scale is not a normal number. To stay in range, the old scale may go
    /// into a step of its own.
    #[cold]
    #[inline(never)]
    fn scaled_out_of_range(self, factor: f64) -> Self {
        match () {
            () if !self.varies() => self.with_scale(1.0),
            () if is_ordinary(self.scale) && is_ordinary(factor) => self.in_own_slot().with_scale(factor),
            () if strict::is_on() => strict::logged_product(self, factor),
            () => self.with_scale(strong_mul(self.scale, factor)),
        }
    }

    #[inline]
    pub(super) fn plus(self, other: Self) -> Self {
        match (self.varies(), other.varies()) {
            (_, false) => self,
            (false, _) => other,
            // A strict run has to see which terms cancel.
            _ if self.slot == other.slot && !(self.scale * other.scale < 0.0 && strict::is_on()) => {
                self.with_scale(self.scale + other.scale)
            }
            _ => step(self, other),
        }
    }

    /// The same derivative in a new slot, with the scale 1.
    pub(super) fn in_own_slot(self) -> Self {
        step(self, Self::to(0))
    }
}

/// `f64::is_normal`, as one comparison.
#[inline(always)]
fn is_normal(number: f64) -> bool {
    const LEAST: u64 = f64::MIN_POSITIVE.to_bits() << 1;
    (number.to_bits() << 1).wrapping_sub(LEAST) < (f64::INFINITY.to_bits() << 1) - LEAST
}

/// Whether it is finite and not zero.
pub(super) fn is_ordinary(number: f64) -> bool {
    number.is_finite() && number != 0.0
}

/// Records a step for the sum of two tangents. Both must have the stamp of this run, even a constant one.
#[inline]
pub(super) fn step(a: SlotTangent, b: SlotTangent) -> SlotTangent {
    current(|tape| {
        // Without nalgebra these numbers are not `Send`, and the check would be wasted.
        if cfg!(feature = "nalgebra") {
            check_thread(tape.inputs > 0);
        }
        let from = [a.slot.unchecked(), b.slot.unchecked()];
        let slot = tape.write_step(LinearStep { from, partials: [a.scale, b.scale] });
        SlotTangent { slot: tape.audit.derive([a.slot, b.slot], slot), scale: 1.0 }
    })
}

/// Records the second-order term `coefficient * a * b` of `result`, whose step has read both tangents.
#[inline]
pub(super) fn second_partial(result: SlotTangent, [a, b]: [SlotTangent; 2], coefficient: f64) {
    #[cold]
    #[inline(never)]
    fn unusual(result: SlotTangent, [a, b]: [SlotTangent; 2], coefficient: f64) -> ([SlotTangent; 2], f64) {
        if !coefficient.is_finite() {
            strict::note_singular(result.slot());
        }
        match [a.scale, coefficient, b.scale].into_iter().all(is_ordinary) {
            true => ([a, b].map(SlotTangent::in_own_slot), coefficient),
            false => ([a, b], strong_mul(strong_mul(a.scale, coefficient), b.scale)),
        }
    }
    let (factors, coefficient) = match a.scale * coefficient * b.scale {
        whole if is_normal(whole) => ([a, b], whole),
        _ => unusual(result, [a, b], coefficient),
    };
    let (result, factors) = (result.slot.unchecked(), factors.map(|factor| factor.slot.unchecked()));
    current(|tape| tape.write_second_partial(SecondPartial { result, factors, coefficient }));
}
