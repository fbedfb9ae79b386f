//! Spreads the variables of a long body over rows: each row carries one tangent through the same values.
//!
//! A link of a chain is a map of one row, which would leave most of a vector idle, and whose derivative would be as many
//! times longer as it has variables. Spread out, it fills the vector, and is about three times as long.

use crate::ir::{Instruction, Map};

/// The rows that a processor computes at once.
const VECTOR: usize = 4;
/// In a shorter body, loading a seed for each pair of operand and variable would cost more than is saved.
const SHORTEST_BODY: usize = 200;

/// A bit for each variable.
pub(super) type VariableSet = u128;

/// The variables that reach each of the `wanted` results, if `map` is quicker with its variables spread over rows.
///
/// `seeds` are the pairs of a load and one of the `variables` that it depends on.
pub(super) fn if_quicker(
    map: &Map,
    wanted: &[usize],
    (rows, variables): (usize, usize),
    seeds: impl Iterator<Item = (usize, u32)>,
) -> Option<Vec<VariableSet>> {
    let instructions = map.body.instructions();
    if rows >= VECTOR
        || instructions.len() < SHORTEST_BODY
        || !(2..=VariableSet::BITS as usize).contains(&variables)
    {
        return None;
    }
    let mut of_loads: Vec<VariableSet> = Vec::new();
    for (load, variable) in seeds {
        of_loads.resize(of_loads.len().max(load + 1), 0);
        of_loads[load] |= 1 << variable;
    }
    let (mut sets, mut active, mut partials) = (Vec::with_capacity(instructions.len()), 0, 0);
    for instruction in instructions {
        let set: VariableSet = match *instruction {
            Instruction::Load(load) => of_loads.get(load).copied().unwrap_or(0),
            Instruction::Constant(_) => 0,
            Instruction::Apply(op, arguments) => {
                let carriers = arguments.iter().zip(op.has_partials()).filter(|&(_, has)| has);
                carriers.fold(0, |set, (argument, _)| set | sets[argument.index()])
            }
            // Each row would repeat the call.
            Instruction::List(_) | Instruction::Call(..) => return None,
        };
        sets.push(set);
        (active, partials) = (active + usize::from(set != 0), partials + set.count_ones() as usize);
    }
    // A derivative takes about two instructions, forward for each variable and in reverse for each result.
    let together = instructions.len() + 2 * partials.min(active * wanted.len());
    let spread = (rows * variables).div_ceil(VECTOR) * (instructions.len() + 2 * active);
    (spread <= together).then(|| wanted.iter().map(|&number| sets[map.results[number].index()]).collect())
}
