//! Compiled plans with no matrix: the value alone, the gradient, and the two products with the Jacobian.

use super::Point;
use super::pipeline::DERIVATIVE;
use super::runner::{Runner, VectorArgument, compiled_plans};
use super::transforms::Derivative;
use crate::backend::{Device, DeviceSlice};
use crate::base::Error;
use crate::plan::{Runs, Signature};

/// The function `S` alone as kernels, from [`compile_value`](crate::Derivatives::compile_value).
pub struct CompiledValue<S: Signature, D: Device> {
    runner: Runner<S, D>,
}

impl<S: Signature, D: Device> CompiledValue<S, D> {
    pub(crate) fn new(f: &impl Runs<S>, device: &D, x: S::Input<'_>) -> Result<Self, Error> {
        Ok(Self { runner: Runner::new(f, device, x, &Derivative::None, &[])? })
    }

    /// Computes the value at `x`.
    ///
    /// # Errors
    /// As for [`Compiled::evaluate`](crate::Compiled::evaluate).
    pub fn evaluate(&mut self, x: impl Point<S::Input<'static>, D>) -> Result<(), Error> {
        self.runner.evaluate(&x, &[])
    }
}

/// The function `S` and its gradient as kernels, from [`compile_gradient`](crate::Derivatives::compile_gradient).
///
/// ```
/// use sparse_jacobian::{Cpu, prelude::*};
///
/// #[sparse_jacobian]
/// fn roughness(u: &[f64]) -> f64 {
///     u.windows(2).map(|u| (u[1] - u[0]).powi(2)).sum()
/// }
///
/// let mut plan = roughness::bind().compile_gradient(&Cpu::default(), &[0.0; 3])?;
/// plan.evaluate(&[0.0, 1.0, 3.0])?;
/// assert_eq!((plan.value().as_slice(), plan.gradient().as_slice()), (&[5.0][..], &[-2.0, -2.0, 4.0][..]));
/// # Ok::<(), sparse_jacobian::Error>(())
/// ```
pub struct CompiledGradient<S: Signature, D: Device> {
    runner: Runner<S, D>,
}

impl<S: Signature, D: Device> CompiledGradient<S, D> {
    pub(crate) fn new(f: &impl Runs<S>, device: &D, x: S::Input<'_>) -> Result<Self, Error> {
        Ok(Self { runner: Runner::new(f, device, x, &Derivative::Vjp { is_weighted: false }, &[])? })
    }

    /// Computes the value and the gradient at `x`.
    ///
    /// # Errors
    /// As for [`Compiled::evaluate`](crate::Compiled::evaluate).
    pub fn evaluate(&mut self, x: impl Point<S::Input<'static>, D>) -> Result<(), Error> {
        self.runner.evaluate(&x, &[])
    }

    /// The gradient at the last point.
    pub fn gradient(&self) -> DeviceSlice<'_, S::Real, D> {
        self.runner.output(DERIVATIVE)
    }
}

/// The function `S` and one product with its Jacobian as kernels: `J v` from
/// [`compile_jvp`](crate::Derivatives::compile_jvp), or `wᵀ J` from [`compile_vjp`](crate::Derivatives::compile_vjp).
pub struct CompiledProduct<S: Signature, D: Device> {
    runner: Runner<S, D>,
    /// How an error calls the vector.
    what: &'static str,
}

impl<S: Signature, D: Device> CompiledProduct<S, D> {
    pub(crate) fn new(
        f: &impl Runs<S>,
        device: &D,
        x: S::Input<'_>,
        vector: &[S::Real],
        is_reverse: bool,
    ) -> Result<Self, Error> {
        let (derivative, what) = match is_reverse {
            true => (Derivative::Vjp { is_weighted: true }, "the weights"),
            false => (Derivative::Jvp, "the direction"),
        };
        Ok(Self {
            runner: Runner::new(f, device, x, &derivative, &[VectorArgument::on_host(what, vector)])?,
            what,
        })
    }

    /// Computes the value at `x`, and the product with `vector` there. Each is on the host or on the plan's device.
    ///
    /// # Errors
    /// As for [`Compiled::evaluate`](crate::Compiled::evaluate).
    pub fn evaluate(
        &mut self,
        x: impl Point<S::Input<'static>, D>,
        vector: impl Point<&'static [S::Real], D>,
    ) -> Result<(), Error> {
        self.runner.evaluate(&x, &[self.runner.argument(self.what, &vector)?])
    }

    /// The last product.
    pub fn product(&self) -> DeviceSlice<'_, S::Real, D> {
        self.runner.output(DERIVATIVE)
    }
}

compiled_plans!(CompiledValue, CompiledGradient, CompiledProduct);
