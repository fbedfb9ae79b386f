//! The partials of a closure by its own arguments, from a forward sweep over the entries that it has just written.
//!
//! The sweep's operations go on the same tape, so the partials hold at any point.

use std::array::from_fn;

use super::operations::{EntryKind, OpTape};
use crate::active::{Active, Mode};
use crate::ops::{Op, Real, Scalar};
use crate::trace::{Recorded, Trace, TraceNode, current};

type InnerTraced<T> = Active<T, Trace>;

/// Gives access to the tape. Unlike `with_tape`, it leaves the pending test for a branch to claim.
fn on_tape<R>(access: impl FnOnce(&mut OpTape) -> R) -> R {
    current(|recording| recording.on_tape(access).expect("a run is being traced"))
}

/// A new entry with the value of `number`, and none of its derivatives. With `varies`, it counts as having its own.
pub(crate) fn stand_in<T: Real>(number: InnerTraced<T>, varies: bool) -> InnerTraced<T> {
    let number = Recorded::of(Trace::read(number));
    on_tape(|tape| tape.stand_in(number, varies)).active()
}

pub(crate) fn jacobian_of<T: Real, const N: usize>(
    function: &impl Fn([InnerTraced<T>; N]) -> [InnerTraced<T>; N],
    point: [InnerTraced<T>; N],
) -> [[InnerTraced<T>; N]; N] {
    let arguments = point.map(|own| stand_in(own, true));
    // A call's partials are not on the tape. So helpers stay recorded here, and an outer one may become the call.
    let wants_calls = on_tape(|tape| std::mem::take(&mut tape.calls.are_wanted));
    let results = function(arguments).map(|result| Recorded::of(Trace::read(result)).node);
    on_tape(|tape| tape.calls.are_wanted = wants_calls);
    let columns = arguments.map(|argument| partials(&results, Recorded::of(argument).node));
    from_fn(|row| from_fn(|column| columns[column][row]))
}

/// The partials of `results` by the entry `seeded`.
fn partials<T: Real>(results: &[TraceNode], seeded: TraceNode) -> Vec<InnerTraced<T>> {
    let (first, zero) = (seeded.index(), InnerTraced::default());
    let last = results.iter().map(|result| result.index()).max().unwrap_or(0);
    let tangent_of = |tangents: &[Option<InnerTraced<T>>], node: TraceNode| {
        tangents.get(node.index().checked_sub(first).filter(|_| node.varies())?).copied().flatten()
    };
    let mut tangents = vec![Some(InnerTraced::literal(1.0))];
    for index in first + 1..=last {
        let entry = on_tape(|tape| tape.entries[index]);
        let incoming = entry.active_arguments().map(|node| tangent_of(&tangents, node));
        if incoming.iter().all(Option::is_none) {
            tangents.push(None);
            continue;
        }
        let op = match entry.kind {
            EntryKind::Apply(op) => op,
            EntryKind::List | EntryKind::Call | EntryKind::CallResult => unreachable!("no call was wanted"),
            EntryKind::Input | EntryKind::Parameter | EntryKind::Constant => {
                unreachable!("it has no argument")
            }
        };
        let number = |node: TraceNode| on_tape(|tape| tape.number(node)).active();
        let arguments = from_fn(|k| number(entry.arguments()[k.min(op.arity() - 1)]));
        tangents.push(match (op, incoming) {
            (Op::Select, [_, yes, no]) => {
                Some(Scalar::apply(op, [arguments[0], yes.unwrap_or(zero), no.unwrap_or(zero)]))
            }
            _ => {
                let locals = op.partials(arguments, number(TraceNode::new(index, true, false)));
                let terms = locals
                    .into_iter()
                    .zip(incoming)
                    .filter_map(|(local, tangent)| Some(local?.chain(tangent?)));
                terms.reduce(|sum, term| sum + term)
            }
        });
    }
    results.iter().map(|&result| tangent_of(&tangents, result).unwrap_or(zero)).collect()
}
