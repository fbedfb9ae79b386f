//! Models from many fields, each in a style of its own, judged against differences.

#![allow(clippy::needless_range_loop, reason = "numerical code is often written so")]

#[path = "../support/oracle.rs"]
mod oracle;

mod epidemic;
mod kalman;
mod market;
mod network;
mod optics;
mod orbit;
mod pharmacokinetics;
mod reservoir;
mod robot_arm;
mod truss;
