//! Colorings of sparsity patterns.

mod budget;
mod columns;
mod conflicts;
mod greedy;
mod order;
mod palette;
mod stencil;

pub(crate) use columns::{color_columns, first_clash, lower_bound};
