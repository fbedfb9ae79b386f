//! The numbers that twins compute with. They know nothing of plans.

mod active;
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
mod op;
mod operators;
mod real;
mod rules;
#[cfg(feature = "nalgebra")]
mod shortcuts;
mod slope;
mod sparse;
mod special;
mod strict;
pub(crate) mod table;
mod taped;
mod term;
mod values;

pub use active::Active;
pub use caller::Statements;
pub(crate) use caller::users_line;
pub(crate) use careful::Careful;
pub use complex::ActiveComplex;
pub(crate) use dual::{BLOCK, Dual, Duals, Fast, MAX_BLOCKS, Products};
pub use element::{Element, Parts};
pub(crate) use element::{Numbers, as_elements, as_elements_mut};
pub use fault::Callee;
pub(crate) use fault::{CalleeKind, catching_faults};
pub use mode::{Mode, Tie};
pub use op::{BinaryOp, Op, UnaryOp};
pub use real::Real;
pub(crate) use real::{Packed, Primitive};
pub(crate) use slope::BOOST;
pub use slope::Slope;
pub(crate) use sparse::{List, Pool, Sparse};
pub use term::{Scalar, Term};
pub(crate) use values::Values;
