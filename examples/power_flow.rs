//! Writes the Jacobian of a power grid's injections, at its stored voltages, as Matrix Market.
//!
//! ```sh
//! cargo run --release --example power_flow -- GRID OUT.mtx [--compile]
//! ```
//!
//! `GRID` is a MATPOWER case file, or a folder with the two tables that `formats/grid.rs` describes. The rows are
//! the active and then the reactive injections, and the columns are the angles and then the magnitudes, each
//! for the buses in service in the file's order.

mod formats;
#[path = "models/power_flow.rs"]
mod model;

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use sparse_jacobian::{Cpu, Evaluator, Options};

const COMPILE: &str = "--compile";

fn main() -> ExitCode {
    formats::exit(run())
}

fn run() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<PathBuf> =
        std::env::args_os().skip(1).filter(|argument| argument != COMPILE).map(PathBuf::from).collect();
    let [input, output] = &arguments[..] else {
        return Err("usage: power_flow GRID OUT.mtx [--compile]".into());
    };
    let case =
        if input.is_dir() { formats::grid::read(input)? } else { formats::matpower::read_grid(input)? };
    let (voltages, grid) = model::input(&case);

    let f = model::power_flow::bind(&grid).outputs(voltages.len());
    let route = std::env::args_os().any(|argument| argument == COMPILE).then(Cpu::default);
    let start = Instant::now();
    let mut plan = Evaluator::new(f, &route, &voltages, Options::default())?;
    let prepared = Instant::now();
    plan.rebind(f); // so that the Jacobian is computed again, to be timed
    let jacobian = plan.jacobian(&voltages)?;
    let evaluated = Instant::now();

    formats::matrix_market::write(output, jacobian)?;
    println!("{} buses, {} branches\n{plan}", case.buses.len(), case.branches.len());
    println!("set-up {:.2?}, evaluate {:.2?}", prepared - start, evaluated - prepared);
    Ok(())
}
