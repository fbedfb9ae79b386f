//! Generates the items that go beside the user's: one module for each kind of marked item. Bodies come from
//! `twin::body`.
//!
//! | Module | For |
//! |---|---|
//! | `common/` | Signatures, scopes and other parts that all kinds share |
//! | `entry/` | A `#[sparse_jacobian]` function or method |
//! | `arrays/` | A function of the runtime's arrays |
//! | `functions.rs`, `c_library.rs` | A free function, and an `extern` block |
//! | `data/` | A struct, an enum or a type alias |
//! | `macro_rules.rs` | A `macro_rules!` |
//! | `traits/` | A trait |
//! | `impls/` | An `impl` block |
//!
//! Each module imports only those in the rows above it, and `c_library.rs` imports `functions.rs`.

pub mod c_library;
pub mod common;
pub mod data;
pub mod functions;
pub mod impls;
pub mod macro_rules;
pub mod traits;

mod arrays;
mod entry;
