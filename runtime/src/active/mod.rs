//! The numbers that twins compute with. They know nothing of plans.

mod active;
#[cfg(feature = "diffsol")]
mod bare;
mod caller;
mod careful;
mod complex;
mod complex_formulas;
mod complex_functions;
mod dual;
mod element;
mod fault;
mod generic;
mod methods;
mod mode;
mod operators;
pub(crate) mod reverse;
#[cfg(feature = "nalgebra")]
mod shortcuts;
mod sparse;
mod strict;
mod taped;
mod values;

pub use active::Active;
#[cfg(feature = "diffsol")]
pub(crate) use bare::Bare;
pub use caller::Statements;
pub(crate) use caller::users_line;
pub(crate) use careful::Careful;
pub use complex::ActiveComplex;
pub(crate) use dual::{Dual, Duals, Fast, MAX_BLOCKS, Products};
pub use element::{Element, Parts};
pub(crate) use element::{Numbers, as_elements, as_elements_mut};
pub use fault::Callee;
pub(crate) use fault::catching_faults;
pub use mode::{Mode, Tangent, Tie};
pub(crate) use sparse::{List, Pool, Sparse};
pub(crate) use values::Values;
