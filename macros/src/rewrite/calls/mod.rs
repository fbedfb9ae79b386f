//! X.

pub mod bind;
pub mod dispatchers;
pub mod function;
pub mod libm;
pub mod matrices;
pub mod method;
pub mod remote;
pub mod views;
