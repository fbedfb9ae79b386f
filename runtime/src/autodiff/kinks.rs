//! Replaces each [kink](Kink) by the smooth function on one side of it, so that second derivatives are right there.
//!
//! The side is the one that a *probe* leads to: the tangent of the kink's argument in one generic direction.

use rustc_hash::FxHashSet;

use super::body::forward;
use super::chain_rule::Gradient;
use super::jvp::ForwardSweep;
use crate::base::Error;
use crate::ir::{Body, Instruction, Loops, Map, NodeKind, Value};
use crate::ops::{Kink, Op, sign_argument};

fn is_kink(instruction: &Instruction) -> bool {
    matches!(*instruction, Instruction::Apply(op, _) if Kink::of(op).is_some() || sign_argument(op).is_some())
}

/// Whether `value` is a kink, or a map with one.
fn holds_kink(loops: &Loops, value: Value) -> bool {
    match loops.kind(value) {
        Some(NodeKind::Map(map)) => map.body.instructions().iter().any(is_kink),
        _ => is_kink(&loops.instruction(value)),
    }
}

/// Whether `results` are computed through any kink.
pub fn has_kinks(loops: &Loops, results: &[Value]) -> bool {
    loops.live(results.iter().copied()).into_iter().any(|value| holds_kink(loops, value))
}

/// The same `results` on the side of each kink that the tangents in `direction` lead to.
pub fn on_one_side(
    loops: &mut Loops,
    direction: &[(Value, Vec<Value>)],
    results: &[Value],
) -> Result<Vec<Value>, Error> {
    let mut probes = Probes { sweep: ForwardSweep::new(loops, direction, 1), visited: FxHashSet::default() };
    let mut copies: Vec<Value> = (0..loops.size()).map(Value::at).collect();
    for value in loops.live(results.iter().copied()) {
        let copy = |old: Value| copies[old.index()];
        if !holds_kink(loops, value) {
            copies[value.index()] = loops.with_operands(value, copy);
            continue;
        }
        let operands: Vec<Value> = loops.operands(value).into_iter().map(copy).collect();
        let probes = probes.of(loops, &operands)?;
        copies[value.index()] = match (loops.instruction(value), loops.kind(value).cloned()) {
            (Instruction::Apply(op, arguments), _) => {
                one_sided(loops.body(), op, arguments.map(copy), [probes[0], probes[probes.len() - 1]])
            }
            (_, Some(NodeKind::Map(map))) => one_sided_map(loops, &map, &operands, &probes),
            _ => unreachable!("nothing else holds a kink"),
        };
    }
    Ok(results.iter().map(|result| copies[result.index()]).collect())
}

/// A forward sweep that goes only as far as the kinks need.
struct Probes {
    sweep: ForwardSweep,
    visited: FxHashSet<Value>,
}

impl Probes {
    fn of(&mut self, loops: &mut Loops, values: &[Value]) -> Result<Vec<Value>, Error> {
        let (mut pending, mut new) = (values.to_vec(), Vec::new());
        while let Some(value) = pending.pop() {
            if self.visited.insert(value) {
                new.push(value);
                pending.extend(loops.operands(value));
            }
        }
        new.sort_unstable();
        self.sweep.visit(loops, &new)?;
        Ok(values.iter().map(|&value| self.sweep.tangent(loops, value, 0)).collect())
    }
}

/// `op`, which is a kink, on the side that the `probes` of its arguments lead to.
fn one_sided(body: &mut Body, op: Op, mut arguments: [Value; 3], probes: [Value; 2]) -> Value {
    if let Some(k) = sign_argument(op) {
        arguments[k] = body.one_sided_sign(arguments[k], probes[k]);
    }
    let ([a, b, _], ordinary) = (arguments, body.apply(op, &arguments));
    Kink::of(op).map_or(ordinary, |kink| body.on_one_side(kink, [a, b], probes, ordinary))
}

/// A map with the same results, which also loads the `probes` of its `operands`.
fn one_sided_map(loops: &mut Loops, map: &Map, operands: &[Value], probes: &[Value]) -> Value {
    let (mut body, mut loads, mut seeds) = (Body::default(), Vec::new(), Vec::<(Value, Gradient)>::new());
    let (zero, mut copies) = (body.constant(0.0), Vec::<Value>::new());
    for instruction in map.body.instructions() {
        copies.push(match *instruction {
            Instruction::Load(load) => {
                let [value, probe] =
                    [operands[load], probes[load]].map(|of| loops.load(&mut body, &mut loads, of));
                let seed = (value, [(0, probe)].into());
                seeds.extend((probe != zero && !seeds.contains(&seed)).then_some(seed));
                value
            }
            Instruction::Apply(op, arguments) if is_kink(instruction) => {
                let arguments = arguments.map(|argument| copies[argument.index()]);
                let tangents = forward(&mut body, &seeds, &arguments[..2]);
                one_sided(&mut body, op, arguments, [0, 1].map(|k| *tangents[k].get(&0).unwrap_or(&zero)))
            }
            other => body.copy(other, &copies),
        });
    }
    body.seal();
    let (rows, results) = (map.rows, map.results.iter().map(|result| copies[result.index()]).collect());
    loops.add(NodeKind::Map(Map { rows, body, results }.into()), loads.into_iter().map(|load| (load, rows)))
}
