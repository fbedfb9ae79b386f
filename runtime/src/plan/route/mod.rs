//! One interface over prepared and compiled plans, for solvers.
//!
//! A [`Route`] says which kind of plan to make. `either` holds the plans of a route, and takes a point that the kernels
//! refuse to a prepared plan. `evaluator` is its public form, which holds the function too.

mod cache;
mod either;
mod evaluator;
mod kernels;

pub(crate) use cache::LastPoint;
pub(crate) use either::{EitherPlan, Wanted};
pub use evaluator::Evaluator;

use super::{Function, Options, RealSignature, Signature};
use crate::active::Element;
use crate::backend::Device;
use crate::base::Error;
use crate::ops::Real;

/// How an [`Evaluator`] or a solver computes: by [`Prepared`] plans, or by plans compiled for a [`Device`].
///
/// An `Option` of a device chooses at run time, and `None` prepares.
#[expect(private_bounds, reason = "so that users can neither implement nor call its methods")]
pub trait Route: Planner {}

impl<R: Planner> Route for R {}

/// The [`Route`] of prepared plans.
#[derive(Clone, Copy, Debug, Default)]
pub struct Prepared;

/// The sealed side of [`Route`].
pub(crate) trait Planner: Clone {
    /// The plans of `f`, which hold its value and its Jacobian at `x`.
    fn plan<T: Real + Element, S: Signature<Real = T> + RealSignature<T>>(
        &self,
        f: &impl Function<S>,
        x: &[T],
        options: Options,
        wanted: Wanted,
    ) -> Result<EitherPlan<S>, Error>;
}

macro_rules! planners {
    ($([$($generics:tt)*] $type:ty: |$route:pat_param, $f:ident, $x:ident, $options:ident, $wanted:pat_param| $plan:expr;)*) => {$(
        impl<$($generics)*> Planner for $type {
            fn plan<T: Real + Element, S: Signature<Real = T> + RealSignature<T>>(
                &self,
                $f: &impl Function<S>,
                $x: &[T],
                $options: Options,
                $wanted: Wanted,
            ) -> Result<EitherPlan<S>, Error> {
                let $route = self;
                $plan
            }
        }
    )*};
}

planners! {
    [] Prepared: |_, f, x, options, _| EitherPlan::prepare(f, x, options);
    [D: Device] D: |device, f, x, options, wanted| EitherPlan::compile(f, device, x, options, wanted);
    [D: Device] Option<D>: |device, f, x, options, wanted| match device {
        Some(device) => device.plan(f, x, options, wanted),
        None => Prepared.plan(f, x, options, wanted),
    };
}

/// How often a function has been evaluated, not counting the set-up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// Evaluations of the value alone.
    pub values: usize,
    /// Those of the Jacobian.
    pub jacobians: usize,
    /// Those of the Jacobian by the parameters.
    pub parameter_jacobians: usize,
    /// How many of all these a compiled plan has refused, so that a prepared plan made them.
    pub fallbacks: usize,
}
