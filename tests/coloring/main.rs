//! The coloring module, judged by checkers that share no logic with it.

mod collection;
mod differences;
#[path = "../support/errors.rs"]
mod errors;
#[path = "../../examples/formats/mod.rs"]
mod formats;
mod literal;
mod misuse;
#[path = "../support/patterns.rs"]
mod patterns;
mod picture;
#[path = "../support/random.rs"]
mod random;
mod schemes;
mod structured;
