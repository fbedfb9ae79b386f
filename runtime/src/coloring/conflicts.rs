//! The graph that joins columns which share a row. It is never built: one dense row would make it
//! quadratic.

use super::order::Neighbors;
use crate::pattern::Pattern;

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

    /// Exact, except that the longest dense row stands in for all the column's dense rows.
    fn degree(&mut self, column: usize) -> usize {
        let lengths = self.by_column.row(column).iter().map(|&row| self.by_row.row(row).len());
        let mut degree = lengths.filter(|&len| len > DENSE).max().unwrap_or(0);
        self.for_each_neighbor(column, |_| degree += 1);
        degree
    }
}

impl Neighbors for Conflicts<'_> {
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
