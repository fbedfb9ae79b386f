//! What goes wrong around a plan must not go wrong in it: panics, other jobs, bad options, NaNs and size.

mod kinds;
mod limits;
mod maps;
mod non_finite;
mod panics;
#[path = "../support/patterns.rs"]
mod patterns;
#[path = "../support/random.rs"]
mod random;
mod structures;
mod threads;
