//! The derivative of one body. Equal bodies, as the links of a chain have, are differentiated only once.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use crate::autodiff::body::{forward, gradients};
use crate::autodiff::chain_rule::Gradient;
use crate::ir::{Body, Value};

/// A body to be differentiated.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct LocalFunction {
    pub(super) body: Body,
    /// The partials of its loads, by variable.
    pub(super) seeds: Vec<(Value, Gradient)>,
    /// Each result, and whether its partials are wanted.
    pub(super) results: Vec<(Value, bool)>,
    /// `None` unless the partials are second derivatives.
    pub(super) symmetries: Option<Vec<Symmetry>>,
}

/// Pairs of a variable and the place of a result, where the results are the gradient of one number by the variables.
pub(super) type Symmetry = Vec<(u32, usize)>;

/// The number of a result among the outputs, and each variable with the number of its partial.
pub(super) type LocalResult = (usize, Vec<(u32, usize)>);

/// A body that computes the results of a [`LocalFunction`] and their partials.
pub(super) struct LocalJacobian {
    pub(super) body: Body,
    /// For each of its loads, the function's.
    pub(super) loads: Vec<usize>,
    pub(super) outputs: Vec<Value>,
    pub(super) results: Vec<LocalResult>,
}

#[derive(Default)]
pub(super) struct LocalJacobians(FxHashMap<LocalFunction, LocalJacobian>);

impl LocalJacobians {
    pub(super) fn of(&mut self, mut function: LocalFunction) -> &LocalJacobian {
        let code = function.body.take_open();
        match self.0.entry(function) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let jacobian = differentiate(code, new.key());
                new.insert(jacobian)
            }
        }
    }
}

/// `code` is the function's body, which the derivative's instructions are appended to.
fn differentiate(
    mut code: Body,
    LocalFunction { seeds, results, symmetries, .. }: &LocalFunction,
) -> LocalJacobian {
    let wanted: Vec<Value> = results.iter().filter(|(_, is)| *is).map(|&(value, _)| value).collect();
    // In reverse, the second partial of a quotient would be formed alone, and could leave the range.
    let mode = if symmetries.is_some() { forward } else { gradients };
    let mut found = mode(&mut code, seeds, &wanted).into_iter();
    let mut gradients: Vec<Gradient> =
        results.iter().map(|own| own.1.then(|| found.next()).flatten().unwrap_or_default()).collect();
    symmetries.iter().flatten().for_each(|symmetry| mirror(symmetry, &mut gradients));

    // A first derivative is stored once for each use, as each may go straight to its place in the matrix.
    let (mut outputs, mut numbers) = (Vec::new(), FxHashMap::default());
    let mut number = |value: Value| {
        let number =
            if symmetries.is_some() { *numbers.entry(value).or_insert(outputs.len()) } else { outputs.len() };
        outputs.extend((number == outputs.len()).then_some(value));
        number
    };
    let numbered = |(&(value, _), gradient): (&(Value, bool), Gradient)| {
        (number(value), gradient.into_iter().map(|(variable, partial)| (variable, number(partial))).collect())
    };
    let results = results.iter().zip(gradients).map(numbered).collect();
    let (body, loads) = code.pruned(&mut outputs);
    LocalJacobian { body, loads, outputs, results }
}

/// Makes the two equal second partials of each pair of variables one value, so that the other's code is dead.
fn mirror(pairs: &Symmetry, gradients: &mut [Gradient]) {
    for (count, &(a, by_a)) in pairs.iter().enumerate() {
        for &(b, by_b) in &pairs[..count] {
            // The body is in the order of its values, so the earlier one needs none of the later one's code.
            if let (Some(&one), Some(&other)) = (gradients[by_a].get(&b), gradients[by_b].get(&a)) {
                gradients[by_a].insert(b, one.min(other));
                gradients[by_b].insert(a, one.min(other));
            }
        }
    }
}
