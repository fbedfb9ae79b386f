//! The column intersection graph, which joins columns that share a row. It is traversed implicitly rather than built,
//! since one dense row makes it quadratic.

use super::budget::LARGEST_TABLE;
use super::heuristics::order::Neighbors;
use crate::sparse::Pattern;

/// Rows longer than this are dense: nothing may take time for each pair of their entries.
pub(super) const DENSE: usize = 512;

pub(super) struct Conflicts<'a> {
    by_row: &'a Pattern,
    by_column: &'a Pattern,
    degrees: Option<Vec<usize>>,
    /// The last walk that met each column, so that nothing needs clearing between walks.
    met: Vec<usize>,
    walk: usize,
}

impl<'a> Conflicts<'a> {
    pub(super) fn new(by_row: &'a Pattern, by_column: &'a Pattern) -> Self {
        Self { by_row, by_column, degrees: None, met: vec![0; by_row.cols()], walk: 0 }
    }

    /// The steps that it takes to visit the neighbors of every column.
    pub(super) fn cost(&self) -> usize {
        self.by_row.iter_rows().map(<[_]>::len).filter(|&len| len <= DENSE).map(|len| len * len).sum()
    }

    /// The neighbors of each column, unless they are too many to hold.
    pub(super) fn build(&mut self) -> Option<Pattern> {
        let has_dense_row = self.by_row.iter_rows().any(|row| row.len() > DENSE);
        if has_dense_row || self.degrees().iter().sum::<usize>() > LARGEST_TABLE {
            return None;
        }
        let (mut graph, mut neighbors) = (Pattern::new(self.vertices()), Vec::new());
        for column in 0..self.vertices() {
            self.for_each_neighbor(column, |other| neighbors.push(other));
            graph.push_row(neighbors.drain(..));
        }
        Some(graph)
    }

    /// The number of a column's neighbors. It is exact, except that only the longest of the column's dense rows is
    /// counted.
    fn degree(&mut self, column: usize) -> usize {
        let lengths = self.by_column.row(column).iter().map(|&row| self.by_row.row(row).len());
        let mut degree = lengths.filter(|&len| len > DENSE).max().unwrap_or(0);
        self.for_each_neighbor(column, |_| degree += 1);
        degree
    }
}

impl Neighbors for Conflicts<'_> {
    fn vertices(&self) -> usize {
        self.by_row.cols()
    }

    fn degrees(&mut self) -> Vec<usize> {
        let known = self.degrees.take();
        let degrees =
            known.unwrap_or_else(|| (0..self.met.len()).map(|column| self.degree(column)).collect());
        self.degrees.insert(degrees).clone()
    }

    fn for_each_neighbor(&mut self, column: usize, mut visit: impl FnMut(usize)) {
        self.walk += 1;
        self.met[column] = self.walk;
        let rows = self.by_column.row(column).iter().map(|&row| self.by_row.row(row));
        for row in rows.filter(|row| row.len() <= DENSE) {
            for &other in row {
                if std::mem::replace(&mut self.met[other], self.walk) != self.walk {
                    visit(other);
                }
            }
        }
    }
}
