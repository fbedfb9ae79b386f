//! The curvature between eigenvalues or singular values that tie.
//!
//! A coupling `c` moves two values `a` and `b` apart by `c² / (a - b)` each, which adds `c²` times the divided
//! difference `(∂f/∂a - ∂f/∂b) / (a - b)` to a function `f` of them. If `f` treats them alike, its limit at a tie is
//! an eigenvalue of the Hessian of `f` by the values. Its eigenvectors are the changes that keep their sum. So one
//! product with that Hessian gives the limit for all ties at once, and shows whether `f` is symmetric.

use super::SlotTangent;
use super::sweep::TrackedSum;
use super::tape::current;
use crate::active::{Active, Mode, Tie};
use crate::base::{Error, Site, run};
use crate::ops::{Real, probe_direction};

/// A tie on the tape.
#[derive(Clone, Copy)]
pub(super) struct TapedTie {
    /// The slots of the two values. Every step that reads the values goes through these.
    pub(super) slots: [u32; 2],
    pub(super) coupling: u32,
    values: [f64; 2],
    is_opposite: bool,
    /// The norm of the matrix, which the values' errors are relative to.
    norm: f64,
    epsilon: f64,
    pub(super) site: Site,
}

pub(super) fn write<T: Real, M: Mode<Tangent<T> = SlotTangent>>(
    values: &mut [Active<T, M>],
    ties: &[Tie<Active<T, M>>],
    site: Site,
) {
    let ties = || ties.iter().filter(|tie| tie.coupling.tangent.varies());
    if ties().next().is_none() {
        return;
    }
    let own_slot = |link: SlotTangent| if link.varies() { link } else { SlotTangent::to(0) }.in_own_slot();
    values.iter_mut().for_each(|value| value.tangent = own_slot(value.tangent));
    let norm = values.iter().fold(0.0, |norm: f64, value| norm.hypot(value.value.widened()));
    for &Tie { pair, is_opposite, coupling } in ties() {
        let tie = TapedTie {
            slots: pair.map(|k| values[k].tangent.slot()),
            coupling: coupling.tangent.in_own_slot().slot(),
            values: pair.map(|k| values[k].value.widened()),
            is_opposite,
            norm,
            epsilon: T::epsilon().widened(),
            site,
        };
        current(|tape| run::push(&mut tape.ties, tie));
    }
}

impl TapedTie {
    /// The seeds that the tie with this number adds to its two values. An opposite tie adds none, since its values form
    /// an ordinary tie as well.
    pub(super) fn seeds(&self, number: usize) -> [f64; 2] {
        if self.is_opposite { [0.0; 2] } else { [probe_direction(number), -probe_direction(number)] }
    }

    /// The divided difference, from the `gradient` by the values, and the `response` of that to their `change`.
    pub(super) fn weight(
        &self,
        gradient: [f64; 2],
        change: [f64; 2],
        response: [TrackedSum; 2],
    ) -> Result<f64, Error> {
        let Self { values: [a, b], norm, epsilon, .. } = *self;
        let sign = if self.is_opposite { 1.0 } else { -1.0 };
        let (gap, rise) = (a + sign * b, gradient[0] + sign * gradient[1]);

        let length = change[0].hypot(change[1]);
        let limit = (response[0].value * change[0] + response[1].value * change[1]) / length / length;
        let curvature = response[0].largest.max(response[1].largest) / length;
        let is_eigenvector = (0..2)
            .all(|k| (response[k].value - limit * change[k]).abs() <= epsilon.cbrt() * curvature * length);
        let magnitude = gradient[0].abs() + gradient[1].abs() + curvature * a.abs().max(b.abs());
        let noise = epsilon.sqrt() * magnitude + 1e3 * epsilon * curvature * norm;
        match () {
            () if is_eigenvector && (rise - limit * gap).abs() <= noise => Ok(limit),
            () if gap.abs() > epsilon.cbrt().powi(2) * norm => Ok(rise / gap),
            () => Err(Error::TiedValues { location: self.site }),
        }
    }
}
