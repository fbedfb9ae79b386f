//! Where the entries of a sparse matrix lie.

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
