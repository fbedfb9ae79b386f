//! A compressed Jacobian by vector forward mode.
//!
//! `engine` chooses the width of the duals. For each group of that many colors, `passes` seeds the inputs and runs the
//! twin, and `decompress` copies the partials to the matrix by the index `maps`. With very many colors, `sparse_pass`
//! replaces all passes but the first.

mod decompress;
pub(super) mod engine;
mod maps;
mod passes;
mod sparse_pass;
