//! Hashes of names and items, which generated code uses as const generic arguments and in unique names.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Mutex;

use proc_macro2::{Literal, Span};
use quote::ToTokens;

/// The hash of a name as a literal. It is the same in every crate and build.
pub fn of_name(words: &str) -> Literal {
    Literal::u64_unsuffixed(hash(words))
}

pub fn hash(words: &str) -> u64 {
    // FNV-1a.
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    words.replace("r#", "").bytes().fold(0xcbf2_9ce4_8422_2325, step)
}

/// A hash that is unique to this expansion of `item`, also across crates.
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
