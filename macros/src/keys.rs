//! Numbers that stand for names where only a type or a constant can go.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Mutex;

use proc_macro2::{Literal, Span};
use quote::ToTokens;

/// The same for the same words, in any crate and any build.
pub fn of_name(words: &str) -> Literal {
    Literal::u64_unsuffixed(hash(words))
}

pub fn hash(words: &str) -> u64 {
    // FNV-1a.
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    words.replace("r#", "").bytes().fold(0xcbf2_9ce4_8422_2325, step)
}

/// One that no other item has, in this crate or another.
pub fn of_item(item: &impl ToTokens) -> u64 {
    static SEEN: Mutex<BTreeMap<u64, usize>> = Mutex::new(BTreeMap::new());

    let mut hasher = DefaultHasher::new();
    let target =
        ["CARGO_PKG_NAME", "CARGO_PKG_VERSION", "CARGO_CRATE_NAME", "CARGO_BIN_NAME"].map(std::env::var_os);
    (target, Span::call_site().file(), item.to_token_stream().to_string()).hash(&mut hasher);
    // A macro may write the same item twice.
    let mut seen = SEEN.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
    seen.entry(hasher.finish()).and_modify(|count| *count += 1).or_default().hash(&mut hasher);
    hasher.finish()
}
