//! Forward and reverse sweeps over the body of one loop. The derivative's code is appended to that body.

use std::collections::BTreeSet;

use super::chain_rule::{Gradient, Rule, Tangents, accumulate, scaled};
use crate::ir::{Body, Instruction, Value};

/// The tangents of `results`, given those of the values in `seeds`. All other loads are constant.
pub fn forward(body: &mut Body, seeds: &[(Value, Gradient)], results: &[Value]) -> Vec<Gradient> {
    let needed = body.needed_for(results.iter().copied());
    let mut tangents = Tangents::new(needed.len());
    seeds.iter().for_each(|(value, seed)| tangents.add(body, *value, seed.clone()));
    for value in (0..needed.len()).filter(|&index| needed[index]).map(Value::at) {
        let is_active = match body.instructions()[value.index()] {
            Instruction::Call(_, list) => body.items(list).into_iter().any(|of| tangents.is_active(of)),
            other => other.arguments().iter().any(|&of| tangents.is_active(of)),
        };
        if is_active && let Some(rule) = Rule::of(body, value) {
            tangents.push_forward(body, value, rule);
        }
    }
    results.iter().map(|&result| tangents.get(result).clone()).collect()
}

/// The adjoints of `sources`, given those of the values in `seeds`.
pub fn reverse(body: &mut Body, seeds: &[(Value, Gradient)], sources: &[Value]) -> Vec<Gradient> {
    let mut adjoints = vec![Gradient::new(); body.instructions().len()];
    seeds.iter().for_each(|(value, seed)| accumulate(body, &mut adjoints[value.index()], seed.clone()));
    for index in (0..adjoints.len()).rev() {
        let own = adjoints[index].clone();
        let Some(rule) = (!own.is_empty()).then(|| Rule::of(body, Value::at(index))).flatten() else {
            continue;
        };
        for (key, adjoint) in own {
            for (argument, term) in rule.pull_back(body, adjoint) {
                accumulate(body, &mut adjoints[argument.index()], [(key, term)]);
            }
        }
    }
    sources.iter().map(|source| adjoints[source.index()].clone()).collect()
}

/// What [`forward`] gives, by whichever mode needs clearly fewer operations.
///
/// In reverse, infinite partials can meet in a sum before a zero could cancel them, so a close call goes forward.
pub fn gradients(body: &mut Body, seeds: &[(Value, Gradient)], results: &[Value]) -> Vec<Gradient> {
    /// A mode with so many times more sweeps is not even tried.
    const HOPELESS: usize = 16;
    // A flux is often a result with both signs. It takes one sweep.
    let unsigned: Vec<Value> =
        results.iter().map(|&result| body.negation_of(result).unwrap_or(result)).collect();
    let distinct = Vec::from_iter(BTreeSet::from_iter(unsigned.iter().copied()));

    let keys = seeds.iter().flat_map(|(_, seed)| seed.keys()).collect::<BTreeSet<_>>().len();
    let cost = |body: &Body, gradients: &[Gradient]| {
        let needed = body.needed_for(gradients.iter().flat_map(Gradient::values).chain(results).copied());
        let is_work =
            |(each, is_needed): &(&Instruction, bool)| *is_needed && matches!(each, Instruction::Apply(..));
        body.instructions().iter().zip(needed).filter(is_work).count()
    };
    let ahead = (keys <= HOPELESS * distinct.len()).then(|| forward(body, seeds, &distinct));
    let back = (keys > 1 && distinct.len() <= HOPELESS * keys).then(|| by_adjoints(body, seeds, &distinct));
    let chosen = match (ahead, back) {
        (Some(ahead), Some(back)) if 10 * cost(body, &back) > 8 * cost(body, &ahead) => ahead,
        (ahead, back) => back.or(ahead).unwrap_or_default(),
    };
    let signed = |(&result, inner): (&Value, Value)| {
        let sign = body.constant(if result == inner { 1.0 } else { -1.0 });
        scaled(body, &chosen[distinct.partition_point(|&other| other < inner)], &[sign])
    };
    results.iter().zip(unsigned).map(signed).collect()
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
            accumulate(body, &mut gradients[result as usize], term);
        }
    }
    gradients
}
