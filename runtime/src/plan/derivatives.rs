//! What can be asked of a bound function besides its Jacobian.

use sprs::{CsMat, CsMatView};

use super::model::by_parameters::AtInput;
use super::{ByParameters, Function, HessianPlan, HvpPlan, Linearization, Options, Pullback, Signature};
use super::{CompiledGradient, CompiledHessian, CompiledHvp, CompiledParameterJacobian};
use super::{CompiledProduct, CompiledPullback, CompiledValue};
use crate::backend::Device;
use crate::base::Error;

/// Gradients, products with no matrix, and second derivatives. Every [`Function`] has them.
///
/// Each has a compiled form, which takes a device first and fails as [`compile`](Function::compile) does.
///
/// Vectors and Hessians are over the reals: several inputs follow each other, and a complex number is its
/// real part and then its imaginary part. So the gradient of a real `L` by `z`, read as a complex number, is
/// `∂L/∂re + i ∂L/∂im`, the direction of steepest ascent.
///
/// ```
/// use sparse_jacobian::prelude::*;
///
/// #[sparse_jacobian]
/// fn rosenbrock(x: &[f64]) -> f64 {
///     x.windows(2).map(|x| 100.0 * (x[1] - x[0] * x[0]).powi(2) + (1.0 - x[0]).powi(2)).sum()
/// }
///
/// let f = rosenbrock::bind();
/// assert_eq!(f.gradient(&[0.0; 3])?, [-2.0, -2.0, 0.0]);
/// assert_eq!(f.hessian(&[1.0; 100])?.nnz(), 298);
/// # Ok::<(), sparse_jacobian::Error>(())
/// ```
///
/// # Errors
/// Each method fails if the function does, if it drops a derivative, or if a length does not fit it. Those
/// of second order also fail on a stated slope that cannot be differentiated.
pub trait Derivatives<S: Signature>: Function<S> {
    /// The gradient at `x` of a function that returns one real number, at a cost that does not grow with `x`'s
    /// length beyond the function's own.
    fn gradient(&self, x: S::Input<'_>) -> Result<Vec<S::Real>, Error> {
        self.linearize(x)?.gradient().map(<[_]>::to_vec)
    }

    /// The product `J v` at `x`.
    fn jvp(&self, x: S::Input<'_>, v: &[S::Real]) -> Result<Vec<S::Real>, Error> {
        self.linearize(x)?.jvp(v).map(<[_]>::to_vec)
    }

    /// The product `wᵀ J` at `x`.
    fn vjp(&self, x: S::Input<'_>, w: &[S::Real]) -> Result<Vec<S::Real>, Error> {
        self.linearize(x)?.vjp(w).map(<[_]>::to_vec)
    }

    /// The prepared form of these three. It holds the results at `x`.
    fn linearize(&self, x: S::Input<'_>) -> Result<Linearization<S>, Error> {
        Linearization::new(self, x)
    }

    /// The product `H v` at `x`, for a function that returns one real number.
    fn hvp(&self, x: S::Input<'_>, v: &[S::Real]) -> Result<Vec<S::Real>, Error> {
        self.prepare_hvp(x)?.hvp(v).map(<[_]>::to_vec)
    }

    /// The prepared form of [`hvp`](Self::hvp).
    fn prepare_hvp(&self, x: S::Input<'_>) -> Result<HvpPlan<S>, Error> {
        HvpPlan::new(self, x, None)
    }

    /// The same for the sum of the outputs, each times its multiplier.
    fn prepare_lagrangian_hvp(&self, x: S::Input<'_>, multipliers: &[S::Real]) -> Result<HvpPlan<S>, Error> {
        HvpPlan::new(self, x, Some(multipliers))
    }

    /// The Hessian at `x` of a function that returns one real number: CSR, with both triangles.
    fn hessian(&self, x: S::Input<'_>) -> Result<CsMat<S::Real>, Error> {
        self.prepare_hessian(x).map(HessianPlan::into_hessian)
    }

    /// Finds the Hessian's pattern, colors it and allocates. The plan holds the results at `x`.
    fn prepare_hessian(&self, x: S::Input<'_>) -> Result<HessianPlan<S>, Error> {
        self.prepare_hessian_with(x, Options::default())
    }

    /// [`prepare_hessian`](Self::prepare_hessian) with other than the default options.
    fn prepare_hessian_with(&self, x: S::Input<'_>, options: Options) -> Result<HessianPlan<S>, Error> {
        HessianPlan::new(self, x, None, options)
    }

    /// The same for the sum of the outputs, each times its multiplier.
    fn prepare_lagrangian(
        &self,
        x: S::Input<'_>,
        multipliers: &[S::Real],
        options: Options,
    ) -> Result<HessianPlan<S>, Error> {
        HessianPlan::new(self, x, Some(multipliers), options)
    }

    /// The gradient at `x` of the sum of the Jacobian's entries, each times its weight, as a plan that can be
    /// evaluated again. A complex entry counts as the real part of its product with the conjugate weight.
    fn pullback(&self, x: S::Input<'_>, weights: CsMatView<'_, S::Entry>) -> Result<Pullback<S>, Error> {
        Pullback::new(self, x, weights)
    }

    /// The Jacobian at `x` by the arguments listed in `parameters(..)`, with a column for each of their reals.
    fn parameter_jacobian(&self, x: S::Input<'_>) -> Result<CsMat<S::Real>, Error> {
        let mut parameters = Vec::new();
        self.list_parameters(&mut |reals| parameters.extend_from_slice(reals));
        AtInput { f: self, x }.jacobian(&parameters)
    }

    /// The function at the input `x`, as one of its parameters: their reals, end to end, in the order of
    /// `parameters(..)`. The bound ones give only their lengths.
    ///
    /// ```
    /// use sparse_jacobian::prelude::*;
    ///
    /// #[sparse_jacobian(parameters(gain, offset))]
    /// fn sensor(x: &[f64], gain: f64, offset: &[f64]) -> Vec<f64> {
    ///     x.iter().zip(offset).map(|(x, offset)| gain * x + offset).collect()
    /// }
    ///
    /// let (f, p) = (sensor::bind(0.0, &[0.0; 2]), [2.0, 0.5, 0.5]);
    /// let mut plan = f.by_parameters(&[1.0, 1.0]).prepare(&p)?;
    /// plan.evaluate(&f.by_parameters(&[3.0, 4.0]), &p)?;
    /// assert_eq!((plan.value(), plan.jacobian().data()), (&[6.5, 8.5][..], &[3.0, 1.0, 4.0, 1.0][..]));
    /// # Ok::<(), sparse_jacobian::Error>(())
    /// ```
    fn by_parameters(&self, x: S::Input<'_>) -> impl Function<ByParameters<S>> {
        AtInput { f: self, x }
    }

    /// The function alone as kernels, with no derivative: for a line search, or an explicit time step.
    fn compile_value<D: Device>(&self, device: &D, x: S::Input<'_>) -> Result<CompiledValue<S, D>, Error> {
        CompiledValue::new(self, device, x)
    }

    /// The compiled form of [`gradient`](Self::gradient).
    fn compile_gradient<D: Device>(
        &self,
        device: &D,
        x: S::Input<'_>,
    ) -> Result<CompiledGradient<S, D>, Error> {
        CompiledGradient::new(self, device, x)
    }

    /// The compiled form of [`jvp`](Self::jvp).
    fn compile_jvp<D: Device>(
        &self,
        device: &D,
        x: S::Input<'_>,
        v: &[S::Real],
    ) -> Result<CompiledProduct<S, D>, Error> {
        CompiledProduct::new(self, device, x, v, false)
    }

    /// The compiled form of [`vjp`](Self::vjp).
    fn compile_vjp<D: Device>(
        &self,
        device: &D,
        x: S::Input<'_>,
        w: &[S::Real],
    ) -> Result<CompiledProduct<S, D>, Error> {
        CompiledProduct::new(self, device, x, w, true)
    }

    /// The compiled form of [`hvp`](Self::hvp).
    fn compile_hvp<D: Device>(
        &self,
        device: &D,
        x: S::Input<'_>,
        v: &[S::Real],
    ) -> Result<CompiledHvp<S, D>, Error> {
        CompiledHvp::new(self, device, x, None, v)
    }

    /// The compiled form of [`prepare_lagrangian_hvp`](Self::prepare_lagrangian_hvp).
    fn compile_lagrangian_hvp<D: Device>(
        &self,
        device: &D,
        x: S::Input<'_>,
        multipliers: &[S::Real],
        v: &[S::Real],
    ) -> Result<CompiledHvp<S, D>, Error> {
        CompiledHvp::new(self, device, x, Some(multipliers), v)
    }

    /// The compiled form of [`prepare_hessian`](Self::prepare_hessian).
    fn compile_hessian<D: Device>(
        &self,
        device: &D,
        x: S::Input<'_>,
    ) -> Result<CompiledHessian<S, D>, Error> {
        self.compile_hessian_with(device, x, Options::default())
    }

    /// The compiled form of [`prepare_hessian_with`](Self::prepare_hessian_with).
    fn compile_hessian_with<D: Device>(
        &self,
        device: &D,
        x: S::Input<'_>,
        options: Options,
    ) -> Result<CompiledHessian<S, D>, Error> {
        CompiledHessian::new(self, device, x, None, &options)
    }

    /// The compiled form of [`prepare_lagrangian`](Self::prepare_lagrangian).
    fn compile_lagrangian<D: Device>(
        &self,
        device: &D,
        x: S::Input<'_>,
        multipliers: &[S::Real],
        options: Options,
    ) -> Result<CompiledHessian<S, D>, Error> {
        CompiledHessian::new(self, device, x, Some(multipliers), &options)
    }

    /// The compiled form of [`pullback`](Self::pullback).
    fn compile_pullback<D: Device>(
        &self,
        device: &D,
        x: S::Input<'_>,
        weights: CsMatView<'_, S::Entry>,
    ) -> Result<CompiledPullback<S, D>, Error> {
        CompiledPullback::new(self, device, x, weights)
    }

    /// The compiled form of [`parameter_jacobian`](Self::parameter_jacobian).
    fn compile_parameter_jacobian<D: Device>(
        &self,
        device: &D,
        x: S::Input<'_>,
        options: Options,
    ) -> Result<CompiledParameterJacobian<S, D>, Error> {
        CompiledParameterJacobian::new(self, device, x, &options)
    }
}

impl<S: Signature, F: Function<S>> Derivatives<S> for F {}
