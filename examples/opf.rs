//! Solves the AC optimal power flow of a MATPOWER case.
//!
//! ```sh
//! cargo run --release --features ipopt --example opf -- CASE.m [--prepare] [--verbose]
//! cargo run --release --features pounce --example opf -- examples/data/five_buses.m
//! ```
//!
//! With both features it uses Ipopt, unless `--pounce` is given. `--prepare` takes prepared plans in
//! place of compiled ones, and `--verbose` shows each iteration.

#![cfg_attr(not(any(feature = "ipopt", feature = "pounce")), allow(dead_code, unused_imports))]

mod formats;
#[path = "models/opf.rs"]
mod model;

use std::error::Error;
use std::ffi::OsString;
use std::process::ExitCode;
use std::time::Instant;

use model::{Opf, opf};
use sparse_jacobian::Cpu;
use sparse_jacobian::nlp::NonlinearProgram;

const FLAGS: [&str; 3] = ["--pounce", "--prepare", "--verbose"];

fn main() -> ExitCode {
    formats::exit(run())
}

#[cfg(not(any(feature = "ipopt", feature = "pounce")))]
fn run() -> Result<(), Box<dyn Error>> {
    Err("this example needs a solver; add `--features ipopt` or `--features pounce`".into())
}

#[cfg(any(feature = "ipopt", feature = "pounce"))]
fn run() -> Result<(), Box<dyn Error>> {
    let (flags, files): (Vec<OsString>, Vec<OsString>) =
        std::env::args_os().skip(1).partition(|argument| FLAGS.iter().any(|flag| argument == flag));
    let [use_pounce, prepare, verbose] = FLAGS.map(|flag| flags.contains(&flag.into()));
    let [file] = &files[..] else {
        return Err(format!("usage: opf CASE.m [{}]", FLAGS.join("] [")).into());
    };
    let optimizer = optimizer(use_pounce)?.option("print_level", if verbose { 5 } else { 0 });
    let dispatch = formats::matpower::read_dispatch(file.as_ref())?;
    let Opf { grid, start, bounds, constraint_bounds } = Opf::new(&dispatch);

    let began = Instant::now();
    let f = opf::bind(&grid, &dispatch).outputs(1 + constraint_bounds.len());
    let mut program = match prepare {
        true => NonlinearProgram::prepare(f, &start)?,
        false => NonlinearProgram::compile(&Cpu::default(), f, &start)?,
    };
    program.set_bounds(bounds)?;
    program.set_constraint_bounds(constraint_bounds)?;
    program.hessian_places()?;
    let set_up = began.elapsed();
    let optimum = optimizer.solve(&mut program)?;
    let solving = began.elapsed() - set_up;

    let (buses, generators) = (grid.shunts.len(), dispatch.generators.len());
    let generation: f64 = optimum.x[2 * buses..].iter().step_by(2).take(generators).sum();
    // A balance's multiplier is the cost of one more unit of load.
    let prices = optimum.multipliers.constraints[..buses].iter().map(|price| price / dispatch.base);
    let (lowest, highest) = (prices.clone().fold(f64::NAN, f64::min), prices.fold(f64::NAN, f64::max));
    println!("{buses} buses, {generators} generators, {} branches", grid.branches.len());
    println!("{} after {} iterations", optimum.status, optimum.iterations);
    println!("cost {:.2} per hour, for {:.1} MW", optimum.objective, generation * dispatch.base);
    println!("prices from {lowest:.2} to {highest:.2} per MWh");
    println!(
        "set-up {set_up:.2?}, solve {solving:.2?}, of which the model took {:.2?}",
        optimum.evaluation_time
    );
    Ok(())
}

#[cfg(any(feature = "ipopt", feature = "pounce"))]
fn optimizer(use_pounce: bool) -> Result<sparse_jacobian::nlp::Optimizer, Box<dyn Error>> {
    use sparse_jacobian::nlp::Optimizer;
    match use_pounce {
        #[cfg(feature = "ipopt")]
        false => Ok(Optimizer::ipopt()?),
        #[cfg(feature = "pounce")]
        _ => Ok(Optimizer::pounce()),
        #[cfg(not(feature = "pounce"))]
        true => Err("`--pounce` needs `--features pounce`".into()),
    }
}
