//! The plans of one function on either route.

use std::fmt;

use sprs::CsMatView;

use super::kernels::HostKernels;
use super::{RealSignature, Statistics};
use crate::active::Element;
use crate::backend::Device;
use crate::base::Error;
use crate::ops::Real;
use crate::plan::{ByParameters, Derivatives, Function, Options, Plan, Signature, ValuePlan};

/// What a compiled route is to compile besides the Jacobian. A prepared route makes its plans when they are first used.
#[derive(Clone, Copy)]
pub(crate) struct Wanted {
    pub(crate) value: bool,
    pub(crate) by_parameters: bool,
}

/// Computes a function's value and Jacobians with its kernels if it has any, and else with prepared plans.
///
/// Each call takes the function. Its owner must keep alive what the first function has borrowed, as a reference is
/// compared by its address.
pub(crate) struct EitherPlan<S: Signature> {
    kernels: Option<HostKernels<S::Real>>,
    values: ValuePlan<S>,
    jacobian: Fallback<Plan<S>>,
    by_parameters: Fallback<Plan<ByParameters<S>>>,
    options: Options,
    shape: (usize, usize),
    statistics: Statistics,
}

/// A prepared plan, once it has been needed.
struct Fallback<P> {
    plan: Option<P>,
    /// Whether it has the latest results, and not the kernels.
    is_current: bool,
}

impl<P> Fallback<P> {
    const UNUSED: Self = Self { plan: None, is_current: false };

    fn current(&self) -> Option<&P> {
        self.plan.as_ref().filter(|_| self.is_current)
    }
}

impl<T: Real + Element, S: Signature<Real = T> + RealSignature<T>> EitherPlan<S> {
    pub(super) fn prepare(f: &impl Function<S>, x: &[T], options: Options) -> Result<Self, Error> {
        let plan = f.prepare_with(x, options.clone())?;
        let (shape, jacobian) = (plan.jacobian().shape(), Fallback { plan: Some(plan), is_current: true });
        Ok(Self { jacobian, ..Self::empty(shape, options) })
    }

    /// `grow` is left to the prepared plan, as the kernels refuse a point where their pattern does not hold.
    pub(super) fn compile(
        f: &impl Function<S>,
        device: &impl Device,
        x: &[T],
        options: Options,
        wanted: Wanted,
    ) -> Result<Self, Error> {
        let kernels = HostKernels::new(f, device, x, options.clone().grow(false), wanted)?;
        let shape = kernels.jacobian.matrix.shape();
        Ok(Self { kernels: Some(kernels), ..Self::empty(shape, options) })
    }

    fn empty(shape: (usize, usize), options: Options) -> Self {
        let (values, statistics) = (ValuePlan::new(), Statistics::default());
        Self {
            kernels: None,
            values,
            jacobian: Fallback::UNUSED,
            by_parameters: Fallback::UNUSED,
            options,
            shape,
            statistics,
        }
    }

    /// Writes the value at `x` to `value`, which has a place for each output.
    pub(crate) fn value_into(&mut self, f: &impl Function<S>, x: &[T], value: &mut [T]) -> Result<(), Error> {
        self.check(f, x)?;
        self.statistics.values += 1;
        if self.ran_kernels(|kernels| kernels.value_into(f, x, value))? {
            return Ok(());
        }
        self.values.evaluate(f, x, value)
    }

    /// Computes [`value`](Self::value) and [`jacobian`](Self::jacobian).
    pub(crate) fn evaluate(&mut self, f: &impl Function<S>, x: &[T]) -> Result<(), Error> {
        self.check(f, x)?;
        self.statistics.jacobians += 1;
        // A pattern never shrinks, so the prepared plan keeps all points once it has grown.
        if self.kernels.as_ref().is_some_and(|kernels| kernels.jacobian.matrix.nnz() < self.jacobian().nnz())
        {
            self.statistics.fallbacks += 1;
        } else if self.ran_kernels(|kernels| kernels.evaluate(f, x))? {
            self.jacobian.is_current = false;
            return Ok(());
        }
        match &mut self.jacobian.plan {
            Some(plan) => plan.evaluate(f, x)?,
            None => {
                self.jacobian.plan = Some(f.prepare_with(x, self.options.clone().pattern(&self.jacobian()))?)
            }
        }
        self.jacobian.is_current = true;
        Ok(())
    }

    /// Computes [`parameter_jacobian`](Self::parameter_jacobian).
    pub(crate) fn evaluate_by_parameters(&mut self, f: &impl Function<S>, x: &[T]) -> Result<(), Error> {
        self.check(f, x)?;
        self.statistics.parameter_jacobians += 1;
        let is_compiled = self.kernels.as_ref().is_some_and(|kernels| kernels.by_parameters.is_some());
        if is_compiled && self.ran_kernels(|kernels| kernels.evaluate_by_parameters(f, x))? {
            self.by_parameters.is_current = false;
            return Ok(());
        }
        let mut reals = Vec::new();
        f.list_parameters(&mut |parameter| reals.extend_from_slice(parameter));
        match &mut self.by_parameters.plan {
            Some(plan) => plan.evaluate(&f.by_parameters(x), &reals)?,
            None => {
                let mut options = Options::default().grow(self.options.grow).strict(self.options.strict);
                if is_compiled {
                    options = options.pattern(&self.parameter_jacobian());
                }
                self.by_parameters.plan = Some(f.by_parameters(x).prepare_with(&reals, options)?);
            }
        }
        self.by_parameters.is_current = true;
        Ok(())
    }

    /// Fails if `x` or `f` does not fit the plans.
    pub(crate) fn check(&self, f: &impl Function<S>, x: &[T]) -> Result<(), Error> {
        let (outputs, unknowns) = self.shape;
        if x.len() != unknowns {
            return Err(Error::InputLength { input: 0, expected: unknowns, found: x.len() });
        }
        match f.output_length() {
            Some(found) if found != outputs => Err(Error::OutputLength { expected: outputs, found }),
            _ => self.kernels.as_ref().map_or(Ok(()), |kernels| kernels.check(f)),
        }
    }

    /// Whether there are kernels, and they have accepted the point.
    fn ran_kernels(
        &mut self,
        run: impl FnOnce(&mut HostKernels<T>) -> Result<(), Error>,
    ) -> Result<bool, Error> {
        match self.kernels.as_mut().map(run) {
            Some(Err(Error::NotCompilable { reason, location })) => {
                if self.statistics.fallbacks == 0 {
                    tracing::warn!(%location, reason, "the compiled plan refuses a point; a prepared plan takes such points");
                }
                self.statistics.fallbacks += 1;
                Ok(false)
            }
            outcome => outcome.transpose().map(|ran| ran.is_some()),
        }
    }

    fn compiled(&self) -> &HostKernels<T> {
        self.kernels.as_ref().expect("a prepared plan or the kernels have been evaluated")
    }

    /// The value that came with the last Jacobian.
    pub(crate) fn value(&self) -> &[T] {
        self.jacobian.current().map_or_else(|| &self.compiled().value[..], Plan::value)
    }

    pub(crate) fn jacobian(&self) -> CsMatView<'_, T> {
        self.jacobian.current().map_or_else(|| self.compiled().jacobian.matrix.view(), Plan::jacobian)
    }

    /// It is CSR, and must have been evaluated.
    pub(crate) fn parameter_jacobian(&self) -> CsMatView<'_, T> {
        let compiled = || self.compiled().by_parameters.as_ref().expect("it was wanted").matrix.view();
        self.by_parameters.current().map_or_else(compiled, Plan::jacobian)
    }
}

impl<S: Signature> EitherPlan<S> {
    /// The outputs and the unknowns.
    pub(crate) fn shape(&self) -> (usize, usize) {
        self.shape
    }

    #[cfg(feature = "diffsol")]
    pub(crate) fn options(&self) -> &Options {
        &self.options
    }

    pub(crate) fn statistics(&self) -> Statistics {
        self.statistics
    }
}

/// The plan that is tried first.
impl<S: Signature> fmt::Display for EitherPlan<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kernels {
            Some(kernels) => kernels.summary().fmt(f),
            None => self.jacobian.plan.iter().try_for_each(|plan| plan.fmt(f)),
        }
    }
}

impl<S: Signature> fmt::Debug for EitherPlan<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(if self.kernels.is_some() { "Compiled" } else { "Plan" })
            .field("function", &std::any::type_name::<S>())
            .field("shape", &self.shape)
            .finish_non_exhaustive()
    }
}
