//! The partials of a closure by its own arguments, from a forward sweep over the steps that it has just written.

use std::array::from_fn;

use super::sweep::SweepValue;
use super::tangent::{SlotTangent, step};
use super::tape::{LinearStep, current};
use crate::active::{Active, Mode};
use crate::base::run;
use crate::ops::Real;

/// Each argument gets a slot that no input reaches. Those slots and the closure's steps then reach no output.
pub(super) fn jacobian_of<T: Real, M: Mode<Tangent<T> = SlotTangent>, const N: usize>(
    function: &impl Fn([Active<T, M>; N]) -> [Active<T, M>; N],
    point: [Active<T, M>; N],
) -> [[Active<T, M>; N]; N] {
    let arguments = point.map(|own| Active { tangent: step(SlotTangent::to(0), SlotTangent::to(0)), ..own });
    let results = function(arguments).map(|result| (result.tangent.slot(), result.tangent.scale));
    let columns = arguments.map(|argument| {
        let seeded = argument.tangent.slot();
        current(|tape| {
            let (steps, tangents) = tape.steps_after(seeded);
            sweep(steps, seeded, tangents);
            results.map(|(slot, scale)| 0.0.plus(scale, tangent_of(slot, seeded, tangents)))
        })
    });
    from_fn(|row| from_fn(|column| Active::constant(T::of(columns[column][row]))))
}

/// Fills `tangents` with the derivatives by the slot `seeded`, of that slot and of the `steps` after it.
fn sweep(steps: &[LinearStep], seeded: u32, tangents: &mut Vec<f64>) {
    tangents.clear();
    run::push(tangents, 1.0);
    for LinearStep { from, partials } in steps {
        let [a, b] = from.map(|slot| tangent_of(slot, seeded, tangents));
        run::push(tangents, 0.0.plus(partials[0], a).plus(partials[1], b));
    }
}

fn tangent_of(slot: u32, seeded: u32, tangents: &[f64]) -> f64 {
    slot.checked_sub(seeded).and_then(|later| tangents.get(later as usize)).copied().unwrap_or(0.0)
}
