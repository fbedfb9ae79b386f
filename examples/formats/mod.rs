//! The files that the examples read and write.

#![allow(dead_code, reason = "each example, test and benchmark uses a part")]

pub mod matrix_market;
pub mod text;
