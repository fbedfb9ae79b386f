//! The operations, the rules at zeros and kinks, and what a plan promises.

#![allow(clippy::needless_range_loop, reason = "numerical code is often written so")]

#[path = "../support/allocations.rs"]
mod allocations;
#[path = "../support/oracle.rs"]
mod oracle;

mod allocation;
mod failure;
mod kinks;
mod operations;
mod scale;
mod shapes;
