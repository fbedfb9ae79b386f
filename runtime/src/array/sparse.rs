//! Sparse matrices whose values are an array.

use std::fmt;
use std::sync::Arc;

use sprs::{CsMat, CsMatViewI, SpIndex};

use super::arithmetic::combine;
use super::raw::{Raw, misfit};
use super::{Array, Mix, Number};
use crate::backend::Device;
use crate::base::{Error, limits, memory};
use crate::ir::Positions;
use crate::ops::Op;
use crate::sparse::Pattern;

/// A sparse matrix on a device. Its pattern is fixed, and its values are an [`Array`].
///
/// ```
/// use sparse_jacobian::array::{Array, SparseArray};
/// use sparse_jacobian::{Cpu, sprs::CsMat};
///
/// let cpu = Cpu::default();
/// let swap = SparseArray::from_sprs(&cpu, CsMat::new((2, 2), vec![0, 1, 2], vec![1, 0], vec![1.0_f64, 1.0]).view())?;
/// assert_eq!(swap.dot(&Array::from_slice(&cpu, &[3.0, 4.0])?).to_vec()?, [4.0, 3.0]);
/// # Ok::<(), sparse_jacobian::Error>(())
/// ```
pub struct SparseArray<T, D: Device> {
    pub(super) pattern: Arc<Pattern>,
    pub(super) values: Array<T, D>,
}

impl<T: Number, D: Device> SparseArray<T, D> {
    /// Copies a CSR or CSC matrix to the device. Stored zeros stay stored.
    ///
    /// # Errors
    /// As for [`Array::from_slice`], or if it has over 2²⁸ rows or columns.
    pub fn from_sprs<I: SpIndex, P: SpIndex>(
        device: &D,
        matrix: CsMatViewI<'_, T, I, P>,
    ) -> Result<Self, Error> {
        limits::LINES.check(matrix.rows().max(matrix.cols()))?;
        // The memory for the entries and their sort, both copies of the values, and the pattern with its transpose.
        let per_entry = 2 * (size_of::<(I, T)>() + size_of::<T>() + size_of::<usize>());
        let per_line = 2 * size_of::<usize>();
        memory::check_memory(
            matrix
                .nnz()
                .saturating_mul(per_entry)
                .saturating_add((matrix.rows() + matrix.outer_dims()).saturating_mul(per_line)),
        )?;
        let mut entries = Vec::with_capacity(matrix.nnz());
        entries.extend(matrix.iter().map(|(&value, (row, _))| (row, value)));
        entries.sort_by_key(|&(row, _)| row);
        let values: Vec<T> = entries.into_iter().map(|(_, value)| value).collect();
        Ok(Self { values: Array::from_slice(device, &values)?, pattern: Pattern::of(&matrix).into() })
    }

    /// Copies the matrix to the host, as CSR.
    ///
    /// # Errors
    /// As for [`Array::to_vec`].
    #[track_caller]
    pub fn to_sprs(&self) -> Result<CsMat<T>, Error> {
        let copy = |indices: &[usize]| memory::collect(indices.iter().copied());
        let (row_starts, columns) = (copy(self.pattern.row_starts())?, copy(self.pattern.columns())?);
        Ok(CsMat::new(self.shape(), row_starts, columns, self.values.to_vec()?))
    }

    /// Rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        (self.pattern.rows(), self.pattern.cols())
    }

    /// The number of stored entries.
    pub fn nnz(&self) -> usize {
        self.pattern.nnz()
    }

    /// The stored entries, row after row.
    pub fn values(&self) -> &Array<T, D> {
        &self.values
    }

    /// The matrix with the same pattern and other values, which may be unknowns or parameters.
    #[track_caller]
    pub fn with_values<U: Number>(&self, values: &Array<U, D>) -> SparseArray<U, D> {
        SparseArray { pattern: self.pattern.clone(), values: values.broadcast([self.nnz()]) }
    }

    /// The product with a vector.
    #[track_caller]
    pub fn dot<U: Number>(&self, vector: &Array<U, D>) -> Array<T::Output, D>
    where
        T: Mix<U>,
    {
        vector.yields(product(&self.pattern, &self.values.raw, &vector.raw))
    }
}

#[track_caller]
fn product<D: Device>(pattern: &Pattern, entries: &Raw<D>, vector: &Raw<D>) -> Result<Raw<D>, Error> {
    let (_, cols, shape) = (vector.node()?, pattern.cols(), &vector.shape);
    if shape[..] != [cols] {
        return Err(misfit(format!(
            "a matrix of {cols} columns was given the shape {shape:?}; pass a vector of {cols}"
        )));
    }
    Raw::derived(&[entries, vector], &[pattern.rows()], &mut |graph, values| {
        let [starts, columns] =
            [pattern.row_starts(), pattern.columns()].map(|list| Positions::listed(list.iter().copied()));
        let factors = graph.gather_each(&values[1], cols, &columns);
        let terms = combine(graph, Op::MUL, &values[0], &factors);
        Ok(graph.sum_each(&terms, &starts))
    })
}

impl<T, D: Device> Clone for SparseArray<T, D> {
    fn clone(&self) -> Self {
        Self { pattern: self.pattern.clone(), values: self.values.clone() }
    }
}

impl<T: Number, D: Device> fmt::Debug for SparseArray<T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SparseArray")
            .field("shape", &self.shape())
            .field("values", &self.values)
            .finish_non_exhaustive()
    }
}
