//! X.

pub mod branch;
pub mod condition;
pub mod effects;
pub mod loops;
pub mod moves;
pub mod purity;
pub mod returned_vectors;
pub mod scrutinee;
pub mod unsafety;
