//! The algorithms that the schemes draw on.
//!
//! `order` ranks the vertices, and `greedy`, `star` or `acyclic` colors them first-fit in that order. `stencil` colors
//! bands and grids by formula. `tabu` and `breakout` are local searches that remove colors from a valid coloring.

pub(super) mod acyclic;
pub(super) mod breakout;
pub(super) mod greedy;
pub(super) mod order;
pub(super) mod star;
pub(super) mod stencil;
pub(super) mod tabu;
