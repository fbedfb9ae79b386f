//! Exact sparse Jacobians of plain Rust functions.

pub mod coloring;
mod pattern;

pub use sprs;
