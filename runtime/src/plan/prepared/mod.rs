//! Prepared plans, which run the twin at each evaluation and so follow any control flow.
//!
//! `plan` is the public `Plan`. It detects the pattern, and `engine` colors it and picks one of two methods:
//!
//! - `forward/`, for a coloring of the columns (`colors`): vector forward mode, with a lane for each color.
//! - `taped/`, for a coloring with row colors: sweeps over a linear tape. Gradients, matrix-free products and Hessians
//!   are there too.
//!
//! `explain` prints a plan, and `check` compares one with finite differences.

pub(super) mod check;
mod colors;
mod engine;
mod erased;
mod evaluation;
mod explain;
mod forward;
pub(super) mod jacobian;
pub(super) mod plan;
pub(super) mod taped;
