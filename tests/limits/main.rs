//! The stated limits, deep graphs, and numbers that leave their run.
//!
//! The tests at full size are ignored: `cargo test --release --test limits -- --ignored`.

mod arrays;
#[cfg(target_os = "linux")]
mod capped;
mod depth;
#[path = "../support/errors.rs"]
mod errors;
#[path = "../support/patterns.rs"]
mod patterns;
#[path = "../support/random.rs"]
mod random;
mod sizes;
mod smuggling;
mod sparse;
mod symbols;
#[cfg(feature = "nalgebra")]
mod threads;

use errors::says;
