//! The nodes of the loop IR: everything but constants and operations element by element.

use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::ir::{Body, Instruction, Positions, Value};

/// A value of the graph with its length, which a constant does not have by itself.
pub type Vector = (Value, usize);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub kind: NodeKind,
    pub operands: SmallVec<[Vector; 1]>,
}

/// `Gather`, `Pick`, `Concat` and `Sum` are linear in their operands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum NodeKind {
    /// One [plane](Layout) of an input.
    Input { input: usize, plane: usize, len: usize },
    /// Constants.
    Table(ByAddress<Vec<f64>>),
    /// Elements of the one operand. A hole gives zero.
    Gather(Positions),
    /// Elements of several operands, in any order. These operands are always computed into memory.
    Pick(ByAddress<Vec<Slot>>),
    /// The operands, end to end.
    Concat,
    /// The sum of each segment between these starts, from -0 and in order.
    Sum(Positions),
    /// A loop. It is no vector itself, and only `Result`s read it.
    Map(ByAddress<Map>),
    /// The result with this number of the one operand, a map.
    Result(usize),
}

/// A loop with independent iterations, called *rows*. In row `i`, load `k` of the body is element `i` of operand `k`.
///
/// Lowering keeps a map in one piece, and writes its results to memory.
#[derive(Debug)]
pub struct Map {
    pub rows: usize,
    pub body: Body,
    pub results: Vec<Value>,
}

/// One element of one of several numbered vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot {
    pub vector: u32,
    pub index: u32,
}

/// How an input or an output lies in memory: its values, then each lane of its derivatives, so that neighboring rows
/// of a kernel touch neighboring memory. The two parts of a complex number stay together.
///
/// A *plane* is one real from each element. Planes are numbered in the order in which they start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Layout {
    pub len: usize,
    pub parts: usize,
    pub lanes: usize,
}

impl Node {
    pub fn len(&self) -> usize {
        match &self.kind {
            NodeKind::Input { len, .. } => *len,
            NodeKind::Table(numbers) => numbers.len(),
            NodeKind::Gather(positions) => positions.len(),
            NodeKind::Pick(slots) => slots.len(),
            NodeKind::Concat | NodeKind::Result(_) => self.operands.iter().map(|(_, len)| len).sum(),
            NodeKind::Sum(starts) => starts.len() - 1,
            NodeKind::Map(map) => map.rows,
        }
    }
}

impl Map {
    /// The loads that the results with these numbers need.
    pub fn loads_for(&self, results: &[usize]) -> impl Iterator<Item = usize> {
        let needed = self.body.needed_for(results.iter().map(|&number| self.results[number]));
        self.body.instructions().iter().zip(needed).filter_map(|pair| match pair {
            (&Instruction::Load(load), true) => Some(load),
            _ => None,
        })
    }
}

impl Slot {
    #[inline]
    pub const fn new(vector: usize, index: usize) -> Self {
        Self { vector: vector as u32, index: index as u32 }
    }
}

impl Layout {
    /// That of a plain vector.
    pub fn reals_of(len: usize) -> Self {
        Self { len, parts: 1, lanes: 0 }
    }

    pub fn planes(self) -> usize {
        self.parts * (1 + self.lanes)
    }

    pub fn reals(self) -> usize {
        self.len * self.planes()
    }
}

/// A large part of a node. It is cloned, compared and hashed by its address.
#[derive(Debug)]
pub struct ByAddress<T>(Arc<T>);

impl<T> From<T> for ByAddress<T> {
    fn from(part: T) -> Self {
        Self(Arc::new(part))
    }
}

impl<T> Deref for ByAddress<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> Clone for ByAddress<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> PartialEq for ByAddress<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Eq for ByAddress<T> {}

impl<T> Hash for ByAddress<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}
