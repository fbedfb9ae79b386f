//! Times five workloads as plain functions, by hand, with `compile` and with `prepare`, and prints Markdown.
//!
//! ```sh
//! cargo bench --bench workloads                            # all five, with a generated power grid
//! cargo bench --bench workloads -- euler brusselator:512   # some, at the default size or another
//! cargo bench --bench workloads -- --grid FOLDER           # with the grid of `examples/formats/grid.rs`
//! cargo bench --bench workloads -- --rounds 30             # in place of 10
//! ```
//!
//! It fails if a value or an entry of a Jacobian differs from the hand-derived one.

#[path = "../../examples/formats/mod.rs"]
mod formats;
#[path = "../harness/mod.rs"]
mod harness;
mod measure;
mod report;

use std::process::ExitCode;

use harness::options::Options;
use harness::problem::Problem;
use harness::{Outcome, timing};
use measure::Measurement;

const ROUNDS: usize = 10;

fn main() -> ExitCode {
    formats::exit(Options::when_timing(run))
}

fn run(options: &Options) -> Outcome {
    let (grid, rounds) = (options.read_grid()?, options.rounds.unwrap_or(ROUNDS));
    let is_pinned = timing::stay_on_one_core();

    let mut measurements = Vec::new();
    for (workload, size) in options.sizes(grid.as_ref()) {
        measurements.push(Measurement::new(workload, size, Problem::new(workload, size, grid.as_ref())?)?);
    }
    // The rounds are outermost, so that a slow spell of the machine does not fall on one workload or method.
    for round in 1..=rounds {
        eprintln!("round {round} of {rounds}");
        measurements.iter_mut().try_for_each(Measurement::take_round)?;
    }

    report::conditions(rounds, is_pinned, options.grid_folder.as_deref());
    report::sizes(&measurements);
    report::evaluations(&measurements);
    report::floors(&measurements);
    report::set_ups(&measurements);
    Ok(())
}
