//! Emit.

pub mod c_library;
pub mod common;
pub mod data;
pub mod functions;
pub mod impls;
pub mod macro_rules;
pub mod traits;

mod arrays;
mod entry;
