//! Products with a Jacobian or a Hessian, for faer's iterative solvers.

use std::fmt;
use std::sync::{Mutex, PoisonError};

use faer::dyn_stack::{MemStack, StackReq};
use faer::matrix_free::{BiLinOp, LinOp};
use faer::traits::RealField;
use faer::{MatMut, MatRef, Par};

use crate::base::Error;
use crate::ops::Real;
use crate::plan::{HvpPlan, Linearization, Signature};

/// A Jacobian or a Hessian as faer's `LinOp` and `BiLinOp`, with no matrix and no pattern.
///
/// It borrows its plan, so make a new one after each `evaluate`. As with faer's own operators, a product of the
/// wrong shape panics.
///
/// ```
/// use faer::dyn_stack::{MemBuffer, MemStack};
/// use faer::matrix_free::{IdentityPrecond, bicgstab::*};
/// use faer::{Mat, Par, mat};
/// use sparse_jacobian::{interop::Operator, prelude::*};
///
/// #[sparse_jacobian]
/// fn pair(x: &[f64]) -> [f64; 2] {
///     [x[0] * x[1], x[1] * x[1]]
/// }
///
/// let mut linear = pair::bind().linearize(&[2.0, 3.0])?;
/// let (j, none) = (Operator::jacobian(&mut linear), IdentityPrecond { dim: 2 });
/// let mut memory = MemBuffer::new(bicgstab_scratch::<f64>(none, none, &j, 1, Par::Seq));
/// let (mut step, right, stack) = (Mat::zeros(2, 1), mat![[7.0], [12.0]], MemStack::new(&mut memory));
/// bicgstab(step.as_mut(), none, none, &j, right.as_ref(), Default::default(), |_| {}, Par::Seq, stack).unwrap();
/// assert!((step - mat![[1.0], [2.0]]).norm_max() < 1e-10);
/// # Ok::<(), sparse_jacobian::Error>(())
/// ```
pub struct Operator<'a, T> {
    shape: (usize, usize),
    /// The plan, and room for one column. faer takes operators by shared reference.
    work: Mutex<(&'a mut (dyn MatrixFree<T> + Send), Vec<T>)>,
}

trait MatrixFree<T> {
    fn multiply(&mut self, transposed: bool, vector: &[T]) -> Result<&[T], Error>;
}

impl<S: Signature> MatrixFree<S::Real> for Linearization<S> {
    fn multiply(&mut self, transposed: bool, vector: &[S::Real]) -> Result<&[S::Real], Error> {
        if transposed { self.vjp(vector) } else { self.jvp(vector) }
    }
}

impl<S: Signature> MatrixFree<S::Real> for HvpPlan<S> {
    fn multiply(&mut self, _: bool, vector: &[S::Real]) -> Result<&[S::Real], Error> {
        self.hvp(vector)
    }
}

impl<'a, T: Real> Operator<'a, T> {
    /// The real Jacobian at the plan's last point.
    pub fn jacobian<S: Signature<Real = T>>(plan: &'a mut Linearization<S>) -> Self
    where
        Linearization<S>: Send,
    {
        Self { shape: plan.shape(), work: Mutex::new((plan, Vec::new())) }
    }

    /// The Hessian at the plan's last point.
    pub fn hessian<S: Signature<Real = T>>(plan: &'a mut HvpPlan<S>) -> Self
    where
        HvpPlan<S>: Send,
    {
        let unknowns = plan.gradient().len();
        Self { shape: (unknowns, unknowns), work: Mutex::new((plan, Vec::new())) }
    }

    #[track_caller]
    fn multiply(&self, transposed: bool, out: MatMut<'_, T>, right: MatRef<'_, T>) {
        let (rows, columns) = if transposed { (self.shape.1, self.shape.0) } else { self.shape };
        assert!(
            (out.nrows(), right.nrows(), out.ncols()) == (rows, columns, right.ncols()),
            "a {rows} x {columns} operator cannot take {:?} to {:?}",
            right.shape(),
            out.shape()
        );
        let (plan, vector) = &mut *self.work.lock().unwrap_or_else(PoisonError::into_inner);
        for (out, right) in out.col_iter_mut().zip(right.col_iter()) {
            vector.clear();
            vector.extend(right.iter());
            let product = plan.multiply(transposed, vector).expect("the shapes were checked");
            out.iter_mut().zip(product).for_each(|(out, &entry)| *out = entry);
        }
    }
}

macro_rules! products {
    ($scratch:ident, $($product:ident),*: transposed = $transposed:literal) => {
        fn $scratch(&self, _: usize, _: Par) -> StackReq {
            StackReq::EMPTY
        }

        $(#[track_caller]
        fn $product(&self, out: MatMut<'_, T>, right: MatRef<'_, T>, _: Par, _: &mut MemStack) {
            self.multiply($transposed, out, right);
        })*
    };
}

impl<T: RealField + Real> LinOp<T> for Operator<'_, T> {
    products!(apply_scratch, apply, conj_apply: transposed = false);

    fn nrows(&self) -> usize {
        self.shape.0
    }

    fn ncols(&self) -> usize {
        self.shape.1
    }
}

impl<T: RealField + Real> BiLinOp<T> for Operator<'_, T> {
    products!(transpose_apply_scratch, transpose_apply, adjoint_apply: transposed = true);
}

impl<T> fmt::Debug for Operator<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Operator").field("shape", &self.shape).finish_non_exhaustive()
    }
}
