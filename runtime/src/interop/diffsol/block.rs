//! A sparse matrix with a fixed pattern, in the forms that diffsol asks for.

use faer::Mat;
use faer::sparse::SymbolicSparseColMat;
use sprs::{CsMat, CsMatView};

pub struct Block {
    /// By rows.
    matrix: CsMat<f64>,
    /// By columns, with the place of each entry in `matrix`.
    transposed: CsMat<usize>,
    /// The entries of the plan's matrix that count, each with the one here that it adds to. With none, they are the same.
    targets: Option<Vec<(u32, u32)>>,
}

impl Block {
    /// A copy of a matrix by rows.
    pub(super) fn new(matrix: CsMatView<'_, f64>) -> Self {
        let (offsets, columns) = (matrix.proper_indptr().into_owned(), matrix.indices().to_vec());
        let places = CsMat::new(matrix.shape(), offsets, columns, (0..matrix.nnz()).collect());
        Self { matrix: matrix.to_owned(), transposed: places.to_csc(), targets: None }
    }

    /// A matrix with so many `columns`, each the sum of those of `matrix` that have it as their `source`.
    pub(super) fn gathered(matrix: CsMatView<'_, f64>, sources: &[Option<usize>], columns: usize) -> Self {
        let places = || matrix.iter().map(|(_, (row, column))| Some((row, sources[column]?)));
        let mut entries = sprs::TriMat::new((matrix.rows(), columns));
        places().flatten().for_each(|(row, column)| entries.add_triplet(row, column, 0.0));
        let pattern: CsMat<f64> = entries.to_csr();
        let targets =
            places().map(|place| place.and_then(|(row, column)| Some(pattern.nnz_index(row, column)?.0)));
        let targets = (0..).zip(targets).filter_map(|(source, target)| Some((source, target? as u32)));
        Self { targets: Some(targets.collect()), ..Self::new(pattern.view()) }
    }

    /// Takes new values of the matrix that it was made from.
    pub(super) fn load(&mut self, entries: &[f64]) {
        let own = self.matrix.data_mut();
        let Some(targets) = &self.targets else { return own.copy_from_slice(entries) };
        own.fill(0.0);
        targets.iter().for_each(|&(source, target)| own[target as usize] += entries[source as usize]);
    }

    pub(super) fn view(&self) -> CsMatView<'_, f64> {
        self.matrix.view()
    }

    /// The pattern of the matrix or of its transpose.
    pub(super) fn pattern(&self, is_transposed: bool) -> SymbolicSparseColMat<usize> {
        let (rows, columns) = self.matrix.shape();
        let (shape, offsets, indices) = match is_transposed {
            false => ((rows, columns), self.transposed.proper_indptr(), self.transposed.indices()),
            true => ((columns, rows), self.matrix.proper_indptr(), self.matrix.indices()),
        };
        SymbolicSparseColMat::new_checked(shape.0, shape.1, offsets.into_owned(), None, indices.to_vec())
    }

    /// Writes the entries times `factor`, in the order of that pattern.
    pub(super) fn write(&self, is_transposed: bool, factor: f64, entries: &mut [f64]) {
        let (own, places) = (self.matrix.data(), self.transposed.data());
        match is_transposed {
            false => entries.iter_mut().zip(places).for_each(|(entry, &place)| *entry = factor * own[place]),
            true => entries.iter_mut().zip(own).for_each(|(entry, own)| *entry = factor * own),
        }
    }

    /// Sets `y` to `alpha A x + beta y`, where `A` is the matrix or its transpose. A `beta` of 0 ignores `y`.
    pub(super) fn multiply(
        &self,
        is_transposed: bool,
        alpha: f64,
        x: &Mat<f64>,
        beta: f64,
        y: &mut Mat<f64>,
    ) {
        let entries = self.matrix.data();
        let update = |old: f64, sum: f64| if beta == 0.0 { alpha * sum } else { alpha * sum + beta * old };
        match is_transposed {
            false => multiply(self.matrix.view(), |&entry| entry, x, y, update),
            true => multiply(self.transposed.view(), |&place| entries[place], x, y, update),
        }
    }
}

/// The column of an operand `x` that goes with this one of a result. diffsol spreads fewer columns over more.
pub(super) fn operand(x: &Mat<f64>, column: usize, columns: usize) -> &[f64] {
    x.col_as_slice(column * x.ncols() / columns)
}

/// Updates each entry of `y` with the product of a line of the matrix and a column of `x`.
fn multiply<N>(
    lines: CsMatView<'_, N>,
    value: impl Fn(&N) -> f64 + Copy,
    x: &Mat<f64>,
    y: &mut Mat<f64>,
    update: impl Fn(f64, f64) -> f64 + Copy,
) {
    // Lines are short, so their loop costs more than their arithmetic. Several columns share it.
    const SHARED: usize = 4;
    let rest = y.ncols() - y.ncols() % SHARED;
    (0..rest)
        .step_by(SHARED)
        .for_each(|first| multiply_columns::<N, SHARED>(lines.view(), value, first, x, y, update));
    (rest..y.ncols()).for_each(|first| multiply_columns::<N, 1>(lines.view(), value, first, x, y, update));
}

/// The same for `COLUMNS` columns from the `first` on.
fn multiply_columns<N, const COLUMNS: usize>(
    lines: CsMatView<'_, N>,
    value: impl Fn(&N) -> f64,
    first: usize,
    x: &Mat<f64>,
    y: &mut Mat<f64>,
    update: impl Fn(f64, f64) -> f64,
) {
    let (offsets, indices, entries) = lines.into_raw_storage();
    let (length, height) = (x.nrows(), offsets.len() - 1);
    let x: [&[f64]; COLUMNS] = std::array::from_fn(|k| &operand(x, first + k, y.ncols())[..length]);
    let mut columns = y.col_iter_mut().skip(first).flat_map(|column| column.try_as_col_major_mut());
    let mut y: [&mut [f64]; COLUMNS] = std::array::from_fn(|_| {
        &mut columns.next().expect("a `Mat` is stored by columns").as_slice_mut()[..height]
    });
    for row in 0..height {
        let line = offsets[row]..offsets[row + 1];
        let terms =
            indices[line.clone()].iter().zip(&entries[line]).map(|(&index, entry)| (index, value(entry)));
        let mut sums = [0.0; COLUMNS];
        for (index, entry) in terms.clone() {
            sums.iter_mut().zip(x).for_each(|(sum, x)| *sum += entry * x[index]);
        }
        if sums.iter().sum::<f64>().is_nan() {
            // As in the chain rule, a term with a zero factor is zero.
            sums = x.map(|x| {
                let factors = terms.clone().map(|(index, entry)| (entry, x[index]));
                factors.filter(|&(a, b)| a != 0.0 && b != 0.0).map(|(a, b)| a * b).sum()
            });
        }
        y.iter_mut().zip(sums).for_each(|(y, sum)| y[row] = update(y[row], sum));
    }
}
