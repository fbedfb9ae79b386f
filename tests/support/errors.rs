//! What errors say.

use sparse_jacobian::Error;

/// Asserts an error whose message holds `words`.
#[track_caller]
pub fn says<T>(outcome: Result<T, Error>, words: &str) {
    let message = outcome.err().expect("an error").to_string();
    assert!(message.contains(words), "{message}");
}
