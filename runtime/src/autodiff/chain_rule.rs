//! The chain rule for one operation, in both directions. A derivative that no path reaches is absent, not zero.

use std::collections::BTreeMap;

use crate::ir::{Body, Instruction, Value};
use crate::ops::Op;

/// The derivatives of one value, by whatever the caller numbers: lanes, columns or outputs.
pub type Gradient = BTreeMap<u32, Value>;

/// A partial derivative as two multipliers: the reciprocal of a divisor, or 1, and then a factor.
///
/// They are applied in turn, as their product alone may be out of range.
type SplitPartial = [Value; 2];

/// An operation, linearized.
pub enum Rule {
    /// The derivative is chosen like the value, so the arm that is not taken cannot contribute a NaN.
    Select { test: Value, yes: Value, no: Value },
    /// Each argument that passes its derivative on, with its partial. A repeated one comes once if it can.
    Linear(Vec<(Value, SplitPartial)>),
}

impl Rule {
    /// `None` for a load, a constant or a list.
    pub fn of(body: &mut Body, value: Value) -> Option<Self> {
        if let Instruction::Call(output, list) = body.instructions()[value.index()] {
            let (one, partials) = (body.constant(1.0), body.call_partials(output, list));
            return Some(Self::Linear(
                partials.into_iter().map(|(of, partial)| (of, [one, partial])).collect(),
            ));
        }
        let Instruction::Apply(op, arguments) = body.instructions()[value.index()] else { return None };
        if let (Op::Select, [test, yes, no]) = (op, arguments) {
            return Some(Self::Select { test, yes, no });
        }
        let mut terms: Vec<(Value, SplitPartial)> = Vec::new();
        for (argument, partial) in arguments.into_iter().zip(body.partials(op, arguments, value)) {
            let Some([inverse, factor]) = partial else { continue };
            match terms.iter_mut().find(|(known, [same, _])| (*known, *same) == (argument, inverse)) {
                Some((_, [_, sum])) => *sum = body.apply(Op::ADD, &[*sum, factor]),
                None => terms.push((argument, [inverse, factor])),
            }
        }
        Some(Self::Linear(terms))
    }

    /// The same rule with `change` applied to its test or its multipliers.
    pub fn with_coefficients(self, mut change: impl FnMut(Value) -> Value) -> Self {
        match self {
            Self::Select { test, yes, no } => Self::Select { test: change(test), yes, no },
            Self::Linear(terms) => {
                Self::Linear(terms.into_iter().map(|(of, partial)| (of, partial.map(&mut change))).collect())
            }
        }
    }

    /// Reverse mode: what the `adjoint` of the result adds to that of each argument.
    pub fn pull_back(&self, body: &mut Body, adjoint: Value) -> Vec<(Value, Value)> {
        match *self {
            Self::Select { test, yes, no } => {
                let zero = body.constant(0.0);
                let arms = [(yes, [test, adjoint, zero]), (no, [test, zero, adjoint])];
                arms.map(|(arm, choices)| (arm, body.apply(Op::Select, &choices))).into()
            }
            Self::Linear(ref terms) => {
                terms.iter().map(|(argument, partial)| (*argument, times(body, adjoint, partial))).collect()
            }
        }
    }
}

/// Forward mode: the tangents of the values that a sweep has passed.
pub struct Tangents {
    of: Vec<Gradient>,
    /// The tangents of quotients, with their last factor apart. In `ln(1 / x)` the product alone may be out of range.
    quotients: BTreeMap<Value, (Gradient, Value)>,
}

impl Tangents {
    /// For the first `values` of a body, all constant so far.
    pub fn new(values: usize) -> Self {
        Self { of: vec![Gradient::new(); values], quotients: BTreeMap::new() }
    }

    /// Makes room for values that have been added since.
    pub fn grow(&mut self, values: usize) {
        self.of.resize_with(values, Gradient::new);
    }

    pub fn get(&self, value: Value) -> &Gradient {
        &self.of[value.index()]
    }

    pub fn is_active(&self, value: Value) -> bool {
        !self.get(value).is_empty()
    }

    pub fn add(&mut self, body: &mut Body, value: Value, term: Gradient) {
        accumulate(body, &mut self.of[value.index()], term);
    }

    /// Gives `value` the tangent that `rule` makes from those of its arguments.
    pub fn push_forward(&mut self, body: &mut Body, value: Value, rule: Rule) {
        let tangent = match rule {
            Rule::Select { test, yes, no } => {
                let (zero, arms) = (body.constant(0.0), [self.get(yes), self.get(no)]);
                let choose = |&key: &u32| {
                    let [yes, no] = arms.map(|arm| arm.get(&key).copied().unwrap_or(zero));
                    (key, body.apply(Op::Select, &[test, yes, no]))
                };
                arms.iter().flat_map(|arm| arm.keys()).map(choose).collect()
            }
            Rule::Linear(mut terms) => {
                terms.retain(|&(argument, _)| self.is_active(argument));
                self.combination(body, value, &terms)
            }
        };
        self.add(body, value, tangent);
    }

    fn combination(&mut self, body: &mut Body, value: Value, terms: &[(Value, SplitPartial)]) -> Gradient {
        match *terms {
            [(argument, [inverse, factor])] if body.as_constant(inverse).is_none() => {
                let divided = match self.quotients.get(&argument) {
                    Some((earlier, its_factor)) => {
                        let both = times(body, *its_factor, &[inverse]);
                        scaled(body, earlier, &[both])
                    }
                    None => scaled(body, self.get(argument), &[inverse]),
                };
                let tangent = scaled(body, &divided, &[factor]);
                self.quotients.insert(value, (divided, factor));
                tangent
            }
            [(a, [inverse, by_a]), (b, [same, by_b])] if inverse == same => {
                let (mut sum, term) =
                    (scaled(body, self.get(a), &[by_a]), scaled(body, self.get(b), &[by_b]));
                accumulate(body, &mut sum, term);
                scaled(body, &sum, &[inverse])
            }
            _ => terms.iter().fold(Gradient::new(), |mut sum, (argument, partial)| {
                let term = scaled(body, self.get(*argument), partial);
                accumulate(body, &mut sum, term);
                sum
            }),
        }
    }
}

fn times(body: &mut Body, derivative: Value, multipliers: &[Value]) -> Value {
    multipliers
        .iter()
        .fold(derivative, |product, &multiplier| body.apply(Op::STRONG_MUL, &[product, multiplier]))
}

pub fn scaled(body: &mut Body, gradient: &Gradient, multipliers: &[Value]) -> Gradient {
    gradient.iter().map(|(&key, &derivative)| (key, times(body, derivative, multipliers))).collect()
}

/// The sum of two derivatives. Unlike a sum of values, it need not keep the sign of a zero.
pub fn plus(body: &mut Body, a: Value, b: Value) -> Value {
    match [a, b].map(|term| body.as_constant(term) == Some(0.0)) {
        [true, _] => b,
        [_, true] => a,
        _ => body.apply(Op::ADD, &[a, b]),
    }
}

pub fn accumulate(body: &mut Body, sum: &mut Gradient, term: impl IntoIterator<Item = (u32, Value)>) {
    for (key, derivative) in term {
        sum.entry(key).and_modify(|sum| *sum = plus(body, *sum, derivative)).or_insert(derivative);
    }
}
