//! Finds the results of a map that are computed from its other results, as a cell's pressure is from its new state.
//!
//! Among time steps, each opaque result costs a dense tangent. A derived one need not be opaque, as its few edges can
//! start at those other results.

use crate::ir::{Body, Instruction, Map, Value};

/// A map for the derived ones among the results with these `numbers`, and whether each is derived. `None` if none is.
///
/// It loads the `operands` of `map`, and after them the results that are not derived. Only the `active` operands have
/// derivatives.
pub(super) fn split(
    map: &Map,
    numbers: &[usize],
    operands: usize,
    active: &[usize],
) -> Option<(Map, Vec<bool>)> {
    let instructions = map.body.instructions();
    let mut is_result = vec![false; instructions.len()];
    numbers.iter().for_each(|&number| is_result[map.results[number].index()] = true);
    // Whether each value depends on an active operand: by a path that passes no result, and by one that does.
    let mut paths: Vec<[bool; 2]> = Vec::with_capacity(instructions.len());
    for instruction in instructions {
        let extend = |[direct, indirect]: [bool; 2], of: &Value| match paths[of.index()] {
            [a, b] if is_result[of.index()] => [direct, indirect | a | b],
            [a, b] => [direct | a, indirect | b],
        };
        let is_active = matches!(instruction, Instruction::Load(load) if active.binary_search(load).is_ok());
        paths.push(instruction.arguments().iter().fold([is_active, false], extend));
    }
    let values = || numbers.iter().map(|&number| map.results[number]);
    let is_derived: Vec<bool> = values().map(|value| paths[value.index()] == [false, true]).collect();
    if !is_derived.contains(&true) {
        return None;
    }

    let among = |wanted: bool| {
        values().zip(&is_derived).filter(move |&(_, &is)| is == wanted).map(|(value, _)| value)
    };
    let mut loads = vec![None; instructions.len()];
    among(false).zip(operands..).for_each(|(value, load)| loads[value.index()] = Some(load));
    let (mut body, mut copies) = (Body::default(), Vec::new());
    for (&instruction, load) in instructions.iter().zip(loads) {
        copies.push(body.copy(load.map_or(instruction, Instruction::Load), &copies));
    }
    let results = among(true).map(|value| copies[value.index()]).collect();
    Some((Map { rows: map.rows, body, results }, is_derived))
}
