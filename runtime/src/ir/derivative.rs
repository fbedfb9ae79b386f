//! Differentiates a body by appending to it. A derivative that no path reaches is absent, not zero.

use std::collections::{BTreeMap, BTreeSet};

use super::{Body, Instruction, Value};
use crate::ops::Op;

/// Derivatives, by whatever the caller numbers: lanes, columns or outputs.
pub type Gradient = BTreeMap<u32, Value>;

/// What [`forward`] gives, by whichever mode needs clearly fewer operations.
///
/// In reverse, infinite slopes can meet in a sum before a zero could cancel them, so a close call goes forward.
pub fn gradients(body: &mut Body, seeds: &[(Value, Gradient)], results: &[Value]) -> Vec<Gradient> {
    /// A mode with so many times more sweeps is not even tried.
    const HOPELESS: usize = 16;
    let keys = seeds.iter().flat_map(|(_, seed)| seed.keys()).collect::<BTreeSet<_>>().len();
    let cost = |body: &Body, gradients: &[Gradient]| {
        let needed = body.needed_for(gradients.iter().flat_map(Gradient::values).chain(results).copied());
        body.instructions()
            .iter()
            .zip(needed)
            .filter(|(each, is_needed)| *is_needed && matches!(each, Instruction::Apply(..)))
            .count()
    };
    let ahead = (keys <= HOPELESS * results.len()).then(|| forward(body, seeds, results));
    let back = (keys > 1 && results.len() <= HOPELESS * keys).then(|| by_adjoints(body, seeds, results));
    match (ahead, back) {
        (Some(ahead), Some(back)) if 10 * cost(body, &back) > 8 * cost(body, &ahead) => ahead,
        (ahead, back) => back.or(ahead).unwrap_or_default(),
    }
}

fn by_adjoints(body: &mut Body, seeds: &[(Value, Gradient)], results: &[Value]) -> Vec<Gradient> {
    let one = body.constant(1.0);
    let ones: Vec<_> =
        results.iter().zip(0..).map(|(&result, number)| (result, [(number, one)].into())).collect();
    let sources: Vec<Value> = seeds.iter().map(|&(source, _)| source).collect();
    let mut gradients = vec![Gradient::new(); results.len()];
    for (adjoints, (_, seed)) in reverse(body, &ones, &sources).into_iter().zip(seeds) {
        for (result, adjoint) in adjoints {
            let term = scaled(body, seed, &[adjoint]);
            add(body, &mut gradients[result as usize], term);
        }
    }
    gradients
}

/// The gradients of `results`, given those of the values in `seeds`. All others among the loads are constant.
fn forward(body: &mut Body, seeds: &[(Value, Gradient)], results: &[Value]) -> Vec<Gradient> {
    let needed = body.needed_for(results.iter().copied());
    let mut gradients = vec![Gradient::new(); needed.len()];
    seeds.iter().for_each(|(value, seed)| add(body, &mut gradients[value.index()], seed.clone()));
    // The gradients of quotients, with their last factor apart. In `ln(1 / x)` the product alone may be out of range.
    let mut quotients: BTreeMap<Value, (Gradient, Value)> = BTreeMap::new();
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
            let mut terms = terms(body, op, arguments, Value::at(index));
            terms.retain(|(argument, _)| !gradients[argument.index()].is_empty());
            match terms[..] {
                [(argument, [inverse, factor])] if body.as_constant(inverse).is_none() => {
                    let divided = match quotients.get(&argument) {
                        Some((earlier, its_factor)) => {
                            let both = body.apply(Op::STRONG_MUL, &[*its_factor, inverse]);
                            scaled(body, earlier, &[both])
                        }
                        None => scaled(body, &gradients[argument.index()], &[inverse]),
                    };
                    gradient = scaled(body, &divided, &[factor]);
                    quotients.insert(Value::at(index), (divided, factor));
                }
                [(a, [inverse, by_a]), (b, [same, by_b])] if inverse == same => {
                    let mut sum = scaled(body, &gradients[a.index()], &[by_a]);
                    let term = scaled(body, &gradients[b.index()], &[by_b]);
                    add(body, &mut sum, term);
                    gradient = scaled(body, &sum, &[inverse]);
                }
                _ => terms.iter().for_each(|(argument, slope)| {
                    let term = scaled(body, &gradients[argument.index()], slope);
                    add(body, &mut gradient, term);
                }),
            }
        }
        add(body, &mut gradients[index], gradient);
    }
    results.iter().map(|result| gradients[result.index()].clone()).collect()
}

/// The adjoints of `sources`, given those of the values in `seeds`.
fn reverse(body: &mut Body, seeds: &[(Value, Gradient)], sources: &[Value]) -> Vec<Gradient> {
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
                let term = scaled(body, &adjoint, &slope);
                add(body, &mut adjoints[argument.index()], term);
            }
        }
    }
    sources.iter().map(|source| adjoints[source.index()].clone()).collect()
}

/// Each argument that passes its derivative on, with its slope's multipliers. A repeated one comes once if it can.
pub fn terms(body: &mut Body, op: Op, arguments: [Value; 3], result: Value) -> Vec<(Value, [Value; 2])> {
    let mut terms: Vec<(Value, [Value; 2])> = Vec::new();
    for (argument, slope) in arguments.into_iter().zip(body.slopes(op, arguments, result)) {
        let Some([inverse, factor]) = slope else { continue };
        match terms.iter_mut().find(|(known, [same, _])| (*known, *same) == (argument, inverse)) {
            Some((_, [_, sum])) => *sum = body.apply(Op::ADD, &[*sum, factor]),
            None => terms.push((argument, [inverse, factor])),
        }
    }
    terms
}

fn scaled(body: &mut Body, gradient: &Gradient, multipliers: &[Value]) -> Gradient {
    let mut times = |value, multiplier: &Value| body.apply(Op::STRONG_MUL, &[value, *multiplier]);
    gradient.iter().map(|(&key, &value)| (key, multipliers.iter().fold(value, &mut times))).collect()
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
