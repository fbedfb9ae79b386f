//! Differentiates a body by appending to it. A derivative that no path reaches is absent, not zero.

use std::collections::BTreeMap;

use super::{Body, Instruction, Value};
use crate::number::Op;

/// Derivatives, by whatever the caller numbers: lanes, columns or outputs.
pub type Gradient = BTreeMap<u32, Value>;

/// The gradients of `results`, given those of the values in `seeds`. All others among the loads are constant.
pub fn forward(body: &mut Body, seeds: &[(Value, Gradient)], results: &[Value]) -> Vec<Gradient> {
    let needed = body.needed_for(results.iter().copied());
    let mut gradients = vec![Gradient::new(); needed.len()];
    seeds.iter().for_each(|(value, seed)| add(body, &mut gradients[value.index()], seed.clone()));
    for index in (0..needed.len()).filter(|&index| needed[index]) {
        let Instruction::Apply(op, arguments) = body.instructions()[index] else { continue };
        let [_, yes, no] = arguments.map(|argument| &gradients[argument.index()]);
        let mut gradient = Gradient::new();
        if op == Op::Select {
            let zero = body.constant(0.0);
            for key in yes.keys().chain(no.keys()) {
                let [yes, no] = [yes, no].map(|arm| arm.get(key).copied().unwrap_or(zero));
                gradient.insert(*key, body.apply(Op::Select, &[arguments[0], yes, no]));
            }
        } else {
            for (argument, slope) in terms(body, op, arguments, Value::at(index)) {
                let term = scaled(body, &gradients[argument.index()], slope);
                add(body, &mut gradient, term);
            }
        }
        add(body, &mut gradients[index], gradient);
    }
    results.iter().map(|result| gradients[result.index()].clone()).collect()
}

/// The adjoints of `sources`, given those of the values in `seeds`.
pub fn reverse(body: &mut Body, seeds: &[(Value, Gradient)], sources: &[Value]) -> Vec<Gradient> {
    let mut adjoints = vec![Gradient::new(); body.instructions().len()];
    seeds.iter().for_each(|(value, seed)| add(body, &mut adjoints[value.index()], seed.clone()));
    for index in (0..adjoints.len()).rev() {
        let Instruction::Apply(op, arguments) = body.instructions()[index] else { continue };
        let adjoint = adjoints[index].clone();
        if adjoint.is_empty() {
            continue;
        }
        if op == Op::Select {
            let ([test, yes, no], zero) = (arguments, body.constant(0.0));
            for (&key, &whole) in &adjoint {
                for (arm, choices) in [(yes, [test, whole, zero]), (no, [test, zero, whole])] {
                    let part = body.apply(Op::Select, &choices);
                    add(body, &mut adjoints[arm.index()], [(key, part)].into());
                }
            }
        } else {
            for (argument, slope) in terms(body, op, arguments, Value::at(index)) {
                let term = scaled(body, &adjoint, slope);
                add(body, &mut adjoints[argument.index()], term);
            }
        }
    }
    sources.iter().map(|source| adjoints[source.index()].clone()).collect()
}

/// Each argument that passes its derivative on, with its slope. A repeated one comes once.
fn terms(body: &mut Body, op: Op, arguments: [Value; 3], result: Value) -> Vec<(Value, Value)> {
    let mut terms: Vec<(Value, Value)> = Vec::new();
    for (argument, slope) in arguments.into_iter().zip(body.slopes(op, arguments, result)) {
        let Some(slope) = slope else { continue };
        match terms.iter_mut().find(|(known, _)| *known == argument) {
            Some((_, sum)) => *sum = body.apply(Op::ADD, &[*sum, slope]),
            None => terms.push((argument, slope)),
        }
    }
    terms
}

fn scaled(body: &mut Body, gradient: &Gradient, slope: Value) -> Gradient {
    gradient.iter().map(|(&key, &value)| (key, body.apply(Op::TIMES, &[value, slope]))).collect()
}

fn add(body: &mut Body, sum: &mut Gradient, term: Gradient) {
    for (key, value) in term {
        let earlier = sum.entry(key).or_insert_with(|| body.constant(0.0));
        *earlier = match [*earlier, value].map(|part| body.as_constant(part) == Some(0.0)) {
            [true, _] => value,
            [_, true] => *earlier,
            _ => body.apply(Op::ADD, &[*earlier, value]),
        };
    }
}
