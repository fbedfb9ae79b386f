//! Prints how time and memory grow from each workload to one with ten times the unknowns. It needs Linux with glibc.
//!
//! ```sh
//! cargo bench --bench scale -- [--rounds COUNT] [--grid FOLDER] [WORKLOAD[:SIZE]...]
//! ```
//!
//! The arguments are those of the benchmark `workloads`, and a size is the smaller of the two.

#[path = "../../examples/formats/mod.rs"]
mod formats;
#[path = "../harness/mod.rs"]
mod harness;
mod memory;
mod process;

use std::process::ExitCode;

use harness::markdown::{header, row, three_digits};
use harness::method::Method;
use harness::options::Options;
use harness::problem::Workload;
use harness::{Outcome, timing};
use process::{Figures, Phase};

const ROUNDS: usize = 3;
const METHODS: [Method; 3] = [Method::ByHand, Method::Prepare, Method::Compile];

fn main() -> ExitCode {
    formats::exit(run())
}

fn run() -> Outcome {
    let options = Options::parse(std::env::args().skip(1))?;
    if !options.is_benchmark {
        return Ok(());
    } else if let Some(method) = process::assigned_method() {
        return process::measure(&options, method);
    }
    timing::stay_on_one_core();
    let mut cases = options.sizes(options.read_grid()?.as_ref());
    if options.chosen.is_empty() {
        // An odd side makes it another problem, which needs more colors and a longer search for them.
        cases.insert(1, (Workload::Brusselator, 129));
    }

    header(&["Workload", "Step", "Time, ms", "Growth", "Over by hand's", "Peak memory, MiB", "Growth"]);
    for (workload, size) in cases {
        let sizes = [size, tenfold(workload, size)];
        let mut least = METHODS.map(|_| [Figures::UNMEASURED; 2]);
        for _ in 0..options.rounds.unwrap_or(ROUNDS) {
            for (method, least) in METHODS.into_iter().zip(&mut least) {
                for (size, least) in sizes.into_iter().zip(least) {
                    *least = least.min(process::spawn(&options, workload, size, method)?);
                }
            }
        }
        print_rows(&format!("{workload}, {} → {}", sizes[0], sizes[1]), least);
    }
    Ok(())
}

/// The size with about ten times the unknowns.
fn tenfold(workload: Workload, size: usize) -> usize {
    let side = size as f64 * 10_f64.sqrt();
    match workload {
        // The side keeps its parity, on which the number of colors depends.
        Workload::Brusselator => size + 2 * ((side - size as f64) / 2.0).round() as usize,
        Workload::Bratu => side.round() as usize,
        Workload::PowerFlow | Workload::Euler | Workload::Bundle => 10 * size,
    }
}

fn print_rows(label: &str, [by_hand, prepare, compile]: [[Figures; 2]; 3]) {
    let cells = |[small, large]: [f64; 2]| {
        [format!("{} → {}", three_digits(small), three_digits(large)), format!("{:.1}", large / small)]
    };
    let milliseconds = |phases: [Phase; 2]| phases.map(|phase| 1e3 * phase.seconds);
    let growth = |[small, large]: [Figures; 2]| large.evaluation.seconds / small.evaluation.seconds;
    let print = |step: &str, phases: [Phase; 2], over_by_hand: &str| {
        let (time, memory) = (cells(milliseconds(phases)), cells(phases.map(|phase| phase.mebibytes)));
        row(&["", step, &time[0], &time[1], over_by_hand, &memory[0], &memory[1]]);
    };

    let time = cells(milliseconds(by_hand.map(|figures| figures.evaluation)));
    row(&[label, "by hand", &time[0], &time[1], "", "", ""]);
    for (step, figures) in [("`prepare`", prepare), ("`compile`", compile)] {
        print(step, figures.map(|figures| figures.set_up), "");
        let over_by_hand = format!("{:.2}", growth(figures) / growth(by_hand));
        print("its `evaluate`", figures.map(|figures| figures.evaluation), &over_by_hand);
    }
}
