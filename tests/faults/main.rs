//! What goes wrong around a plan must not go wrong in it: panics, other jobs, bad options and NaNs.

mod kinds;
mod maps;
mod non_finite;
mod panics;
#[path = "../support/patterns.rs"]
mod patterns;
#[path = "../support/random.rs"]
mod random;
mod structures;
mod threads;
