//! The stated limits, deep graphs, and numbers that leave their run.
//!
//! The tests at full size are ignored: `cargo test --release --test limits -- --ignored`.

#[cfg(target_os = "linux")]
mod capped;
mod depth;
mod sizes;
mod smuggling;
mod sparse;
mod symbols;
#[cfg(feature = "nalgebra")]
mod threads;

use sparse_jacobian::Error;

/// Asserts an error whose message holds `words`.
#[track_caller]
fn says<T>(outcome: Result<T, Error>, words: &str) {
    let message = outcome.err().expect("an error").to_string();
    assert!(message.contains(words), "{message}");
}
