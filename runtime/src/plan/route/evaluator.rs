//! A function with its plans, for a solver of the user's own.

use std::fmt;

use sprs::CsMatView;

use super::{EitherPlan, LastPoint, RealSignature, Route, Statistics, Wanted};
use crate::active::Element;
use crate::base::Error;
use crate::ops::Real;
use crate::plan::{Function, Options, Signature};

/// The bound function `F` with its plans, behind one interface for both kinds. Its results are on the host.
///
/// Each result is computed once for a point, so products at one point share one Jacobian. Where a compiled plan refuses a
/// point, a prepared plan takes it: that is a `tracing` warning the first time, and counts in [`Statistics::fallbacks`].
///
/// ```
/// use sparse_jacobian::{Cpu, Evaluator, Options, prelude::*};
///
/// #[sparse_jacobian(parameters(rate))]
/// fn decay(u: &[f64], rate: f64) -> Vec<f64> {
///     u.iter().map(|u| -rate * u * u).collect()
/// }
///
/// let (u, route) = ([1.0, 2.0], Cpu::default()); // or `sparse_jacobian::Prepared`
/// let mut f = Evaluator::new(decay::bind(1.0), &route, &u, Options::default())?;
/// f.rebind(decay::bind(0.5));
/// assert_eq!(f.value(&u)?, [-0.5, -2.0]);
/// assert_eq!(f.jacobian(&u)?.data(), [-1.0, -2.0]);
/// assert_eq!(f.jvp(&u, &[3.0, 1.0])?, [-3.0, -2.0]);
/// assert_eq!(f.parameter_jacobian(&u)?.data(), [-1.0, -4.0]);
/// assert_eq!(f.statistics().jacobians, 1);
/// # Ok::<(), sparse_jacobian::Error>(())
/// ```
///
/// # Errors
/// Each evaluation fails as [`Plan::evaluate`](crate::Plan::evaluate) does, or as [`rebind`](Self::rebind) says. The
/// evaluator stays usable.
pub struct Evaluator<S: Signature, F> {
    function: F,
    plan: EitherPlan<S>,
    value: Vec<S::Real>,
    product: Vec<S::Real>,
    value_at: LastPoint,
    jacobian_at: LastPoint,
    parameter_jacobian_at: LastPoint,
}

impl<T: Real + Element, S: Signature<Real = T> + RealSignature<T>, F: Function<S>> Evaluator<S, F> {
    /// Makes the plans of `function` at `x`. For a device, that compiles the value, the Jacobian, and the Jacobian by the
    /// parameters.
    ///
    /// # Errors
    /// As for [`Function::prepare_with`] or [`Function::compile_with`].
    pub fn new(function: F, route: &impl Route, x: &[T], options: Options) -> Result<Self, Error> {
        let plan = route.plan(&function, x, options, Wanted { value: true, by_parameters: true })?;
        let [mut value_at, mut jacobian_at, parameter_jacobian_at] = <[LastPoint; 3]>::default();
        value_at.move_to(&[x], || Ok(()))?;
        jacobian_at.move_to(&[x], || Ok(()))?;
        let (value, product) = (plan.value().to_vec(), Vec::new());
        Ok(Self { function, plan, value, product, value_at, jacobian_at, parameter_jacobian_at })
    }

    /// Goes on with the function bound to other arguments.
    ///
    /// On a compiled route only those listed in `parameters(..)` may differ. If another one does, each evaluation
    /// returns [`Error::ConstantChanged`], which names it.
    pub fn rebind(&mut self, function: F) {
        self.function = function;
        self.value_at.forget();
        self.jacobian_at.forget();
        self.parameter_jacobian_at.forget();
    }

    /// The Jacobian's pattern. It changes only with [`Options::grow`].
    pub fn structure(&self) -> sprs::CsStructureView<'_> {
        let (matrix, (rows, cols)) = (self.plan.jacobian(), self.plan.shape());
        let (offsets, indices, _) = matrix.into_raw_storage();
        let new = if matrix.is_csc() { sprs::CsMatViewI::new_csc } else { sprs::CsMatViewI::new };
        new((rows, cols), offsets, indices, &[(); usize::MAX][..indices.len()])
    }

    /// The value at `x`, with no derivative computed.
    pub fn value(&mut self, x: &[T]) -> Result<&[T], Error> {
        self.value_at.move_to(&[x], || self.plan.value_into(&self.function, x, &mut self.value))?;
        Ok(&self.value)
    }

    /// The Jacobian at `x`. After this, the value there costs no evaluation.
    pub fn jacobian(&mut self, x: &[T]) -> Result<CsMatView<'_, T>, Error> {
        self.jacobian_at.move_to(&[x], || {
            self.plan.evaluate(&self.function, x)?;
            self.value_at.move_to(&[x], || {
                self.value.copy_from_slice(self.plan.value());
                Ok(())
            })
        })?;
        Ok(self.plan.jacobian())
    }

    /// The product `J v` at `x`.
    pub fn jvp(&mut self, x: &[T], v: &[T]) -> Result<&[T], Error> {
        Error::check_vector("the direction", self.plan.shape().1, v.len())?;
        self.jacobian(x)?;
        Ok(multiply(self.plan.jacobian(), v, &mut self.product))
    }

    /// The product `wᵀ J` at `x`.
    pub fn vjp(&mut self, x: &[T], w: &[T]) -> Result<&[T], Error> {
        Error::check_vector("the weights", self.plan.shape().0, w.len())?;
        self.jacobian(x)?;
        Ok(multiply(self.plan.jacobian().transpose_into(), w, &mut self.product))
    }

    /// The Jacobian at `x` by the arguments listed in `parameters(..)`, as CSR with a column for each of their reals.
    pub fn parameter_jacobian(&mut self, x: &[T]) -> Result<CsMatView<'_, T>, Error> {
        self.parameter_jacobian_at.move_to(&[x], || self.plan.evaluate_by_parameters(&self.function, x))?;
        Ok(self.plan.parameter_jacobian())
    }

    /// The evaluations so far.
    pub fn statistics(&self) -> Statistics {
        self.plan.statistics()
    }
}

/// As in the chain rule, a term with a zero factor is zero.
fn multiply<'a, T: Real>(matrix: CsMatView<'_, T>, vector: &[T], product: &'a mut Vec<T>) -> &'a [T] {
    product.clear();
    product.resize(matrix.rows(), T::zero());
    for (&entry, (row, column)) in matrix {
        if !entry.is_zero() && !vector[column].is_zero() {
            product[row] += entry * vector[column];
        }
    }
    product
}

/// The plan of the Jacobian.
impl<S: Signature, F> fmt::Display for Evaluator<S, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.plan.fmt(f)
    }
}

impl<S: Signature, F> fmt::Debug for Evaluator<S, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Evaluator").field("plan", &self.plan).finish_non_exhaustive()
    }
}
