//! Branches, the guard, calls with no twin, complex numbers and the forms of a function.

#![allow(clippy::needless_range_loop, reason = "numerical code is often written so")]

#[path = "../support/oracle.rs"]
mod oracle;

mod bounds;
mod branches;
mod complex;
mod conditions;
mod effects;
mod forms;
mod guard;
mod inference;
mod macros;
mod method_resolution;
mod modules;
mod names;
mod objects;
mod opaque;
mod published;
mod reach;
mod spellings;
mod syntax;
mod traits;
mod unsafety;
mod untaken;

/// The stored columns of each row.
fn columns<T>(matrix: sparse_jacobian::sprs::CsMatView<'_, T>) -> Vec<Vec<usize>> {
    assert!(matrix.is_csr());
    matrix.outer_iterator().map(|row| row.indices().to_vec()).collect()
}
