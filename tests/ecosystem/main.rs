//! The features for other crates.

#[path = "../support/oracle.rs"]
mod oracle;

mod geometry;
mod matrices;
mod vectors;
