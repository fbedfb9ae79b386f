//! `ActiveComplex`, the number that stands for a complex float in a twin.
//!
//! `number` has the type and its arithmetic, and `functions` its methods with their complex derivatives. The modes
//! that tape need real operations, which `formulas` gives.

mod formulas;
mod functions;
pub(super) mod number;
