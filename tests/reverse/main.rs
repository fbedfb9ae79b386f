//! Gradients, products, Hessians, pullbacks, nesting, and Jacobians by rows.

#![allow(clippy::needless_range_loop, reason = "numerical code is often written so")]

#[path = "../support/allocations.rs"]
mod allocations;
#[path = "../support/oracle.rs"]
mod oracle;

mod extremes;
mod hessians;
mod kinks;
mod nesting;
mod plans;
mod programs;
mod properties;
mod schemes;
mod strict;
