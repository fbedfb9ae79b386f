//! Replaces each [kink](Kink) by the smooth function on one side of it, so that second derivatives are right there.

use super::jvp;
use crate::base::Error;
use crate::ir::{Instruction, Loops, Node, Value};
use crate::ops::{Kink, sign_argument};

/// Whether `results` are computed through any kink outside a map.
pub fn has_kinks(loops: &Loops, results: &[Value]) -> bool {
    let is_kink = |value| match loops.instruction(value) {
        Instruction::Apply(op, _) => Kink::of(op).is_some() || sign_argument(op).is_some(),
        _ => false,
    };
    loops.live(results.iter().copied()).into_iter().any(is_kink)
}

/// The same `results` on the side of each such kink that the tangents in `direction` lead to.
pub fn on_one_side(
    loops: &mut Loops,
    direction: &[(Value, Vec<Value>)],
    results: &[Value],
) -> Result<Vec<Value>, Error> {
    let mut copies = vec![Value::at(0); loops.size()];
    for value in loops.live(results.iter().copied()) {
        let copy = |old: Value| copies[old.index()];
        copies[value.index()] = match (loops.instruction(value), loops.node(value).cloned()) {
            (Instruction::Apply(op, arguments), _) => {
                let mut arguments = arguments.map(copy);
                if let Some(k) = sign_argument(op) {
                    let probe = jvp(loops, direction, &arguments[k..=k], 1, 1)?[0][0];
                    arguments[k] = loops.body().one_sided_sign(arguments[k], probe);
                }
                let ([a, b, _], ordinary) = (arguments, loops.apply(op, &arguments));
                match Kink::of(op) {
                    Some(kink) => {
                        let probes = jvp(loops, direction, &[a, b], 1, 1)?;
                        loops.body().on_one_side(kink, [a, b], [probes[0][0], probes[1][0]], ordinary)
                    }
                    None => ordinary,
                }
            }
            (_, Some(Node { kind, operands })) => {
                loops.add(kind, operands.into_iter().map(|(old, len)| (copy(old), len)))
            }
            (_, None) => value,
        };
    }
    Ok(results.iter().map(|result| copies[result.index()]).collect())
}
