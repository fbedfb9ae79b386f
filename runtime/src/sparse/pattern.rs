//! Where the entries of a sparse matrix lie.

use std::borrow::Cow;

use crate::base::{Error, limits, memory};

/// The structure of a matrix by rows. Columns are sorted and distinct within each row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Pattern {
    cols: usize,
    row_starts: Vec<usize>,
    columns: Vec<usize>,
}

impl Pattern {
    /// A pattern with no rows yet.
    pub(crate) fn new(cols: usize) -> Self {
        Self { cols, row_starts: vec![0], columns: Vec::new() }
    }

    /// The stored entries of a CSR or CSC matrix, explicit zeros included.
    pub(crate) fn of<N, I: sprs::SpIndex, P: sprs::SpIndex>(matrix: &sprs::CsMatViewI<'_, N, I, P>) -> Self {
        let mut outer = Self::new(matrix.inner_dims());
        for line in matrix.outer_iterator() {
            outer.push_row(line.indices().iter().map(|index| index.index()));
        }
        if matrix.is_csr() { outer } else { outer.transposed() }
    }

    /// Appends a row, given its columns in any order and with any repeats.
    pub(crate) fn push_row(&mut self, columns: impl IntoIterator<Item = usize>) {
        let start = self.columns.len();
        self.columns.extend(columns);
        self.columns[start..].sort_unstable();
        let mut end = start;
        for next in start..self.columns.len() {
            if end == start || self.columns[end - 1] != self.columns[next] {
                self.columns[end] = self.columns[next];
                end += 1;
            }
        }
        self.columns.truncate(end);
        self.row_starts.push(end);
    }

    /// Reserves memory for this many more entries.
    pub(crate) fn reserve(&mut self, entries: usize) -> Result<(), Error> {
        limits::ENTRIES.check(self.nnz().saturating_add(entries))?;
        memory::reserve(&mut self.columns, entries)
    }

    /// Fails unless there is memory for work that takes this many bytes for each entry, and a few for each row and
    /// column.
    pub(crate) fn check_memory(&self, bytes_per_entry: usize) -> Result<(), Error> {
        const BYTES_PER_LINE: usize = 48;
        let lines = (self.rows() + self.cols).saturating_mul(BYTES_PER_LINE);
        memory::check_memory(self.nnz().saturating_mul(bytes_per_entry).saturating_add(lines))
    }

    pub(crate) fn rows(&self) -> usize {
        self.row_starts.len() - 1
    }

    pub(crate) fn cols(&self) -> usize {
        self.cols
    }

    pub(crate) fn nnz(&self) -> usize {
        self.columns.len()
    }

    pub(crate) fn row(&self, row: usize) -> &[usize] {
        &self.columns[self.row_starts[row]..self.row_starts[row + 1]]
    }

    pub(crate) fn iter_rows(&self) -> impl ExactSizeIterator<Item = &[usize]> {
        self.row_starts.windows(2).map(|span| &self.columns[span[0]..span[1]])
    }

    /// Where each row starts in [`Self::columns`], and the end of the last.
    pub(crate) fn row_starts(&self) -> &[usize] {
        &self.row_starts
    }

    /// The column of each entry, row after row.
    pub(crate) fn columns(&self) -> &[usize] {
        &self.columns
    }

    /// The number of an entry, counted row after row.
    pub(crate) fn position(&self, row: usize, column: usize) -> Option<usize> {
        self.row(row).binary_search(&column).ok().map(|offset| self.row_starts[row] + offset)
    }

    fn from_rows<R: IntoIterator<Item = usize>>(cols: usize, rows: impl Iterator<Item = R>) -> Self {
        let mut pattern = Self::new(cols);
        rows.for_each(|row| pattern.push_row(row));
        pattern
    }

    /// This pattern with every diagonal entry added.
    pub(crate) fn with_diagonal(&self) -> Result<Self, Error> {
        let diagonal = (0..self.rows()).map(|row| (row < self.cols).then_some(row));
        self.union(&Self::from_rows(self.cols, diagonal))
    }

    /// The entries on and below the diagonal.
    pub(crate) fn lower_triangle(&self) -> Self {
        let rows = self.iter_rows().enumerate();
        Self::from_rows(
            self.cols,
            rows.map(|(row, columns)| columns.iter().copied().take_while(move |&column| column <= row)),
        )
    }

    /// The entries of either of two patterns of one shape.
    pub(crate) fn union(&self, other: &Self) -> Result<Self, Error> {
        let mut union = Self::new(self.cols);
        for (a, b) in self.iter_rows().zip(other.iter_rows()) {
            memory::reserve(&mut union.columns, a.len() + b.len())?;
            union.push_row(a.iter().chain(b).copied());
        }
        limits::ENTRIES.check(union.nnz()).map(|()| union)
    }

    /// The pattern with a full block of `size` by `size` for each entry.
    pub(crate) fn refined(&self, size: usize) -> Cow<'_, Self> {
        if size == 1 {
            return Cow::Borrowed(self);
        }
        let rows = self.iter_rows().flat_map(|row| std::iter::repeat_n(row, size));
        let split = move |&column: &usize| column * size..(column + 1) * size;
        Cow::Owned(Self::from_rows(self.cols * size, rows.map(|row| row.iter().flat_map(split))))
    }

    /// The pattern with an entry for each block of `size` by `size` that has any.
    pub(crate) fn coarsened(self, size: usize) -> Self {
        if size == 1 {
            return self;
        }
        let block_row = |k: usize| &self.columns[self.row_starts[k * size]..self.row_starts[(k + 1) * size]];
        let rows = (0..self.rows() / size).map(|k| block_row(k).iter().map(|column| column / size));
        Self::from_rows(self.cols / size, rows)
    }

    pub(crate) fn transposed(&self) -> Self {
        let mut row_starts = vec![0; self.cols + 1];
        for &column in &self.columns {
            row_starts[column + 1] += 1;
        }
        for column in 0..self.cols {
            row_starts[column + 1] += row_starts[column];
        }
        let mut next = row_starts.clone();
        let mut columns = vec![0; self.nnz()];
        for (row, entries) in self.iter_rows().enumerate() {
            for &column in entries {
                columns[next[column]] = row;
                next[column] += 1;
            }
        }
        Self { cols: self.rows(), row_starts, columns }
    }
}
