//! [`Coloring`], a pattern with valid colors. In this module a *line* is a row or a column.

use std::fmt;
use std::ops::Sub;

use num_traits::{Float, Zero};
use sprs::{CsMat, CsMatViewI, SpIndex};

use super::finite_differences::differences;
use super::graph::entries;
use super::options::{ColoringOptions, Scheme};
use super::palette;
use super::palette::{NONE, count};
use super::picture::Picture;
use super::recovery::Recovery;
use super::schemes::{bicolor, columns, symmetric};
use crate::base::{ColoringError, Error, limits, memory};
use crate::sparse::Pattern;

// About the memory that it takes to color a pattern and to work out its recovery.
const BYTES_PER_ENTRY: usize = 56;
const BYTES_PER_LINE: usize = 32;

/// Colors for the columns or rows of a sparsity pattern, from which every entry can be recovered.
///
/// Each color stands for one product of the matrix with a seed: the vector that is 1 where that color is
/// and 0 elsewhere. The pattern is all that a matrix stores, explicit zeros included.
#[derive(Clone, Debug)]
pub struct Coloring {
    pattern: Pattern,
    scheme: Scheme,
    columns: LineColors,
    rows: LineColors,
    recovery: Recovery,
}

#[derive(Clone, Debug)]
struct LineColors {
    colors: Vec<Option<u32>>,
    count: usize,
}

impl Coloring {
    /// Colors a pattern with the default effort.
    ///
    /// # Errors
    ///
    /// If the scheme needs a symmetric pattern, and this is not one. If it has over 2²⁸ rows or columns, or
    /// if memory is too short.
    pub fn new<N, I: SpIndex, P: SpIndex>(
        pattern: CsMatViewI<'_, N, I, P>,
        scheme: Scheme,
    ) -> Result<Self, Error> {
        Self::with_options(pattern, scheme, ColoringOptions::default())
    }

    /// Colors a pattern with a chosen effort.
    ///
    /// ```
    /// use sparse_jacobian::coloring::{Coloring, Effort, ColoringOptions, Scheme};
    /// use sparse_jacobian::sprs::CsMat;
    ///
    /// let thorough = ColoringOptions::default().effort(Effort::Thorough);
    /// let coloring = Coloring::with_options(CsMat::<f64>::eye(9).view(), Scheme::Rows, thorough)?;
    /// assert_eq!(coloring.colors(), 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`Self::new`].
    pub fn with_options<N, I: SpIndex, P: SpIndex>(
        pattern: CsMatViewI<'_, N, I, P>,
        scheme: Scheme,
        options: ColoringOptions,
    ) -> Result<Self, Error> {
        Self::of(checked_pattern(&pattern, scheme)?, scheme, options)
    }

    /// For a pattern that fits the scheme.
    pub(crate) fn of(pattern: Pattern, scheme: Scheme, options: ColoringOptions) -> Result<Self, Error> {
        let (columns, rows) = match scheme {
            Scheme::Columns => (columns::color(&pattern, options), Vec::new()),
            Scheme::Rows => (Vec::new(), columns::color(&pattern.transposed(), options)),
            Scheme::Star | Scheme::Acyclic => (symmetric::color(&pattern, scheme, options), Vec::new()),
            Scheme::Bicolor => {
                let mut columns = bicolor::color(&pattern, options);
                let rows = columns.split_off(pattern.cols());
                (columns, rows)
            }
        };
        let columns = only_at(&columns, pattern.columns().iter().copied());
        let rows = only_at(&rows, entries(&pattern).map(|(row, _)| row));
        Self::assemble(pattern, scheme, &columns, &rows)
    }

    /// Checks colors from elsewhere. They are listed as [`Self::column_colors`] and [`Self::row_colors`]
    /// list them.
    ///
    /// ```
    /// use sparse_jacobian::coloring::{Coloring, Scheme};
    /// use sparse_jacobian::sprs::CsMat;
    ///
    /// let row = CsMat::new((1, 2), vec![0, 2], vec![0, 1], vec![3.0, 4.0]);
    /// assert!(Coloring::from_colors(row.view(), Scheme::Columns, &[Some(0), Some(1)], &[]).is_ok());
    /// assert!(Coloring::from_colors(row.view(), Scheme::Columns, &[Some(0), Some(0)], &[]).is_err());
    /// ```
    ///
    /// # Errors
    ///
    /// If the lists do not fit the pattern and scheme, or the scheme cannot recover some entry.
    pub fn from_colors<N, I: SpIndex, P: SpIndex>(
        pattern: CsMatViewI<'_, N, I, P>,
        scheme: Scheme,
        column_colors: &[Option<u32>],
        row_colors: &[Option<u32>],
    ) -> Result<Self, Error> {
        let pattern = checked_pattern(&pattern, scheme)?;
        let cols = if scheme == Scheme::Rows { 0 } else { pattern.cols() };
        let rows = if matches!(scheme, Scheme::Rows | Scheme::Bicolor) { pattern.rows() } else { 0 };
        let columns = checked_colors("column colors", cols, column_colors)?;
        Self::assemble(pattern, scheme, &columns, &checked_colors("row colors", rows, row_colors)?)
    }

    fn assemble(pattern: Pattern, scheme: Scheme, columns: &[u32], rows: &[u32]) -> Result<Self, Error> {
        let recovery = Recovery::new(&pattern, scheme, columns, rows)?;
        let side = |colors: &[u32]| LineColors {
            colors: colors.iter().map(|&color| (color != NONE).then_some(color)).collect(),
            count: count(colors),
        };
        Ok(Self { pattern, scheme, columns: side(columns), rows: side(rows), recovery })
    }

    /// The number of products: column colors and row colors together.
    pub fn colors(&self) -> usize {
        self.columns.count + self.rows.count
    }

    /// A number of colors below which this scheme finds no coloring. It may not be attainable.
    pub fn lower_bound(&self) -> usize {
        match self.scheme {
            Scheme::Columns => columns::lower_bound(&self.pattern),
            Scheme::Rows => columns::lower_bound(&self.pattern.transposed()),
            Scheme::Bicolor => bicolor::lower_bound(&self.pattern),
            Scheme::Star | Scheme::Acyclic => symmetric::lower_bound(&self.pattern),
        }
    }

    /// The color of each column, from 0, or `None` if it is in no seed. Empty for [`Scheme::Rows`].
    pub fn column_colors(&self) -> &[Option<u32>] {
        &self.columns.colors
    }

    /// The color of each row, from 0, or `None` if it is in no seed. Empty unless the scheme is
    /// [`Scheme::Rows`] or [`Scheme::Bicolor`].
    pub fn row_colors(&self) -> &[Option<u32>] {
        &self.rows.colors
    }

    /// The products of a matrix with the seeds, end to end: `A v` for each column color, then `wᵀ A` for
    /// each row color. Under a symmetric scheme, the values must be symmetric too.
    ///
    /// # Errors
    ///
    /// If the matrix has another shape or an entry outside the pattern, or the products do not fit in memory.
    pub fn compress<N: Copy + Zero, I: SpIndex, P: SpIndex>(
        &self,
        matrix: CsMatViewI<'_, N, I, P>,
    ) -> Result<Vec<N>, Error> {
        let (rows, cols) = self.shape();
        ColoringError::check_length("rows", rows, matrix.rows())?;
        ColoringError::check_length("columns", cols, matrix.cols())?;
        limits::PRODUCTS.check(self.products_len())?;
        let mut products = memory::filled(N::zero(), self.products_len())?;

        for (&value, (row, column)) in matrix.iter() {
            let (row, column) = (row.index(), column.index());
            if self.pattern.position(row, column).is_none() {
                return Err(ColoringError::OutsidePattern { entry: (row, column) }.into());
            }
            let by_column = self.columns.color(column).map(|color| color * rows + row);
            let by_row = self.rows.color(row).map(|color| self.row_products_start() + color * cols + column);
            for place in by_column.into_iter().chain(by_row) {
                products[place] = products[place] + value;
            }
        }
        Ok(products)
    }

    /// The matrix, in CSR form, that has these products. They are laid out as by [`Self::compress`].
    ///
    /// # Errors
    ///
    /// If there are too many or too few numbers.
    pub fn decompress<N: Copy + Sub<Output = N>>(&self, products: &[N]) -> Result<CsMat<N>, Error> {
        ColoringError::check_length("numbers in the products", self.products_len(), products.len())?;
        Ok(self.matrix(self.recovery.apply(products)))
    }

    /// Estimates the Jacobian of a black box at `x` by central differences, in two calls for each color and
    /// one more.
    ///
    /// `f(x, y)` gets a `y` of zeros to fill. Steps are about `∛ε · max(|x|, 1)`, and where `f` is not finite
    /// on one side, the other is used alone. An entry missing from the pattern spoils others in its row;
    /// [`check`](super::check()) finds it.
    ///
    /// ```
    /// use sparse_jacobian::coloring::{Coloring, Scheme};
    /// use sparse_jacobian::sprs::CsMat;
    ///
    /// let squares = |x: &[f64], y: &mut [f64]| (0..3).for_each(|i| y[i] = x[i] * x[i]);
    /// let coloring = Coloring::new(CsMat::<f64>::eye(3).view(), Scheme::Columns)?;
    /// let jacobian = coloring.differences(squares, &[1.0, 2.0, 3.0])?;
    /// assert!((jacobian[[2, 2]] - 6.0).abs() < 1e-9);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the scheme is not [`Scheme::Columns`], or `x` has the wrong length.
    pub fn differences<T: Float>(&self, f: impl FnMut(&[T], &mut [T]), x: &[T]) -> Result<CsMat<T>, Error> {
        if self.scheme != Scheme::Columns {
            return Err(ColoringError::NotByColumns { scheme: self.scheme }.into());
        }
        ColoringError::check_length("inputs", self.pattern.cols(), x.len())?;
        let colors: Vec<u32> = self.columns.colors.iter().map(|color| color.unwrap_or(NONE)).collect();
        Ok(self.matrix(differences::jacobian(f, x, &self.pattern, &colors)))
    }

    /// An SVG picture of the pattern by color, beside its compressed form. A large pattern is shown in
    /// outline, with a close-up below.
    pub fn svg(&self) -> String {
        let color_of = |entry: usize, row, column| match self.columns.color(column) {
            Some(color) if self.recovery.sources[entry] < self.row_products_start() => color,
            _ => self.rows.color(row).map_or(0, |color| self.columns.count + color),
        };
        let (column_colors, row_colors) = (self.columns.count, self.rows.count);
        Picture { pattern: &self.pattern, column_colors, row_colors, color_of: &color_of }.to_string()
    }

    pub(crate) fn pattern(&self) -> &Pattern {
        &self.pattern
    }

    /// The numbers of column colors and of row colors.
    pub(crate) fn counts(&self) -> [usize; 2] {
        [self.columns.count, self.rows.count]
    }

    fn shape(&self) -> (usize, usize) {
        (self.pattern.rows(), self.pattern.cols())
    }

    fn row_products_start(&self) -> usize {
        self.columns.count.saturating_mul(self.pattern.rows())
    }

    fn products_len(&self) -> usize {
        self.row_products_start().saturating_add(self.rows.count.saturating_mul(self.pattern.cols()))
    }

    fn matrix<N>(&self, values: Vec<N>) -> CsMat<N> {
        CsMat::new(self.shape(), self.pattern.row_starts().to_vec(), self.pattern.columns().to_vec(), values)
    }
}

impl fmt::Display for Coloring {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ((rows, cols), entries) = (self.shape(), self.pattern.nnz());
        let (scheme, colors, bound) = (self.scheme, self.colors(), self.lower_bound());
        write!(
            f,
            "{rows} by {cols}, entries {entries}, scheme {scheme}, colors {colors}, lower bound {bound}"
        )
    }
}

impl LineColors {
    fn color(&self, line: usize) -> Option<usize> {
        self.colors.get(line)?.map(|color| color as usize)
    }
}

pub(super) fn checked_pattern<N, I: SpIndex, P: SpIndex>(
    matrix: &CsMatViewI<'_, N, I, P>,
    scheme: Scheme,
) -> Result<Pattern, Error> {
    let shape @ (rows, cols) = matrix.shape();
    limits::LINES.check(rows.max(cols))?;
    memory::check_memory(
        matrix
            .nnz()
            .saturating_mul(BYTES_PER_ENTRY)
            .saturating_add((rows + cols).saturating_mul(BYTES_PER_LINE)),
    )?;
    let pattern = Pattern::of(matrix);
    if scheme.is_symmetric() {
        if rows != cols {
            return Err(ColoringError::NotSquare { shape }.into());
        }
        let unmatched = entries(&pattern).find(|&(row, column)| pattern.position(column, row).is_none());
        if let Some(entry) = unmatched {
            return Err(ColoringError::NotSymmetric { entry }.into());
        }
    }
    Ok(pattern)
}

fn checked_colors(what: &'static str, lines: usize, colors: &[Option<u32>]) -> Result<Vec<u32>, Error> {
    ColoringError::check_length(what, lines, colors.len())?;
    match colors.iter().flatten().find(|&&color| color as usize >= lines) {
        Some(&color) => Err(ColoringError::ColorTooHigh { color, lines }.into()),
        None => Ok(colors.iter().map(|color| color.unwrap_or(NONE)).collect()),
    }
}

/// Keeps the colors of `lines`, renumbered from 0: a row or column without entries needs none.
fn only_at(colors: &[u32], lines: impl Iterator<Item = usize>) -> Vec<u32> {
    let mut kept = vec![NONE; colors.len()];
    lines.filter(|&line| line < colors.len()).for_each(|line| kept[line] = colors[line]);
    palette::close_gaps(&mut kept);
    kept
}
