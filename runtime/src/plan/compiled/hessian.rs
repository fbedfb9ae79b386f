//! Compiled second derivatives, of one output or of a Lagrangian: the sparse Hessian, and products with it.

use num_traits::One;

use super::Point;
use super::pipeline::{COMPANION, DERIVATIVE, VALUE};
use super::runner::{Runner, VectorArgument, compiled_plans};
use super::transforms::Derivative;
use crate::backend::{Device, DeviceMatrix, DeviceSlice};
use crate::base::Error;
use crate::plan::{Options, Runs, Signature};

const MULTIPLIERS: &str = "the multipliers";
const DIRECTION: &str = "the direction";

/// The function `S`, its gradient and its sparse Hessian as kernels, from
/// [`compile_hessian`](crate::Derivatives::compile_hessian) or
/// [`compile_lagrangian`](crate::Derivatives::compile_lagrangian).
///
/// The pattern holds for all inputs, parameters and multipliers. Entries that never change are written once.
///
/// ```
/// use sparse_jacobian::{Cpu, Options, prelude::*};
///
/// /// The objective, then the constraints.
/// #[sparse_jacobian]
/// fn problem(x: &[f64]) -> [f64; 2] {
///     [x[0] * x[0] + x[2], x[0] * x[1] - 1.0]
/// }
///
/// let lower = Options::default().lower_triangle(true);
/// let mut plan = problem::bind().compile_lagrangian(&Cpu::default(), &[1.0; 3], &[1.0, 0.0], lower)?;
/// plan.evaluate_lagrangian(&[2.0, 0.5, 0.0], &[1.0, 3.0])?;
/// assert_eq!(plan.gradient().as_slice(), [5.5, 6.0, 1.0]);
/// assert_eq!(plan.hessian().values().as_slice(), [2.0, 3.0]);
/// # Ok::<(), sparse_jacobian::Error>(())
/// ```
pub struct CompiledHessian<S: Signature, D: Device> {
    runner: Runner<S, D>,
    is_weighted: bool,
}

impl<S: Signature, D: Device> CompiledHessian<S, D> {
    pub(crate) fn new(
        f: &impl Runs<S>,
        device: &D,
        x: S::Input<'_>,
        multipliers: Option<&[S::Real]>,
        options: &Options,
    ) -> Result<Self, Error> {
        options.check_for_compiling()?;
        let is_weighted = multipliers.is_some();
        let vectors = multipliers.map(|multipliers| VectorArgument::on_host(MULTIPLIERS, multipliers));
        let runner =
            Runner::new(f, device, x, &Derivative::Hessian { options, is_weighted }, vectors.as_slice())?;
        Ok(Self { runner, is_weighted })
    }

    /// Computes the value, the gradient and the Hessian at `x`.
    ///
    /// # Errors
    /// If the value is not one real number, and as for [`Compiled::evaluate`](crate::Compiled::evaluate).
    pub fn evaluate(&mut self, x: impl Point<S::Input<'static>, D>) -> Result<(), Error> {
        let one = [S::Real::one()];
        let multipliers = unit_multiplier(&self.runner, self.is_weighted, &one)?;
        self.runner.evaluate(&x, multipliers.as_slice())
    }

    /// The same for the sum of the outputs, each times its multiplier.
    ///
    /// # Errors
    /// If the plan is not from `compile_lagrangian`, or there is not a multiplier for each real of the output. Else as for
    /// [`Compiled::evaluate`](crate::Compiled::evaluate).
    pub fn evaluate_lagrangian(
        &mut self,
        x: impl Point<S::Input<'static>, D>,
        multipliers: impl Point<&'static [S::Real], D>,
    ) -> Result<(), Error> {
        check_weighted(self.is_weighted)?;
        self.runner.evaluate(&x, &[self.runner.argument(MULTIPLIERS, &multipliers)?])
    }

    /// The gradient at the last point.
    pub fn gradient(&self) -> DeviceSlice<'_, S::Real, D> {
        self.runner.output(COMPANION)
    }

    /// The Hessian at the last point, symmetric to the bit. Its structure and its place in memory never change.
    ///
    /// It is CSR with both triangles, unless [`Options::csc`] or [`Options::lower_triangle`] was set.
    pub fn hessian(&self) -> DeviceMatrix<'_, S::Real, D> {
        self.runner.matrix()
    }
}

/// The function `S`, its gradient and the product `H v` as kernels, from
/// [`compile_hvp`](crate::Derivatives::compile_hvp) or
/// [`compile_lagrangian_hvp`](crate::Derivatives::compile_lagrangian_hvp).
pub struct CompiledHvp<S: Signature, D: Device> {
    runner: Runner<S, D>,
    is_weighted: bool,
}

impl<S: Signature, D: Device> CompiledHvp<S, D> {
    pub(crate) fn new(
        f: &impl Runs<S>,
        device: &D,
        x: S::Input<'_>,
        multipliers: Option<&[S::Real]>,
        v: &[S::Real],
    ) -> Result<Self, Error> {
        let is_weighted = multipliers.is_some();
        let multipliers = multipliers.map(|multipliers| VectorArgument::on_host(MULTIPLIERS, multipliers));
        let vectors: Vec<_> =
            multipliers.into_iter().chain([VectorArgument::on_host(DIRECTION, v)]).collect();
        let runner = Runner::new(f, device, x, &Derivative::Hvp { is_weighted }, &vectors)?;
        Ok(Self { runner, is_weighted })
    }

    /// Computes the value, the gradient and `H v` at `x`.
    ///
    /// # Errors
    /// As for [`CompiledHessian::evaluate`].
    pub fn evaluate(
        &mut self,
        x: impl Point<S::Input<'static>, D>,
        v: impl Point<&'static [S::Real], D>,
    ) -> Result<(), Error> {
        let (one, v) = ([S::Real::one()], self.runner.argument(DIRECTION, &v)?);
        match unit_multiplier(&self.runner, self.is_weighted, &one)? {
            Some(multiplier) => self.runner.evaluate(&x, &[multiplier, v]),
            None => self.runner.evaluate(&x, &[v]),
        }
    }

    /// The same for the sum of the outputs, each times its multiplier.
    ///
    /// # Errors
    /// As for [`CompiledHessian::evaluate_lagrangian`].
    pub fn evaluate_lagrangian(
        &mut self,
        x: impl Point<S::Input<'static>, D>,
        multipliers: impl Point<&'static [S::Real], D>,
        v: impl Point<&'static [S::Real], D>,
    ) -> Result<(), Error> {
        check_weighted(self.is_weighted)?;
        let vectors =
            [self.runner.argument(MULTIPLIERS, &multipliers)?, self.runner.argument(DIRECTION, &v)?];
        self.runner.evaluate(&x, &vectors)
    }

    /// The gradient at the last point.
    pub fn gradient(&self) -> DeviceSlice<'_, S::Real, D> {
        self.runner.output(COMPANION)
    }

    /// The last product.
    pub fn product(&self) -> DeviceSlice<'_, S::Real, D> {
        self.runner.output(DERIVATIVE)
    }
}

/// What a plan takes in place of multipliers: nothing, or `one` if it is that of a Lagrangian with one output.
fn unit_multiplier<'a, S: Signature, D: Device>(
    runner: &Runner<S, D>,
    is_weighted: bool,
    one: &'a [S::Real],
) -> Result<Option<VectorArgument<'a, D>>, Error> {
    Error::check_scalar(runner.output::<S::Real>(VALUE).len())?;
    Ok(is_weighted.then(|| VectorArgument::on_host(MULTIPLIERS, one)))
}

fn check_weighted(is_weighted: bool) -> Result<(), Error> {
    if is_weighted { Ok(()) } else { Err(Error::NoMultipliers) }
}

compiled_plans!(CompiledHessian, CompiledHvp);
