//! Sparsity patterns and their colorings. Nothing here knows of functions or derivatives.

pub mod coloring;
mod pattern;

pub(crate) use pattern::Pattern;
