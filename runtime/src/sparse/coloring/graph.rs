//! Undirected graphs, and the ways to get one from a pattern.

use std::ops::Range;

use super::heuristics::order::Neighbors;
use crate::sparse::Pattern;

/// A graph without loops. Each edge is two arcs, which are numbered as the entries of a pattern.
pub(super) struct AdjacencyGraph {
    adjacency: Pattern,
    reverse: Vec<usize>,
}

impl AdjacencyGraph {
    /// The entries of a symmetric pattern that lie off the diagonal and join two vertices to `keep`.
    pub(super) fn induced(pattern: &Pattern, keep: impl Fn(usize) -> bool) -> Self {
        Self::new(select(pattern, |row, column| row != column && keep(row) && keep(column)))
    }

    /// A vertex for each column, then one for each row, and an edge for each entry.
    pub(super) fn bipartite(pattern: &Pattern) -> Self {
        let mut adjacency = Pattern::new(pattern.cols() + pattern.rows());
        for rows in pattern.transposed().iter_rows() {
            adjacency.push_row(rows.iter().map(|row| pattern.cols() + row));
        }
        for columns in pattern.iter_rows() {
            adjacency.push_row(columns.iter().copied());
        }
        Self::new(adjacency)
    }

    fn new(adjacency: Pattern) -> Self {
        Self { reverse: transposition(&adjacency), adjacency }
    }

    pub(super) fn adjacency(&self) -> &Pattern {
        &self.adjacency
    }

    pub(super) fn vertices(&self) -> usize {
        self.adjacency.rows()
    }

    /// The arcs that leave a vertex, each with the neighbor it leads to.
    pub(super) fn arcs(&self, vertex: usize) -> impl ExactSizeIterator<Item = (usize, usize)> {
        span(&self.adjacency, vertex).zip(self.adjacency.row(vertex).iter().copied())
    }

    /// The vertex that an arc leads to.
    pub(super) fn head(&self, arc: usize) -> usize {
        self.adjacency.columns()[arc]
    }

    pub(super) fn reverse(&self, arc: usize) -> usize {
        self.reverse[arc]
    }

    /// A number that an arc shares with its reverse only.
    pub(super) fn edge(&self, arc: usize) -> usize {
        arc.min(self.reverse[arc])
    }
}

impl Neighbors for &AdjacencyGraph {
    fn vertices(&self) -> usize {
        self.adjacency.rows()
    }

    fn degrees(&mut self) -> Vec<usize> {
        self.adjacency.iter_rows().map(<[_]>::len).collect()
    }

    fn for_each_neighbor(&mut self, vertex: usize, visit: impl FnMut(usize)) {
        self.adjacency.row(vertex).iter().copied().for_each(visit);
    }
}

/// The numbers of a row's entries.
pub(super) fn span(pattern: &Pattern, row: usize) -> Range<usize> {
    pattern.row_starts()[row]..pattern.row_starts()[row + 1]
}

/// The row and column of each entry.
pub(super) fn entries(pattern: &Pattern) -> impl Iterator<Item = (usize, usize)> {
    pattern
        .iter_rows()
        .enumerate()
        .flat_map(|(row, columns)| columns.iter().map(move |&column| (row, column)))
}

/// The entries to `keep`, by row and column, in a pattern of the same shape.
pub(super) fn select(pattern: &Pattern, keep: impl Fn(usize, usize) -> bool) -> Pattern {
    let mut kept = Pattern::new(pattern.cols());
    for (row, columns) in pattern.iter_rows().enumerate() {
        kept.push_row(columns.iter().copied().filter(|&column| keep(row, column)));
    }
    kept
}

/// The number that each entry has in the transpose.
pub(super) fn transposition(pattern: &Pattern) -> Vec<usize> {
    let mut next = pattern.transposed().row_starts().to_vec();
    let number = |&column: &usize| {
        next[column] += 1;
        next[column] - 1
    };
    pattern.columns().iter().map(number).collect()
}
