//! The files that the examples read and write.

#![allow(dead_code, reason = "each example, test and benchmark uses a part")]

pub mod grid;
mod matlab;
pub mod matpower;
pub mod matrix_market;
pub mod text;

use std::error::Error;
use std::process::ExitCode;

/// Ends a program, showing a failure as a sentence where `main` would show it as `Debug` does.
pub fn exit(result: Result<(), Box<dyn Error>>) -> ExitCode {
    result.inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
