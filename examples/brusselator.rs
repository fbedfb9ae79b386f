//! Takes backward Euler steps of the 2-D Brusselator, by Newton's method with an iterative linear solver.
//!
//! ```sh
//! cargo run --release --example brusselator [-- --compile]
//! ```

mod krylov;
#[path = "models/brusselator.rs"]
mod model;
mod progress;

use std::error::Error;
use std::time::{Duration, Instant};

use sparse_jacobian::{Cpu, Evaluator, Options};

const N: usize = 64;
const STEPS: usize = 5;
const DT: f64 = 0.05;
const TOLERANCE: f64 = 1e-9;
const LINEAR_TOLERANCE: f64 = 1e-6;
const MOST_ITERATIONS: usize = 10;

fn main() -> Result<(), Box<dyn Error>> {
    progress::show();
    let mut u = model::input(N);
    let size = u.len();
    let f = model::brusselator::bind(N).outputs(size);

    let start = Instant::now();
    let route = std::env::args_os().any(|argument| argument == "--compile").then(Cpu::default);
    let mut plan = Evaluator::new(f, &route, &u, Options::default())?;
    let preparing = start.elapsed();
    println!("{plan}");

    // Newton's matrix is `I - DT * J`. Its pattern is the Jacobian's and never changes.
    let mut matrix = plan.jacobian(&u)?.to_owned();
    let identity: Vec<f64> = matrix.iter().map(|(_, (i, j))| f64::from(i == j)).collect();

    let (mut evaluating, mut solving) = (Vec::new(), Vec::new());
    for step in 1..=STEPS {
        print!("t = {:.2}, Newton residuals:", step as f64 * DT);
        let previous = u.clone();
        for iteration in 0.. {
            let rates = plan.value(&u)?;
            let residual: Vec<f64> = (0..size).map(|i| u[i] - previous[i] - DT * rates[i]).collect();
            let largest = residual.iter().map(|r| r.abs()).max_by(f64::total_cmp).unwrap_or(0.0);
            print!(" {largest:.1e}");
            if largest < TOLERANCE {
                break;
            } else if iteration == MOST_ITERATIONS {
                return Err("Newton's method did not converge; take a shorter step".into());
            }

            let start = Instant::now();
            let jacobian = plan.jacobian(&u)?;
            evaluating.push(start.elapsed());

            let start = Instant::now();
            for ((entry, one), partial) in matrix.data_mut().iter_mut().zip(&identity).zip(jacobian.data()) {
                *entry = one - DT * partial;
            }
            let correction = krylov::bicgstab(&matrix, &residual, LINEAR_TOLERANCE)?;
            u.iter_mut().zip(correction).for_each(|(u, correction)| *u -= correction);
            solving.push(start.elapsed());
        }
        println!();
    }

    println!("set-up, once:             {preparing:.2?}");
    // The first Jacobian came with the set-up.
    println!("value and Jacobian, each: {:.2?}", mean(&evaluating[1..]));
    println!("linear solve, each:       {:.2?}", mean(&solving));
    Ok(())
}

fn mean(times: &[Duration]) -> Duration {
    times.iter().sum::<Duration>() / times.len().max(1) as u32
}
