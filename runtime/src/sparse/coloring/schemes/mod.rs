//! One driver for each coloring scheme. Each tries several heuristics and keeps the best result.
//!
//! `columns` is distance-2 coloring, which also serves rows. `bicolor` is star bicoloring, and `symmetric` is star and
//! acyclic coloring. `ordered` is the restricted star coloring that Hessian plans use.

pub(super) mod bicolor;
pub(super) mod columns;
pub(super) mod ordered;
pub(super) mod symmetric;
