//! The loop IR: a dataflow graph whose values are whole vectors of reals.
//!
//! Loop code and array code both become [`Loops`]. It is a [`Body`] in which an operation works element by element,
//! a constant fits any length, and each load is a [`Node`]. `y[i] = x[i] * x[i + 1]` for `i` in `0..99` prints as
//!
//! ```text
//! v0 = input 0.0 [100]
//! v1 = gather v0 at 0..99 [99]
//! v2 = gather v0 at 1..100 [99]
//! v3 = map v1 v2 [99]
//!     t0 = operand 0
//!     t1 = operand 1
//!     t2 = mul t0 t1
//!     yield t2
//! v4 = result 0 of v3 [99]
//! ```
//!
//! A graph only grows. A transform appends to it and returns the new values, and a pass that reads it starts from the
//! values that are wanted, so dead code needs no pass of its own.

mod builder;
mod fusion;
mod lookups;
mod node;
mod print;
#[cfg(test)]
mod tests;
mod verify;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use builder::{Builder, Column, FEWEST_FOR_LITERALS, transposed};
pub use node::{Layout, Map, Node, NodeKind, Slot, Vector};

use super::{Body, Instruction, Inverse, Positions, Routine, Value};
use crate::base::Error;
use crate::ops::{LookupPool, Op};
use node::ByAddress;

/// One thread adds up a segment. A longer one is summed in rounds, which run in parallel and lose fewer digits.
const LONGEST_SEGMENT: usize = 512;

#[derive(Clone, Debug, Default)]
pub struct Loops {
    body: Body,
    nodes: Vec<Node>,
    interned: FxHashMap<Node, Value>,
    lookups: LookupPool,
    /// What the calls in its maps run.
    pub routines: Vec<Arc<dyn Routine>>,
}

/// Adding to the graph.
impl Loops {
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
    pub fn input(&mut self, input: usize, layout: Layout) -> Vec<Value> {
        let plane = |plane| self.add(NodeKind::Input { input, plane, len: layout.len }, []);
        (0..layout.planes()).map(plane).collect()
    }

    pub fn table(&mut self, numbers: Vec<f64>) -> Value {
        self.add(NodeKind::Table(numbers.into()), [])
    }

    /// The elements at `positions` of `value`, which has `len`.
    pub fn gather(&mut self, value: Value, len: usize, positions: &Positions) -> Value {
        if positions.is_identity() && positions.len() == len {
            return value;
        }
        let Some(Node { kind: NodeKind::Pick(slots), operands }) = self.node(value).cloned() else {
            return self.add(NodeKind::Gather(positions.clone()), [(value, len)]);
        };
        let (hole, zero) = (Slot::new(operands.len(), 0), (self.constant(0.0), 1));
        let slots = positions.iter().map(|at| at.map_or(hole, |at| slots[at])).collect();
        self.pick(slots, |vector| operands.get(vector).copied().unwrap_or(zero))
    }

    pub fn gather_each(&mut self, values: &[Value], len: usize, positions: &Positions) -> Vec<Value> {
        values.iter().map(|&value| self.gather(value, len, positions)).collect()
    }

    /// The vector of these `slots`. `vector` says which vector each of their numbers stands for.
    pub fn pick(&mut self, mut slots: Vec<Slot>, vector: impl Fn(usize) -> Vector) -> Value {
        let (mut operands, mut numbers) = (Vec::new(), FxHashMap::default());
        // A cache of `numbers`, by the low bits of the key.
        let mut latest = [(u32::MAX, 0); 64];
        for slot in &mut slots {
            let cached = &mut latest[slot.vector as usize % 64];
            if cached.0 != slot.vector {
                let number = numbers.entry(slot.vector).or_insert_with(|| {
                    operands.push(vector(slot.vector as usize));
                    operands.len() as u32 - 1
                });
                *cached = (slot.vector, *number);
            }
            slot.vector = cached.1;
        }
        self.add(NodeKind::Pick(slots.into()), operands)
    }

    /// The same, as a gather if all `slots` are of one vector.
    pub fn read(&mut self, slots: Vec<Slot>, vectors: &[Vector]) -> Value {
        match slots.first().filter(|first| slots.iter().all(|slot| slot.vector == first.vector)) {
            Some(first) => {
                let (value, len) = vectors[first.vector as usize];
                self.gather(value, len, &Positions::from_table(slots.iter().map(|slot| slot.index).collect()))
            }
            None => self.pick(slots, |vector| vectors[vector]),
        }
    }

    pub fn concat(&mut self, pieces: impl IntoIterator<Item = Vector>) -> Value {
        self.add(NodeKind::Concat, pieces.into_iter().filter(|&(_, len)| len > 0))
    }

    /// The sum of each segment between `starts`. The first is 0, and the last is the length of `value`.
    pub fn sum(&mut self, value: Value, starts: &Positions) -> Value {
        let len = starts.at(starts.len() - 1).unwrap_or(0);
        if starts.spans().all(|span| span.len() <= LONGEST_SEGMENT) {
            return self.add(NodeKind::Sum(starts.clone()), [(value, len)]);
        }
        let pieces =
            Positions::listed(starts.spans().flat_map(|span| span.step_by(LONGEST_SEGMENT)).chain([len]));
        let ends = starts.spans().scan(0, |end, span| {
            *end += span.len().div_ceil(LONGEST_SEGMENT);
            Some(*end)
        });
        let partial = self.add(NodeKind::Sum(pieces), [(value, len)]);
        self.sum(partial, &Positions::listed([0].into_iter().chain(ends)))
    }

    pub fn sum_each(&mut self, values: &[Value], starts: &Positions) -> Vec<Value> {
        values.iter().map(|&value| self.sum(value, starts)).collect()
    }

    /// Adds up the `len` elements of `value` at the positions that `inverse` was made from.
    pub fn scatter(&mut self, value: Value, len: usize, inverse: &Inverse) -> Value {
        let sorted = self.gather(value, len, &inverse.rows);
        inverse.starts.as_ref().map_or(sorted, |starts| self.sum(sorted, starts))
    }

    /// What stands for `value` in the `body` of a map: a literal, or a load of one of its `operands`.
    pub fn load(&self, body: &mut Body, operands: &mut Vec<Value>, value: Value) -> Value {
        if let Some(literal) = self.as_constant(value) {
            return body.constant(literal);
        }
        let load = operands.iter().position(|&operand| operand == value).unwrap_or(operands.len());
        operands.extend((load == operands.len()).then_some(value));
        body.load(load)
    }

    /// Runs `map` over `operands`, and returns a vector for each of its results.
    pub fn map(&mut self, mut map: Map, operands: &[Value]) -> Vec<Value> {
        map.body.seal();
        let (rows, map) = (map.rows, ByAddress::from(map));
        let node = self.add(NodeKind::Map(map.clone()), operands.iter().map(|&operand| (operand, rows)));
        let result = |(number, &result)| match map.body.as_constant(result) {
            Some(constant) => self.constant(constant),
            None => self.add(NodeKind::Result(number), [(node, rows)]),
        };
        map.results.iter().enumerate().map(result).collect()
    }

    /// Adds any node, unless its value is there already.
    pub fn add(&mut self, kind: NodeKind, operands: impl IntoIterator<Item = Vector>) -> Value {
        let node = Node { kind, operands: operands.into_iter().collect() };
        let is_nothing = |&(value, len): &Vector| len == 0 || self.is_zero(value);
        match (&node.kind, &node.operands[..]) {
            _ if node.len() == 0 => return self.constant(0.0),
            (NodeKind::Input { .. }, _) => {}
            (NodeKind::Table(_) | NodeKind::Map(_) | NodeKind::Result(_), _) => return self.push(node),
            (_, operands) if operands.iter().all(is_nothing) => return self.constant(0.0),
            (NodeKind::Pick(_), &[(value, _)]) if self.is_constant(value) => return value,
            (NodeKind::Pick(_), _) => return self.push(node),
            (NodeKind::Concat, &[(value, _)]) => return value,
            (NodeKind::Gather(at), &[(value, len)]) if at.is_identity() && at.len() == len => return value,
            (NodeKind::Gather(at), &[(value, _)]) if self.is_constant(value) && !at.has_holes() => {
                return value;
            }
            _ => {}
        }
        self.interned.get(&node).copied().unwrap_or_else(|| {
            let value = self.push(node.clone());
            self.interned.insert(node, value);
            value
        })
    }

    fn push(&mut self, node: Node) -> Value {
        self.nodes.push(node);
        self.body.load(self.nodes.len() - 1)
    }

    /// The same operation as `value`, on what `replace` gives for each operand.
    pub fn with_operands(&mut self, value: Value, replace: impl Fn(Value) -> Value) -> Value {
        match (self.instruction(value), self.node(value).cloned()) {
            _ if self.operands(value).iter().all(|&operand| replace(operand) == operand) => value,
            (Instruction::Apply(op, arguments), _) => self.apply(op, &arguments.map(replace)),
            (_, Some(Node { kind, operands })) => {
                self.add(kind, operands.into_iter().map(|(old, len)| (replace(old), len)))
            }
            (_, None) => value,
        }
    }

    /// Appends what `results` need of `other`, given the planes of its inputs. Returns them as they are here.
    pub fn inline(&mut self, other: &Self, results: &[Value], inputs: &[&[Value]]) -> Vec<Value> {
        let (mut copies, shift) = (vec![Value::at(0); other.size()], self.lookups.absorb(&other.lookups));
        for value in other.live(results.iter().copied()) {
            let copy = |old: Value| copies[old.index()];
            copies[value.index()] = match other.instruction(value) {
                Instruction::Constant(bits) => self.constant(f64::from_bits(bits)),
                Instruction::Apply(op, arguments) => {
                    lookups::apply_shifted(&mut self.body, &self.lookups, shift, op, arguments.map(copy))
                }
                Instruction::List(_) | Instruction::Call(..) => unreachable!("only a map holds calls"),
                Instruction::Load(node) => match &other.nodes[node] {
                    Node { kind: NodeKind::Input { input, plane, .. }, .. } => inputs[*input][*plane],
                    Node { kind: NodeKind::Map(map), .. } if shift > 0 && map.body.has_lookups() => {
                        unreachable!("only graphs of arrays are inlined, and they have no maps")
                    }
                    Node { kind, operands } => {
                        self.add(kind.clone(), operands.iter().map(|&(old, len)| (copy(old), len)))
                    }
                },
            };
        }
        results.iter().map(|result| copies[result.index()]).collect()
    }
}

/// Reading the graph.
impl Loops {
    /// The number of values.
    pub fn size(&self) -> usize {
        self.body.instructions().len()
    }

    pub fn instruction(&self, value: Value) -> Instruction {
        self.body.instructions()[value.index()]
    }

    /// `None` for a constant, and for an operation element by element.
    pub fn node(&self, value: Value) -> Option<&Node> {
        if let Instruction::Load(node) = self.instruction(value) { Some(&self.nodes[node]) } else { None }
    }

    pub fn kind(&self, value: Value) -> Option<&NodeKind> {
        self.node(value).map(|node| &node.kind)
    }

    pub fn as_constant(&self, value: Value) -> Option<f64> {
        self.body.as_constant(value)
    }

    pub fn is_constant(&self, value: Value) -> bool {
        self.as_constant(value).is_some()
    }

    pub fn is_zero(&self, value: Value) -> bool {
        self.instruction(value) == Instruction::Constant(0)
    }

    /// If `value` is a result of a map: that map, and the result's number.
    pub fn result_of(&self, value: Value) -> Option<(Value, usize)> {
        let Node { kind: NodeKind::Result(number), operands } = self.node(value)? else { return None };
        Some((operands[0].0, *number))
    }

    pub fn operands(&self, value: Value) -> SmallVec<[Value; 3]> {
        match self.node(value) {
            Some(node) => node.operands.iter().map(|&(operand, _)| operand).collect(),
            None => self.instruction(value).arguments().into(),
        }
    }

    /// What `results` are computed from, themselves included. Each comes after its operands.
    ///
    /// An operand of a map is live only if a live result of that map needs it.
    pub fn live(&self, results: impl IntoIterator<Item = Value>) -> Vec<Value> {
        let mut is_live = vec![false; self.size()];
        let mut live_results: FxHashMap<Value, Vec<usize>> = FxHashMap::default();
        results.into_iter().for_each(|result| is_live[result.index()] = true);
        for value in (0..self.size()).rev().map(Value::at) {
            if !is_live[value.index()] {
                continue;
            }
            if let Some((map, number)) = self.result_of(value) {
                live_results.entry(map).or_default().push(number);
            }
            let operands = self.operands(value);
            match self.kind(value) {
                Some(NodeKind::Map(map)) => {
                    let results = live_results.remove(&value).unwrap_or_default();
                    let loaded = map.loads_for(&results).filter_map(|load| operands.get(load));
                    loaded.for_each(|operand| is_live[operand.index()] = true);
                }
                _ => operands.iter().for_each(|operand| is_live[operand.index()] = true),
            }
        }
        (0..self.size()).filter(|&index| is_live[index]).map(Value::at).collect()
    }

    /// For each map among the `live` values, its live results and their numbers.
    pub fn results_by_map(&self, live: &[Value]) -> FxHashMap<Value, Vec<(Value, usize)>> {
        let mut results: FxHashMap<Value, Vec<_>> = FxHashMap::default();
        for (value, (map, number)) in live.iter().filter_map(|&value| Some((value, self.result_of(value)?))) {
            results.entry(map).or_default().push((value, number));
        }
        results
    }

    /// The length of each value, and 0 for a constant.
    pub fn lens(&self) -> Vec<usize> {
        let mut lens: Vec<usize> = Vec::with_capacity(self.size());
        for value in (0..self.size()).map(Value::at) {
            let of_operands = || self.operands(value).iter().map(|operand| lens[operand.index()]).max();
            lens.push(self.node(value).map(Node::len).or_else(of_operands).unwrap_or(0));
        }
        lens
    }

    /// What follows each pass: it logs `results` at the level `TRACE`, and a debug build verifies them.
    pub fn check(&self, pass: &str, results: &[Value]) -> Result<(), Error> {
        tracing::trace!("after {pass}:\n{}", self.listing(results));
        match cfg!(debug_assertions).then(|| self.verify(results)) {
            Some(Err(rule)) => Err(Error::Internal { message: format!("after {pass}, {rule}") }),
            _ => Ok(()),
        }
    }
}
