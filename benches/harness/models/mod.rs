//! The five plain functions, written with no thought of differentiation, and their inputs.

#![allow(dead_code, reason = "each test and benchmark uses a part")]

pub mod bratu;
#[path = "../../../examples/models/brusselator.rs"]
pub mod brusselator;
pub mod bundle;
pub mod euler;
pub mod network;
#[path = "../../../examples/models/power_flow.rs"]
pub mod power_flow;
#[path = "../../../tests/support/random.rs"]
pub mod random;
pub mod squares;
