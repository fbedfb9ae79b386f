//! Times gradients, a Lagrangian's Hessian and a pullback. `beside_casadi.py` runs it and compares.
//!
//! ```sh
//! cargo bench --bench reverse                               # all, with generated grids
//! cargo bench --bench reverse -- hessian [FOLDER [GRID]]    # one; FOLDER receives its input
//! ```
//!
//! Each line has a name, the least time in seconds, and a weighted sum of the results.

#[path = "../../examples/formats/mod.rs"]
mod formats;
#[path = "../harness/models/mod.rs"]
mod models;

use std::error::Error;
use std::hint::black_box;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use formats::grid::Case;
use models::squares::*;
use models::{bratu, brusselator, bundle, euler, network, power_flow};
use sparse_jacobian::Options;
use sparse_jacobian::prelude::*;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

const CASES: [&str; 7] = ["brusselator", "bratu", "power_flow", "euler", "bundle", "hessian", "pullback"];

fn main() -> Outcome {
    let mut arguments: Vec<String> = std::env::args().skip(1).collect();
    if arguments.pop().is_none_or(|last| last != "--bench") {
        return Ok(());
    }
    let [folder, grid] = [1, 2].map(|place| arguments.get(place).map(PathBuf::from));
    let files = Files { folder, grid };
    let cases = arguments.first().map_or(CASES.to_vec(), |case| vec![case]);
    cases.into_iter().try_for_each(|case| run(case, &files))
}

fn run(case: &str, files: &Files) -> Outcome {
    macro_rules! gradient {
        ($function:ident($x:expr, $constant:expr) -> $outputs:expr) => {{
            let (x, y) = (&$x, vec![0.0; $outputs]);
            files.export("x", x.iter().map(|&x| [x]))?;
            let f = $function::bind(&y, $constant);
            let mut plan = f.linearize(x)?;
            let time = fastest(|| plan.evaluate(&f, black_box(x)).and_then(|()| plan.gradient().map(drop)))?;
            report(case, time, plan.gradient()?.iter().zip((0..).map(|column| (0, column))));
        }};
    }
    match case {
        "brusselator" => gradient!(brusselator_squares(brusselator::input(128), 128) -> 2 * 128 * 128),
        "bratu" => gradient!(bratu_squares(bratu::input(128), 128) -> 128 * 128),
        "euler" => gradient!(euler_squares(euler::input(10_000), 1e-4) -> 30_000),
        "power_flow" => {
            let (x, grid) = power_flow::input(&files.case(9241)?);
            gradient!(power_flow_squares(x, &grid) -> x.len());
        }
        "bundle" => {
            let (x, scene) = bundle::input(7776);
            let row = |seen: &bundle::Observation| {
                let (camera, point) = scene.offsets(seen);
                [camera as f64, point as f64, seen.pixel[0], seen.pixel[1]]
            };
            files.export("observations", scene.observations.iter().map(row))?;
            gradient!(bundle_squares(x, &scene) -> 2 * scene.observations.len());
        }
        "hessian" => hessian(files)?,
        "pullback" => pullback()?,
        _ => return Err(format!("there is no case `{case}`; there are {}", CASES.join(", ")).into()),
    }
    Ok(())
}

fn hessian(files: &Files) -> Outcome {
    let (x, grid) = power_flow::input(&files.case(1354)?);
    files.export("x", x.iter().map(|&x| [x]))?;
    let multipliers: Vec<f64> = (0..x.len()).map(|k| (k as f64).cos()).collect();
    let f = power_flow::power_flow::bind(&grid).outputs(x.len());
    let mut plan = f.prepare_lagrangian(&x, &multipliers, Options::default().lower_triangle(true))?;
    let time = fastest(|| plan.evaluate_lagrangian(&f, black_box(&x), &multipliers))?;
    eprintln!("# {} entries, {} colors", plan.hessian().nnz(), plan.colors());
    report("hessian", time, plan.hessian());
    Ok(())
}

fn pullback() -> Outcome {
    let x = brusselator::input(128);
    let f = brusselator::brusselator::bind(128).outputs(x.len());
    let mut plan = f.prepare(&x)?;
    report("jacobian", fastest(|| plan.evaluate(&f, black_box(&x)))?, plan.jacobian());
    let mut pullback = f.pullback(&x, plan.jacobian())?;
    let time = fastest(|| pullback.evaluate(&f, black_box(&x), plan.jacobian().data()))?;
    report("pullback", time, pullback.input().iter().zip((0..).map(|column| (0, column))));
    Ok(())
}

/// The least time of at least five calls and one second.
fn fastest(mut work: impl FnMut() -> Result<(), sparse_jacobian::Error>) -> Outcome<Duration> {
    let (begin, mut calls, mut least) = (Instant::now(), 0, Duration::MAX);
    while calls < 5 || begin.elapsed() < Duration::from_secs(1) {
        let start = Instant::now();
        work()?;
        (calls, least) = (calls + 1, least.min(start.elapsed()));
    }
    Ok(least)
}

fn report<'a>(name: &str, time: Duration, entries: impl IntoIterator<Item = (&'a f64, (usize, usize))>) {
    let weighted = |(value, (row, column)): (&f64, (usize, usize))| {
        value * (1.0 + ((7 * row + 13 * column) % 17) as f64 / 17.0)
    };
    println!("{name}\t{:.3e}\t{:.15e}", time.as_secs_f64(), entries.into_iter().map(weighted).sum::<f64>());
}

struct Files {
    /// Where inputs are written, so that a peer sees the same numbers.
    folder: Option<PathBuf>,
    /// A power grid to read in place of the generated one.
    grid: Option<PathBuf>,
}

impl Files {
    fn export(&self, name: &str, rows: impl Iterator<Item = impl IntoIterator<Item = f64>>) -> Outcome {
        let Some(folder) = &self.folder else { return Ok(()) };
        let lines =
            rows.map(|row| row.into_iter().map(|number| format!("{number:e} ")).collect::<String>() + "\n");
        Ok(std::fs::write(folder.join(format!("{name}.txt")), lines.collect::<String>())?)
    }

    fn case(&self, buses: usize) -> Outcome<Case> {
        let case = match &self.grid {
            Some(folder) => formats::grid::read(folder)?,
            None => network::generate(buses),
        };
        self.export("shunts", case.buses.iter().map(|bus| [bus.shunt.0, bus.shunt.1]))?;
        let rows = case
            .branches
            .iter()
            .map(|b| [b.from as f64, b.to as f64, b.resistance, b.reactance, b.charging, b.tap, b.shift]);
        self.export("branches", rows).map(|()| case)
    }
}
