//! The features for other crates.

#[path = "../support/oracle.rs"]
mod oracle;

mod geometry;
mod matrices;
#[cfg(feature = "mpi")]
mod ranks;
mod shortcuts;
mod solvers;
mod spans;
mod vectors;
