//! nalgebra's types inside differentiated functions, and Jacobians as its matrices.

mod calls;
mod constructors;
mod pivots;
mod rotations;
mod scalar;
mod spectra;
mod types;
mod vectors;

use std::ops::Deref;

use nalgebra::{DMatrix, Scalar};
use nalgebra_sparse::{CscMatrix, CsrMatrix};
use sprs::CsMatBase;

use super::sealed::SprsMatrix;
use crate::active::Element;

/// Copies a Jacobian or Hessian into nalgebra's matrices. Stored zeros stay stored in the sparse ones.
///
/// ```
/// use nalgebra::{Vector2, dmatrix};
/// use sparse_jacobian::prelude::*;
///
/// #[sparse_jacobian]
/// fn stretch(x: &Vector2<f64>) -> Vector2<f64> {
///     x.component_mul(&Vector2::new(2.0, 3.0))
/// }
///
/// let j = stretch::bind().jacobian(&[1.0, 1.0])?;
/// assert_eq!(j.to_dmatrix(), dmatrix![2.0, 0.0; 0.0, 3.0]);
/// assert_eq!(j.to_nalgebra_csr().nnz(), 2);
/// # Ok::<(), sparse_jacobian::Error>(())
/// ```
pub trait ToNalgebra<T>: SprsMatrix {
    /// The matrix by rows, for `nalgebra_sparse`.
    fn to_nalgebra_csr(&self) -> CsrMatrix<T>;

    /// The matrix by columns, as `nalgebra_sparse`'s Cholesky factorization takes it.
    fn to_nalgebra_csc(&self) -> CscMatrix<T>;

    /// The matrix with all its zeros.
    fn to_dmatrix(&self) -> DMatrix<T>;
}

const VALID: &str = "sprs and nalgebra ask the same of a compressed matrix";

impl<T: Element + Scalar, P, I, D> ToNalgebra<T> for CsMatBase<T, usize, P, I, D>
where
    P: Deref<Target = [usize]>,
    I: Deref<Target = [usize]>,
    D: Deref<Target = [T]>,
{
    fn to_nalgebra_csr(&self) -> CsrMatrix<T> {
        let matrix = self.to_csr();
        let (starts, (_, indices, values)) = (matrix.proper_indptr().into_owned(), matrix.into_raw_storage());
        CsrMatrix::try_from_csr_data(self.rows(), self.cols(), starts, indices, values).expect(VALID)
    }

    fn to_nalgebra_csc(&self) -> CscMatrix<T> {
        self.transpose_view().to_nalgebra_csr().transpose_as_csc()
    }

    fn to_dmatrix(&self) -> DMatrix<T> {
        let mut dense = DMatrix::from_element(self.rows(), self.cols(), T::default());
        self.iter().for_each(|(&value, place)| dense[place] = value);
        dense
    }
}
