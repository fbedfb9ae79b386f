//! Times each compiled Jacobian on one thread and on all, beside a copy of what it must move, and prints Markdown.
//!
//! It takes the arguments of the benchmark `workloads`, and fails if a result differs from the hand-derived one.

#[path = "../examples/formats/mod.rs"]
mod formats;
mod harness;

use std::process::ExitCode;
use std::time::Duration;

use harness::options::Options;
use harness::problem::Problem;
use harness::{Outcome, check, floor, markdown, timing};
use sparse_jacobian::Cpu;

const ROUNDS: usize = 10;
const TURN: Duration = Duration::from_millis(100);

fn main() -> ExitCode {
    formats::exit(Options::when_timing(run))
}

fn run(options: &Options) -> Outcome {
    let (grid, threads) = (options.read_grid()?, [1, rayon::current_num_threads()]);
    markdown::header(&[
        "Workload",
        "One thread",
        &format!("{} threads", threads[1]),
        "Speed-up",
        "That of a copy",
    ]);
    for (workload, size) in options.sizes(grid.as_ref()) {
        let problem = Problem::new(workload, size, grid.as_ref())?;
        let [one, all] = threads.map(|threads| problem.with_function(Cpu::with_threads(threads)));
        let (mut plans, bytes) = ([one?, all?], floor::bytes(&problem)?);
        let (mut least, mut copy) = ([f64::INFINITY; 2], [f64::INFINITY; 2]);
        for k in (0..options.rounds.unwrap_or(ROUNDS)).flat_map(|_| 0..2) {
            least[k] = least[k].min(timing::fastest(&mut *plans[k], &problem.x, TURN)?);
            copy[k] = copy[k].min(floor::copy_seconds(bytes, threads[k], TURN)?);
        }
        check::against_by_hand(&problem, &mut *plans[1])?;
        let ([one, all], [gain, of_copy]) =
            (least.map(markdown::time), [least, copy].map(|[one, all]| markdown::three_digits(one / all)));
        markdown::row(&[&format!("{workload}:{size}"), &one, &all, &gain, &of_copy]);
    }
    Ok(())
}
