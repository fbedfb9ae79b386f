//! Computations on whole vectors of reals. They know nothing of shapes, element types or devices.
//!
//! A graph is a [`Body`] whose values are vectors. Its operations work element by element, its constants
//! fit any length, and each of its loads is a [`Link`]: an input, or something that moves elements about.
//! Derivatives are appended to the same graph, so they can be differentiated again.

mod derivative;
mod lower;
mod pattern;
mod positions;
mod schedule;
mod tiling;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use lower::{Constants, Layout};
pub(crate) use lower::{Lowered, lower};
pub use pattern::Spread;
pub use positions::{Inverse, Positions, Run};

use crate::ir::{Body, Instruction, Value};
use crate::ops::Op;

/// A longer sum is split into sums of this length, which can run side by side and lose fewer digits.
const LONGEST_SUM: usize = 512;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Link {
    kind: Kind,
    /// Each with its length.
    operands: SmallVec<[(Value, usize); 1]>,
}

/// All but `Source` are linear in their operands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Kind {
    /// One real part of each element of an input.
    Source {
        input: usize,
        plane: usize,
        len: usize,
    },
    Gather(Positions),
    Concat,
    /// The sum of each span between these starts.
    Sum(Positions),
}

impl Link {
    fn len(&self) -> usize {
        match &self.kind {
            Kind::Source { len, .. } => *len,
            Kind::Gather(positions) => positions.len(),
            Kind::Concat => self.operands.iter().map(|(_, len)| len).sum(),
            Kind::Sum(starts) => starts.len() - 1,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Graph {
    body: Body,
    links: Vec<Link>,
    known: FxHashMap<Link, Value>,
}

impl Graph {
    /// For operations element by element. Its loads belong to the graph.
    pub fn body(&mut self) -> &mut Body {
        &mut self.body
    }

    pub fn constant(&mut self, value: f64) -> Value {
        self.body.constant(value)
    }

    pub fn apply(&mut self, op: Op, arguments: &[Value]) -> Value {
        self.body.apply(op, arguments)
    }

    /// The planes of an input.
    pub fn sources(&mut self, input: usize, layout: Layout) -> Vec<Value> {
        (0..layout.planes())
            .map(|plane| self.link(Kind::Source { input, plane, len: layout.len }, []))
            .collect()
    }

    /// The elements at `positions` of `value`, which has `len`.
    pub fn gather(&mut self, value: Value, len: usize, positions: &Positions) -> Value {
        self.link(Kind::Gather(positions.clone()), [(value, len)])
    }

    pub fn gather_each(&mut self, values: &[Value], len: usize, positions: &Positions) -> Vec<Value> {
        values.iter().map(|&value| self.gather(value, len, positions)).collect()
    }

    pub fn sum_each(&mut self, values: &[Value], starts: &Positions) -> Vec<Value> {
        values.iter().map(|&value| self.sum(value, starts)).collect()
    }

    pub fn concat(&mut self, pieces: impl IntoIterator<Item = (Value, usize)>) -> Value {
        self.link(Kind::Concat, pieces.into_iter().filter(|&(_, len)| len > 0))
    }

    /// The sum of each span between `starts`. The first is 0, and the last is the length of `value`.
    pub fn sum(&mut self, value: Value, starts: &Positions) -> Value {
        let len = starts.at(starts.len() - 1).unwrap_or(0);
        if starts.spans().all(|span| span.len() <= LONGEST_SUM) {
            return self.link(Kind::Sum(starts.clone()), [(value, len)]);
        }
        let pieces =
            Positions::listed(starts.spans().flat_map(|span| span.step_by(LONGEST_SUM)).chain([len]));
        let ends = starts.spans().scan(0, |end, span| {
            *end += span.len().div_ceil(LONGEST_SUM);
            Some(*end)
        });
        let partial = self.link(Kind::Sum(pieces), [(value, len)]);
        self.sum(partial, &Positions::listed([0].into_iter().chain(ends)))
    }

    /// Adds up the `len` elements of `value` at the positions that `inverse` was made from.
    pub fn scatter(&mut self, value: Value, len: usize, inverse: &Inverse) -> Value {
        let sorted = self.gather(value, len, &inverse.rows);
        inverse.starts.as_ref().map_or(sorted, |starts| self.sum(sorted, starts))
    }

    fn link(&mut self, kind: Kind, operands: impl IntoIterator<Item = (Value, usize)>) -> Value {
        let link = Link { kind, operands: operands.into_iter().collect() };
        let is_nothing = |&(value, len): &(Value, usize)| len == 0 || self.is_zero(value);
        match (&link.kind, &link.operands[..]) {
            _ if link.len() == 0 => return self.constant(0.0),
            (Kind::Source { .. }, _) => {}
            (_, operands) if operands.iter().all(is_nothing) => return self.constant(0.0),
            (Kind::Concat, &[(value, _)]) => return value,
            (Kind::Gather(at), &[(value, len)]) if at.is_identity() && at.len() == len => return value,
            (Kind::Gather(at), &[(value, _)]) if self.is_constant(value) && !at.has_holes() => return value,
            _ => {}
        }
        *self.known.entry(link).or_insert_with_key(|link| {
            self.links.push(link.clone());
            self.body.load(self.links.len() - 1)
        })
    }

    fn is_constant(&self, value: Value) -> bool {
        self.body.as_constant(value).is_some()
    }

    fn is_zero(&self, value: Value) -> bool {
        self.instruction(value) == Instruction::Constant(0)
    }

    fn instruction(&self, value: Value) -> Instruction {
        self.body.instructions()[value.index()]
    }

    fn link_of(&self, value: Value) -> Option<&Link> {
        if let Instruction::Load(link) = self.instruction(value) { Some(&self.links[link]) } else { None }
    }

    fn size(&self) -> usize {
        self.body.instructions().len()
    }

    fn operands(&self, value: Value) -> SmallVec<[Value; 3]> {
        match self.link_of(value) {
            Some(link) => link.operands.iter().map(|&(operand, _)| operand).collect(),
            None => self.instruction(value).arguments().into(),
        }
    }

    /// What `results` are computed from, themselves included. Each comes after its operands.
    fn cone(&self, results: impl IntoIterator<Item = Value>) -> Vec<Value> {
        let mut needed = vec![false; self.size()];
        results.into_iter().for_each(|result| needed[result.index()] = true);
        for value in (0..self.size()).rev().map(Value::at) {
            if needed[value.index()] {
                self.operands(value).iter().for_each(|operand| needed[operand.index()] = true);
            }
        }
        (0..self.size()).filter(|&index| needed[index]).map(Value::at).collect()
    }

    /// The length of each value, and 0 for a constant.
    fn lens(&self) -> Vec<usize> {
        let mut lens: Vec<usize> = Vec::with_capacity(self.size());
        for value in (0..self.size()).map(Value::at) {
            let of_operands = || self.operands(value).iter().map(|operand| lens[operand.index()]).max();
            lens.push(self.link_of(value).map(Link::len).or_else(of_operands).unwrap_or(0));
        }
        lens
    }

    /// Appends what `results` need of `other`, given the planes of its inputs. Returns them as they are here.
    pub fn inline(&mut self, other: &Self, results: &[Value], inputs: &[&[Value]]) -> Vec<Value> {
        let mut copies = vec![Value::at(0); other.size()];
        for value in other.cone(results.iter().copied()) {
            let copy = |old: Value| copies[old.index()];
            copies[value.index()] = match other.instruction(value) {
                Instruction::Constant(bits) => self.constant(f64::from_bits(bits)),
                Instruction::Apply(op, arguments) => self.apply(op, &arguments.map(copy)),
                Instruction::Load(link) => match &other.links[link] {
                    Link { kind: Kind::Source { input, plane, .. }, .. } => inputs[*input][*plane],
                    Link { kind, operands } => {
                        self.link(kind.clone(), operands.iter().map(|&(old, len)| (copy(old), len)))
                    }
                },
            };
        }
        results.iter().map(|result| copies[result.index()]).collect()
    }
}
