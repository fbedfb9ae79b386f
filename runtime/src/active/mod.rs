//! The active numbers that twins compute with, by operator overloading. They know nothing of plans.
//!
//! [`Active`] is a value with a tangent, and its [`Mode`] decides what the tangent is. `forward` has the modes of dual
//! numbers, and `reverse` those that record a tape of partials. The modes that record operations are in `trace`.

mod caller;
mod complex;
mod element;
mod fault;
mod forward;
mod mode;
mod number;
pub(crate) mod reverse;

pub use caller::Statements;
pub(crate) use caller::{is_statement, users_line};
pub use complex::number::ActiveComplex;
pub use element::Numbers;
pub use element::{Element, Parts};
pub(crate) use element::{as_elements, as_elements_mut};
pub use fault::Callee;
pub(crate) use fault::catching_faults;
pub(crate) use forward::dual::{DualTangent, Duals, Fast, LaneArithmetic, MAX_BLOCKS};
pub(crate) use forward::sparse::{List, Pool, SparseDuals};
pub(crate) use forward::strong_zero::StrongZero;
pub(crate) use forward::values::ValueOnly;
pub use mode::{Mode, Tangent, Tie};
pub use number::real::Active;
