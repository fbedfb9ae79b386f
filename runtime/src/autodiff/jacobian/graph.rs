//! The linearized computational graph, as in Griewank and Walther's *Evaluating Derivatives*.
//!
//! A vertex is a number that depends on the input, and an edge is a partial derivative. An entry of the Jacobian is the
//! sum, over all paths from a column to a row, of the product of the edges.

use crate::base::{Error, memory};
use crate::ir::Slot;

/// The columns come first. Each later vertex comes after those that its edges start from.
pub(super) type Vertex = u32;

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub(super) from: Vertex,
    pub(super) partial: Slot,
}

/// One element of a vector.
#[derive(Clone, Copy)]
pub(super) struct GraphValue {
    pub(super) value: Slot,
    vertex: Vertex,
}

impl GraphValue {
    const PASSIVE: Vertex = Vertex::MAX;

    /// One that no derivative reaches.
    pub(super) fn passive(value: Slot) -> Self {
        Self { value, vertex: Self::PASSIVE }
    }

    pub(super) fn independent(value: Slot, column: usize) -> Self {
        Self { value, vertex: column as Vertex }
    }

    #[inline]
    pub(super) fn vertex(self) -> Option<Vertex> {
        (self.vertex != Self::PASSIVE).then_some(self.vertex)
    }

    /// The element at `index`, where a constant vector has one element for all.
    #[inline]
    pub(super) fn at(elements: &[Self], index: usize) -> Self {
        elements[index.min(elements.len() - 1)]
    }
}

pub(super) struct LinearizedGraph {
    pub(super) columns: usize,
    /// For each vertex past the columns: whether maps that read it treat it as an independent variable of their own.
    /// If not, they load its edges and continue the chain rule from where those start.
    is_opaque: Vec<bool>,
    starts: Vec<u32>,
    edges: Vec<Edge>,
}

impl LinearizedGraph {
    pub(super) fn new(columns: usize) -> Self {
        Self { columns, is_opaque: Vec::new(), starts: vec![0], edges: Vec::new() }
    }

    pub(super) fn vertices(&self) -> usize {
        self.columns + self.is_opaque.len()
    }

    /// The vertices past the columns, and their edges.
    pub(super) fn size(&self) -> usize {
        self.is_opaque.len() + self.edges.len()
    }

    /// Makes room for so many more edges.
    pub(super) fn reserve(&mut self, edges: usize) -> Result<(), Error> {
        memory::reserve(&mut self.edges, edges)
    }

    /// The scalar with this value and these incoming edges. With none, it is passive.
    #[inline]
    pub(super) fn push(
        &mut self,
        value: Slot,
        edges: impl Iterator<Item = Edge>,
        is_opaque: bool,
    ) -> GraphValue {
        let first = self.edges.len();
        self.edges.extend(edges);
        if self.edges.len() == first {
            return GraphValue::passive(value);
        }
        self.is_opaque.push(is_opaque);
        self.starts.push(self.edges.len() as u32);
        GraphValue { value, vertex: self.vertices() as Vertex - 1 }
    }

    #[inline]
    pub(super) fn is_column(&self, vertex: Vertex) -> bool {
        (vertex as usize) < self.columns
    }

    /// Whether a map that reads `vertex` starts its derivatives there. That holds for each column.
    #[inline]
    pub(super) fn is_opaque(&self, vertex: Vertex) -> bool {
        self.is_column(vertex) || self.is_opaque[vertex as usize - self.columns]
    }

    /// The incoming edges of a vertex past the columns.
    #[inline]
    pub(super) fn edges(&self, vertex: Vertex) -> &[Edge] {
        let number = vertex as usize - self.columns;
        &self.edges[self.starts[number] as usize..self.starts[number + 1] as usize]
    }
}
