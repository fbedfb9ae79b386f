//! Compiled Jacobians, by the input and by the parameters.

use super::Point;
use super::runner::{Runner, compiled_plans};
use super::transforms::Derivative;
use crate::active::Parts;
use crate::backend::{Device, DeviceMatrix};
use crate::base::Error;
use crate::plan::{Options, Runs, Signature};

/// The function `S` and its Jacobian as kernels on the device `D`, from [`compile`](crate::Function::compile).
///
/// It holds a snapshot of the constants, and never calls the function again. Only the arguments listed in
/// `parameters(..)` can change. Its results stay on the device until they are asked for. The same holds for every
/// compiled plan.
///
/// ```
/// use sparse_jacobian::{Cpu, prelude::*};
///
/// #[sparse_jacobian(parameters(rate))]
/// fn decay(u: &[f64], du: &mut [f64], rate: f64) {
///     for i in 0..u.len() {
///         du[i] = -rate * u[i] * u[i];
///     }
/// }
///
/// let mut plan = decay::bind(1.0).outputs(2).compile(&Cpu::default(), &[1.0, 1.0])?;
/// plan.set_parameters(0.5)?;
/// plan.evaluate(&[2.0, 4.0])?;
/// assert_eq!(plan.value().to_vec()?, [-2.0, -8.0]);
/// assert_eq!(plan.jacobian().to_sprs()?.data(), [-2.0, -4.0]);
/// # Ok::<(), sparse_jacobian::Error>(())
/// ```
pub struct Compiled<S: Signature, D: Device> {
    runner: Runner<S, D>,
}

impl<S: Signature, D: Device> Compiled<S, D> {
    pub(crate) fn new(
        f: &impl Runs<S>,
        device: &D,
        x: S::Input<'_>,
        options: &Options,
    ) -> Result<Self, Error> {
        let derivative = Derivative::Jacobian { options, is_holomorphic: S::Entry::PARTS == 2 };
        Ok(Self { runner: Runner::new(f, device, x, &derivative, &[])? })
    }

    /// Computes the value and the Jacobian at `x`, which is on the host or on the plan's device.
    ///
    /// # Errors
    /// If a length differs from the plan's, the device fails, or a decision that the plan had to fix comes
    /// out otherwise. The plan stays usable, and until then holds either its previous results or NaNs.
    pub fn evaluate(&mut self, x: impl Point<S::Input<'static>, D>) -> Result<(), Error> {
        self.runner.evaluate(&x, &[])
    }

    /// The Jacobian at the last point. Its structure and its place in memory never change.
    pub fn jacobian(&self) -> DeviceMatrix<'_, S::Entry, D> {
        self.runner.matrix()
    }
}

/// The function `S` and its Jacobian by its parameters as kernels, from
/// [`compile_parameter_jacobian`](crate::Derivatives::compile_parameter_jacobian).
pub struct CompiledParameterJacobian<S: Signature, D: Device> {
    runner: Runner<S, D>,
}

impl<S: Signature, D: Device> CompiledParameterJacobian<S, D> {
    pub(crate) fn new(
        f: &impl Runs<S>,
        device: &D,
        x: S::Input<'_>,
        options: &Options,
    ) -> Result<Self, Error> {
        Ok(Self { runner: Runner::new(f, device, x, &Derivative::ParameterJacobian { options }, &[])? })
    }

    /// Computes the value and the Jacobian at `x`, with the parameters that were last set.
    ///
    /// # Errors
    /// As for [`Compiled::evaluate`].
    pub fn evaluate(&mut self, x: impl Point<S::Input<'static>, D>) -> Result<(), Error> {
        self.runner.evaluate(&x, &[])
    }

    /// The Jacobian at the last point, with a row for each real of the value and a column for each of the parameters.
    pub fn jacobian(&self) -> DeviceMatrix<'_, S::Real, D> {
        self.runner.matrix()
    }
}

compiled_plans!(Compiled, CompiledParameterJacobian);
