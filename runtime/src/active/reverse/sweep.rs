//! Forward and reverse sweeps over a tape, on scalars, on vectors of lanes, or on the tags that check a pattern.

use super::LinearTape;
use crate::active::{Fast, LaneArithmetic};
use crate::base::{Error, memory};
use crate::ops::table::{self, Binary};

/// The number of directions that one vector sweep carries.
pub(crate) const LANES: usize = 4;

/// What each slot holds during a sweep.
pub(crate) trait SweepValue: Copy + Default {
    /// `self + partial * other`, where a zero factor wins against infinity and NaN.
    fn plus(self, partial: f64, other: Self) -> Self;
}

impl SweepValue for f64 {
    #[inline(always)]
    fn plus(self, partial: f64, other: Self) -> Self {
        self + strong_mul(partial, other)
    }
}

/// The strong-zero product, with a branch where the table has a select.
#[inline(always)]
pub(super) fn strong_mul(a: f64, b: f64) -> f64 {
    #[cold]
    #[inline(never)]
    fn strong_zero(a: f64, b: f64) -> f64 {
        table::strong_mul::value(a, b)
    }
    let product = a * b;
    if product.is_nan() { strong_zero(a, b) } else { product }
}

/// A derivative, and the largest of the terms that it is the sum of. Their ratio tells how far the terms cancel.
#[derive(Clone, Copy, Default)]
pub(super) struct TrackedSum {
    pub(super) value: f64,
    pub(super) largest: f64,
}

impl TrackedSum {
    pub(super) fn of(value: f64) -> Self {
        Self { value, largest: value.abs() }
    }
}

impl SweepValue for TrackedSum {
    fn plus(self, partial: f64, other: Self) -> Self {
        let largest = self.largest.max(strong_mul(partial.abs(), other.largest));
        Self { value: self.value.plus(partial, other.value), largest }
    }
}

#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub(crate) struct SweepLanes(pub(crate) [f64; LANES]);

impl SweepLanes {
    /// The sum of the products of the lanes.
    #[inline(always)]
    pub(super) fn dot(self, other: Self) -> f64 {
        let [a, b, c, d] = std::array::from_fn(|lane| self.0[lane] * other.0[lane]);
        match (a + c) + (b + d) {
            sum if sum.is_nan() => (0..LANES).fold(0.0, |sum, lane| sum.plus(self.0[lane], other.0[lane])),
            sum => sum,
        }
    }
}

impl SweepValue for SweepLanes {
    #[inline(always)]
    fn plus(self, partial: f64, other: Self) -> Self {
        let ([a, b, c, d], [e, f, g, h]) = (self.0, other.0);
        // One comparison tests that the partial is neither zero, infinite nor NaN.
        if (partial.to_bits() << 1).wrapping_sub(1) < (f64::INFINITY.to_bits() << 1) - 1 {
            Self([a + partial * e, b + partial * f, c + partial * g, d + partial * h])
        } else if partial == 0.0 {
            self
        } else {
            std::hint::cold_path();
            Self([a.plus(partial, e), b.plus(partial, f), c.plus(partial, g), d.plus(partial, h)])
        }
    }
}

/// For each lane, the union of the tags that have reached it. Without `THROUGH_ZEROS`, a zero partial blocks them.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tags<const THROUGH_ZEROS: bool>(pub(crate) [u32; LANES]);

impl<const THROUGH_ZEROS: bool> SweepValue for Tags<THROUGH_ZEROS> {
    #[inline(always)]
    fn plus(self, partial: f64, other: Self) -> Self {
        let ([a, b, c, d], [e, f, g, h]) = (self.0, other.0);
        if THROUGH_ZEROS || partial != 0.0 { Self([a | e, b | f, c | g, d | h]) } else { self }
    }
}

/// Runs `body` with the widest vector instructions that the duals use.
#[inline(always)]
pub(super) fn vectorized(body: impl FnOnce()) {
    if Fast::is_available() { Fast::vectorize(body) } else { body() }
}

impl LinearTape {
    /// Zeroes the slots of the inputs and returns them, to be seeded before [`Self::forward`].
    pub(super) fn seed_inputs<'a, C: SweepValue>(&self, slots: &'a mut Vec<C>) -> &'a mut [C] {
        slots.resize(self.slots(), C::default());
        slots[..=self.inputs].fill(C::default());
        &mut slots[1..=self.inputs]
    }

    /// The forward sweep: computes every slot from those of the inputs, and returns those of the outputs.
    pub(super) fn forward<'a, C: SweepValue>(&self, slots: &'a mut [C]) -> &'a mut [C] {
        vectorized(
            #[inline(always)]
            || {
                let slots = &mut *slots;
                for (step, slot) in self.steps.iter().zip(1 + self.inputs..) {
                    let (a, b) = (slots[step.from[0] as usize], slots[step.from[1] as usize]);
                    slots[slot] = C::default().plus(step.partials[0], a).plus(step.partials[1], b);
                }
            },
        );
        &mut slots[self.slots() - self.outputs..]
    }

    /// A forward sweep with seeds in any slots: each step adds to what its slot holds.
    pub(super) fn forward_adding<C: SweepValue>(&self, slots: &mut [C]) {
        for (step, slot) in self.steps.iter().zip(1 + self.inputs..) {
            let [a, b] = step.from.map(|from| slots[from as usize]);
            slots[slot] = slots[slot].plus(step.partials[0], a).plus(step.partials[1], b);
        }
    }

    /// Zeroes all slots.
    pub(super) fn clear<C: SweepValue>(&self, slots: &mut Vec<C>) {
        self.seed_outputs(slots);
    }

    /// Zeroes all slots and returns those of the outputs, to be seeded before [`Self::reverse`].
    pub(super) fn seed_outputs<'a, C: SweepValue>(&self, slots: &'a mut Vec<C>) -> &'a mut [C] {
        slots.clear();
        slots.resize(self.slots(), C::default());
        &mut slots[self.slots() - self.outputs..]
    }

    /// The reverse sweep: propagates adjoints from the last step to the first, and returns those of the inputs.
    pub(super) fn reverse<'a, C: SweepValue>(&self, slots: &'a mut [C]) -> &'a mut [C] {
        vectorized(
            #[inline(always)]
            || {
                let slots = &mut *slots;
                for (step, slot) in self.steps.iter().zip(1 + self.inputs..self.slots()).rev() {
                    let (own, [a, b]) = (slots[slot], step.from.map(|from| from as usize));
                    slots[a] = slots[a].plus(step.partials[0], own);
                    // Adding to the constant would make each step wait for the one before.
                    if b != 0 {
                        slots[b] = slots[b].plus(step.partials[1], own);
                    }
                }
            },
        );
        &mut slots[1..=self.inputs]
    }
}

/// The slots of a forward sweep and of a reverse one. A product that needs one sweep takes the latter.
#[derive(Default)]
pub(crate) struct SweepBuffers<C> {
    pub(super) tangents: Vec<C>,
    pub(super) adjoints: Vec<C>,
}

impl<C> SweepBuffers<C> {
    /// Reserves the memory for products of first order. A sweep that never runs never touches it.
    pub(crate) fn fit(&mut self, tape: &LinearTape) -> Result<&mut Self, Error> {
        fit(&mut self.adjoints, tape.slot_capacity()).map(|()| self)
    }

    /// Reserves the memory for products of second order.
    pub(crate) fn fit_both(&mut self, tape: &LinearTape) -> Result<&mut Self, Error> {
        fit(&mut self.tangents, tape.slot_capacity())?;
        self.fit(tape)
    }

    pub(crate) fn memory(&self) -> usize {
        (self.tangents.capacity() + self.adjoints.capacity()) * size_of::<C>()
    }
}

/// Reserves capacity for `room` items in all.
pub(super) fn fit<T>(items: &mut Vec<T>, room: usize) -> Result<(), Error> {
    memory::reserve_exact(items, room.saturating_sub(items.len()))
}

/// A matrix that is known by its products.
pub(crate) trait Product {
    /// The product with the vector that `seed` writes over zeros.
    fn with<'a, C: SweepValue>(
        &self,
        work: &'a mut SweepBuffers<C>,
        seed: impl FnOnce(&mut [C]),
    ) -> &'a mut [C];
}

/// The Jacobian of a tape, which multiplies by a forward sweep.
pub(crate) struct Forward<'a>(pub(crate) &'a LinearTape);

impl Product for Forward<'_> {
    fn with<'a, C: SweepValue>(
        &self,
        work: &'a mut SweepBuffers<C>,
        seed: impl FnOnce(&mut [C]),
    ) -> &'a mut [C] {
        seed(self.0.seed_inputs(&mut work.adjoints));
        self.0.forward(&mut work.adjoints)
    }
}

/// The transposed Jacobian of a tape, which multiplies by a reverse sweep.
pub(crate) struct Reverse<'a>(pub(crate) &'a LinearTape);

impl Product for Reverse<'_> {
    fn with<'a, C: SweepValue>(
        &self,
        work: &'a mut SweepBuffers<C>,
        seed: impl FnOnce(&mut [C]),
    ) -> &'a mut [C] {
        seed(self.0.seed_outputs(&mut work.adjoints));
        self.0.reverse(&mut work.adjoints)
    }
}
