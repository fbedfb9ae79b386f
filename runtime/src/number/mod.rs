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
mod table;

pub use active::{Active, Mode};
pub use complex::ActiveComplex;
pub(crate) use dual::{BLOCK, Careful, Duals, Fast, Products};
pub use fault::Callee;
pub(crate) use fault::catching_faults;
pub use real::Real;
