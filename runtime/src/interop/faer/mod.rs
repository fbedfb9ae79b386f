//! Jacobians as faer's matrices and operators.

mod operator;
pub(super) mod solver;

use faer::sparse::{FaerError, SparseColMatRef, SparseRowMatRef, SymbolicSparseRowMatRef};
use sprs::CsMatView;

pub use operator::Operator;

use super::sealed::SprsMatrix;
use crate::base::Error;

/// Lends a Jacobian or Hessian to faer, with no copy.
///
/// A plan's pattern stays as it is, so a factorization's analysis serves every later point.
///
/// ```
/// use faer::prelude::*;
/// use faer::sparse::linalg::solvers::{Lu, SymbolicLu};
/// use sparse_jacobian::{Options, prelude::*};
///
/// #[sparse_jacobian]
/// fn crossing(x: &[f64]) -> [f64; 2] {
///     [x[0] * x[0] + x[1] * x[1] - 25.0, x[1] - 4.0]
/// }
///
/// let (f, mut x) = (crossing::bind(), [1.0, 1.0]);
/// let mut plan = f.prepare_with(&x, Options::default().csc(true))?;
/// let analysis = SymbolicLu::try_new(plan.jacobian().as_faer_csc()?.symbolic())?;
/// for _ in 0..8 {
///     let lu = Lu::try_new_with_symbolic(analysis.clone(), plan.jacobian().as_faer_csc()?)?;
///     let step = lu.solve(ColRef::from_slice(plan.value()));
///     x = [x[0] - step[0], x[1] - step[1]];
///     plan.evaluate(&f, &x)?;
/// }
/// assert!((x[0] - 3.0).abs() < 1e-12);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait AsFaer<'a, T>: SprsMatrix {
    /// The matrix by rows, as plans store it by default.
    ///
    /// # Errors
    /// [`Error::Storage`] if it is stored by columns, or is a slice of a larger matrix.
    fn as_faer_csr(&self) -> Result<SparseRowMatRef<'a, usize, T>, Error>;

    /// The matrix by columns, as faer's factorizations take it. See [`Options::csc`](crate::Options::csc).
    ///
    /// # Errors
    /// [`Error::Storage`] if it is stored by rows, or is a slice of a larger matrix.
    fn as_faer_csc(&self) -> Result<SparseColMatRef<'a, usize, T>, Error>;
}

impl<'a, T: Copy> AsFaer<'a, T> for CsMatView<'a, T> {
    fn as_faer_csr(&self) -> Result<SparseRowMatRef<'a, usize, T>, Error> {
        if !self.is_csr() {
            return Err(Error::Storage { remedy: "prepare without `Options::csc`, or take it by columns" });
        }
        if !self.indptr().is_proper() {
            return Err(Error::Storage { remedy: "lend the whole matrix, not a slice of it" });
        }
        let (starts, columns, values) = self.into_raw_storage();
        let pattern = SymbolicSparseRowMatRef::new_checked(self.rows(), self.cols(), starts, None, columns);
        Ok(SparseRowMatRef::new(pattern, values))
    }

    fn as_faer_csc(&self) -> Result<SparseColMatRef<'a, usize, T>, Error> {
        if !self.is_csc() {
            let remedy = "prepare with `Options::default().csc(true)`, or copy it with `to_csc()`";
            return Err(Error::Storage { remedy });
        }
        self.transpose_into().as_faer_csr().map(SparseRowMatRef::transpose)
    }
}

/// faer fails only for the size of the factors.
fn factorization_failed(error: FaerError) -> Error {
    Error::Factorization { message: error.to_string() }
}
