//! The coloring module, judged by checkers that share no logic with it.

mod collection;
mod differences;
#[path = "../../examples/formats/mod.rs"]
mod formats;
mod literal;
mod misuse;
mod patterns;
mod picture;
mod schemes;
mod structured;
