//! What the benchmarks share: five problems, and four methods of evaluating them.
//!
//! A crate that includes this module also includes `examples/formats` at its root.

#![allow(dead_code, reason = "each test and benchmark uses a part")]

mod by_hand;
pub mod check;
pub mod floor;
pub mod markdown;
pub mod method;
pub mod models;
pub mod options;
pub mod problem;
pub mod timing;

pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;
