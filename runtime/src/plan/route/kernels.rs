//! A function's compiled plans, with their results on the host and the device's type erased.

use std::fmt::Display;
use std::panic::{RefUnwindSafe, UnwindSafe};

use sprs::CsMat;

use super::{RealSignature, Wanted};
use crate::active::Element;
use crate::backend::Device;
use crate::base::Error;
use crate::ops::Real;
use crate::plan::{
    Compiled, CompiledParameterJacobian, CompiledValue, Derivatives, Function, Listed, Options, Signature,
    Snapshot,
};

/// Hands the reals of each parameter to a closure.
type ListParameters<'a, T> = &'a dyn Fn(&mut dyn FnMut(&[T]));

impl<T> Listed<T> for ListParameters<'_, T> {
    fn list(&self, each: &mut dyn FnMut(&[T])) {
        self(each);
    }
}

/// A compiled plan with one result.
trait HostPlan<T>: Display + Send {
    /// Evaluates at `x`, and copies as much of the value and the entries as there is room for.
    fn run(
        &mut self,
        parameters: ListParameters<'_, T>,
        x: &[T],
        value: &mut [T],
        entries: &mut [T],
    ) -> Result<(), Error>;
}

macro_rules! host_plans {
    ($($plan:ident: |$this:pat_param, $entries:pat_param| $read:expr;)*) => {$(
        impl<T: Real + Element, S: Signature<Real = T> + RealSignature<T>, D: Device> HostPlan<T> for $plan<S, D> {
            fn run(&mut self, parameters: ListParameters<'_, T>, x: &[T], value: &mut [T], $entries: &mut [T]) -> Result<(), Error> {
                self.set_parameters(parameters)?;
                self.evaluate(x)?;
                if !value.is_empty() {
                    self.value().read(value)?;
                }
                let $this = self;
                $read
            }
        }
    )*};
}

host_plans! {
    CompiledValue: |_, _| Ok(());
    Compiled: |plan, entries| plan.jacobian().values().read(entries);
    CompiledParameterJacobian: |plan, entries| plan.jacobian().values().read(entries);
}

/// A compiled Jacobian and its copy on the host.
pub(super) struct HostMatrix<T> {
    plan: Box<dyn HostPlan<T>>,
    pub(super) matrix: CsMat<T>,
}

pub(super) struct HostKernels<T> {
    /// The arguments that the function was compiled with.
    snapshot: Snapshot,
    /// As of the last Jacobian.
    pub(super) value: Vec<T>,
    pub(super) jacobian: HostMatrix<T>,
    pub(super) by_parameters: Option<HostMatrix<T>>,
    value_alone: Option<Box<dyn HostPlan<T>>>,
}

// Compiled plans stay usable after a panic. Erasing their types hides that from the compiler.
impl<T> UnwindSafe for HostKernels<T> {}
impl<T> RefUnwindSafe for HostKernels<T> {}

impl<T: Real + Element> HostKernels<T> {
    pub(super) fn new<S: Signature<Real = T> + RealSignature<T>>(
        f: &impl Function<S>,
        device: &impl Device,
        x: &[T],
        options: Options,
        wanted: Wanted,
    ) -> Result<Self, Error> {
        let plan = f.compile_with(device, x, options)?;
        let (value, matrix) = (plan.value().to_vec()?, plan.jacobian().to_sprs()?);
        let jacobian = HostMatrix { plan: Box::new(plan), matrix };
        let mut kernels =
            Self { snapshot: Snapshot::of(f), value, jacobian, by_parameters: None, value_alone: None };
        if wanted.value {
            kernels.value_alone = Some(Box::new(f.compile_value(device, x)?));
        }
        let mut parameters = 0;
        f.list_parameters(&mut |reals| parameters += reals.len());
        if wanted.by_parameters && parameters > 0 {
            let plan = f.compile_parameter_jacobian(device, x, Options::default())?;
            kernels.by_parameters =
                Some(HostMatrix { matrix: plan.jacobian().to_sprs()?, plan: Box::new(plan) });
        }
        Ok(kernels)
    }

    /// Fails unless `f` differs from the compiled function in nothing but the values of its parameters.
    pub(super) fn check<S: Signature>(&self, f: &impl Function<S>) -> Result<(), Error> {
        self.snapshot.check(f)
    }

    pub(super) fn value_into<S: Signature<Real = T>>(
        &mut self,
        f: &impl Function<S>,
        x: &[T],
        value: &mut [T],
    ) -> Result<(), Error> {
        let plan = self.value_alone.as_mut().expect("the value alone was wanted");
        plan.run(&|each| f.list_parameters(each), x, value, &mut [])
    }

    pub(super) fn evaluate<S: Signature<Real = T>>(
        &mut self,
        f: &impl Function<S>,
        x: &[T],
    ) -> Result<(), Error> {
        let HostMatrix { plan, matrix } = &mut self.jacobian;
        plan.run(&|each| f.list_parameters(each), x, &mut self.value, matrix.data_mut())
    }

    pub(super) fn evaluate_by_parameters<S: Signature<Real = T>>(
        &mut self,
        f: &impl Function<S>,
        x: &[T],
    ) -> Result<(), Error> {
        let HostMatrix { plan, matrix } = self.by_parameters.as_mut().expect("that Jacobian was wanted");
        plan.run(&|each| f.list_parameters(each), x, &mut [], matrix.data_mut())
    }

    pub(super) fn summary(&self) -> &dyn Display {
        &self.jacobian.plan
    }
}
