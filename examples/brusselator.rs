//! Takes backward Euler steps of the 2-D Brusselator, by Newton's method with faer's sparse LU.
//!
//! ```sh
//! cargo run --release --example brusselator [-- --compile]
//! ```

#[path = "models/brusselator.rs"]
mod model;
mod progress;
mod route;

use std::error::Error;
use std::time::{Duration, Instant};

use faer::linalg::solvers::Solve;
use faer::sparse::linalg::solvers::{Lu, SymbolicLu};
use faer::sparse::{SparseColMatRef, SymbolicSparseColMatRef};
use route::Route;

const N: usize = 64;
const STEPS: usize = 5;
const DT: f64 = 0.05;
const TOLERANCE: f64 = 1e-9;
const MOST_ITERATIONS: usize = 10;

fn main() -> Result<(), Box<dyn Error>> {
    progress::show();
    let mut u = model::input(N);
    let size = u.len();
    let f = model::brusselator::bind(N).outputs(size);

    let start = Instant::now();
    let mut plan = Route::new(&f, &u)?;
    let preparing = start.elapsed();
    println!("{plan}");

    // The pattern never changes, so it is analyzed once. Read by columns, its rows are the transpose.
    let pattern = plan.jacobian()?;
    let identity: Vec<f64> = pattern.iter().map(|(_, (i, j))| f64::from(i == j)).collect();
    let (starts, indices, _) = pattern.into_raw_storage();
    let transpose = SymbolicSparseColMatRef::new_checked(size, size, &starts, None, &indices);
    let analysis = SymbolicLu::try_new(transpose)?;

    let (mut evaluating, mut solving) = (Vec::new(), Vec::new());
    for step in 1..=STEPS {
        print!("t = {:.2}, Newton residuals:", step as f64 * DT);
        let previous = u.clone();
        for iteration in 0.. {
            let start = Instant::now();
            let (rates, slopes) = plan.evaluate(&f, &u)?;
            evaluating.push(start.elapsed());

            let mut residual = faer::Col::from_fn(size, |i| u[i] - previous[i] - DT * rates[i]);
            print!(" {:.1e}", residual.norm_max());
            if residual.norm_max() < TOLERANCE {
                break;
            } else if iteration == MOST_ITERATIONS {
                return Err("Newton's method did not converge; take a shorter step".into());
            }

            let start = Instant::now();
            let values: Vec<f64> = identity.iter().zip(slopes).map(|(one, slope)| one - DT * slope).collect();
            let lu = Lu::try_new_with_symbolic(analysis.clone(), SparseColMatRef::new(transpose, &values))?;
            lu.solve_transpose_in_place(&mut residual);
            u.iter_mut().zip(residual.iter()).for_each(|(u, correction)| *u -= correction);
            solving.push(start.elapsed());
        }
        println!();
    }

    println!("set-up, once:             {preparing:.2?}");
    println!("value and Jacobian, each: {:.2?}", mean(&evaluating));
    println!("LU and solve, each:       {:.2?}", mean(&solving));
    Ok(())
}

fn mean(times: &[Duration]) -> Duration {
    times.iter().sum::<Duration>() / times.len().max(1) as u32
}
