//! The features for other crates.

#[path = "../support/oracle.rs"]
mod oracle;
#[path = "../support/project.rs"]
mod project;

#[cfg(feature = "argmin")]
mod argmin;
mod decompositions;
mod equations;
mod geometry;
mod matrices;
mod minpack;
mod newton;
#[cfg(feature = "mpi")]
mod petsc;
#[cfg(feature = "mpi")]
mod ranks;
mod sensitivities;
mod shortcuts;
mod solvers;
mod spans;
mod ties;
mod vectors;
