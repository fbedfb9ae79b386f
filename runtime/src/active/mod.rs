//! The numbers that twins compute with. They know nothing of plans.

mod caller;
mod complex;
mod element;
mod fault;
mod forward;
mod mode;
mod number;
pub(crate) mod reverse;

pub use caller::Statements;
pub(crate) use caller::users_line;
pub use complex::number::ActiveComplex;
pub use element::{Element, Parts};
pub(crate) use element::{Numbers, as_elements, as_elements_mut};
pub use fault::Callee;
pub(crate) use fault::catching_faults;
#[cfg(feature = "diffsol")]
pub(crate) use forward::bare::Bare;
pub(crate) use forward::dual::{Dual, Duals, Fast, MAX_BLOCKS, Products};
pub(crate) use forward::sparse::{List, Pool, Sparse};
pub(crate) use forward::strong_zero::Careful;
pub(crate) use forward::values::Values;
pub use mode::{Mode, Tangent, Tie};
pub use number::real::Active;
