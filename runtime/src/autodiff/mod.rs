//! Derivatives as transforms of the loop IR. Each appends to a graph, so its results can be differentiated again.
//!
//! [`jvp`](jvp()) is forward mode, [`vjp`](vjp()) is reverse mode, and [`jacobian`](jacobian()) gives every entry of a sparse
//! Jacobian with no coloring. All three differentiate single operations by `chain_rule.rs`, and a map by `body.rs`.
//! [`hessian`](hessian()) is the Jacobian of a `vjp`.

mod body;
mod chain_rule;
mod hessian;
mod holomorphic;
mod jacobian;
mod jvp;
mod kinks;
mod vjp;

pub use hessian::hessian;
pub use holomorphic::holomorphic;
pub use jacobian::{Csr, SparseEntries, jacobian};
pub use jvp::jvp;
pub use kinks::{has_kinks, on_one_side};
pub use vjp::{gradient, vjp};
