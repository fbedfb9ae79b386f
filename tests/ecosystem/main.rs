//! The features for other crates.

#[path = "../support/oracle.rs"]
mod oracle;
#[path = "../support/project.rs"]
mod project;

mod geometry;
mod matrices;
#[cfg(feature = "mpi")]
mod ranks;
mod shortcuts;
mod solvers;
mod spans;
mod ties;
mod vectors;
