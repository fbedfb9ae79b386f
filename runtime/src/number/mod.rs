//! The numbers that twins compute with. They know nothing of plans.

mod active;
mod complex;
mod complex_functions;
mod dual;
mod fault;
mod generic;
mod methods;
mod operators;
mod real;
mod sparse;
pub(crate) mod table;

pub use active::{Active, Mode};
pub use complex::ActiveComplex;
pub(crate) use dual::{BLOCK, Careful, Dual, Duals, Fast, MAX_BLOCKS, Products};
pub use fault::Callee;
pub(crate) use fault::catching_faults;
pub(crate) use real::Packed;
pub use real::Real;
pub(crate) use sparse::{List, Pool, Sparse};
