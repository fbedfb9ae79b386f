//! Plans: everything that is worked out once, so that each Jacobian is quick.

pub(crate) mod compiled;
mod derivatives;
mod function;
mod model;
mod nested;
mod options;
mod prepared;
mod route;

pub use compiled::{Compiled, CompiledGradient, CompiledHessian, CompiledHvp, CompiledParameterJacobian};
pub use compiled::{CompiledProduct, CompiledPullback, CompiledValue, Point};
pub use derivatives::Derivatives;
pub use function::{Bound, Function, NeedsOutputs, Ready, bound};
#[cfg(any(feature = "nalgebra", feature = "ndarray"))]
pub(crate) use model::arguments::FromSlice;
pub use model::arguments::{Inputs, Outputs, Returned, Scratch, by_value, failed};
pub use model::by_parameters::ByParameters;
pub use model::constrained::{Constrained, Stacked, constrained};
pub use model::fingerprint::{BoundArgument, Fingerprint};
pub use model::flatten::Carried;
pub use model::named::ParameterSet;
pub(crate) use model::parameter_lengths::ParameterLengths;
pub use model::parameters::{Given, Listed, Parameter, ParameterItem, Parameters};
pub(crate) use model::rebound::{ParameterValues, Rebound};
pub use model::signature::{Model, RealSignature, Signature};
pub(crate) use model::values::ValuePlan;
pub use nested::{Nested, Nests, nested};
pub use options::Options;
pub use prepared::plan::Plan;
pub use prepared::taped::hessian::HessianPlan;
pub use prepared::taped::hvp::HvpPlan;
pub use prepared::taped::linearization::Linearization;
pub use prepared::taped::pullback::Pullback;
pub use route::{Evaluator, Prepared, Route, Statistics};

pub(crate) use function::Runs;
pub(crate) use model::call::lengths;
pub(crate) use model::fingerprint::Snapshot;
pub(crate) use model::signature::Slices;
pub(crate) use model::trace::trace;
#[cfg(feature = "diffsol")]
pub(crate) use route::LastPoint;
#[cfg(any(feature = "faer", feature = "mpi"))]
pub(crate) use route::{EitherPlan, Wanted};
