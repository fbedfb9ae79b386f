//! What goes wrong around a plan must not go wrong in it: panics, other jobs, bad options, NaNs and size.

mod kinds;
mod limits;
mod maps;
mod non_finite;
mod panics;
#[path = "../coloring/patterns.rs"]
#[allow(dead_code, reason = "the tests of coloring use the rest")]
mod patterns;
mod structures;
mod threads;
