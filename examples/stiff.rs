//! Integrates the stiff 2-D Brusselator with diffsol's BDF method and our sparse Jacobian.
//!
//! ```sh
//! cargo run --release --features diffsol --example stiff -- 64
//! ```

#[path = "models/brusselator.rs"]
mod model;
mod progress;

use std::error::Error;

use diffsol::{FaerSparseLU, FaerSparseMat, OdeBuilder, OdeSolverMethod, Op, Vector};
use sparse_jacobian::interop::Ode;

fn main() -> Result<(), Box<dyn Error>> {
    progress::show();
    let n = std::env::args().nth(1).map_or(Some(32), |text| text.parse().ok()).filter(|&n| n >= 3);
    let n: usize = n.ok_or("the argument is the number of grid points along a side, at least 3")?;
    let start = model::input(n);

    let ode = Ode::new(|_time| model::brusselator::bind(n).outputs(start.len()), 0.0, &start)?;
    let problem = OdeBuilder::<FaerSparseMat<f64>>::new().rtol(1e-6).atol([1e-8]).build_from_eqn(ode)?;
    let mut solver = problem.bdf::<FaerSparseLU<f64>>()?;

    for time in [0.5, 1.0, 2.0, 4.0, 8.0, 11.5] {
        while solver.state().t < time {
            // If the cause lies in the right-hand side, the equations know more of it than the solver.
            solver
                .step()
                .map_err(|error| problem.eqn.take_error().map_or(error.to_string(), |e| e.to_string()))?;
        }
        let state = solver.interpolate(time)?.clone_as_vec();
        let (u, v) = state.split_at(n * n);
        let mean = |field: &[f64]| field.iter().sum::<f64>() / field.len() as f64;
        println!("t = {time:4.1}: mean u = {:.5}, mean v = {:.5}", mean(u), mean(v));
    }
    let counts = problem.eqn.statistics();
    println!(
        "{} states, {} values, {} Jacobians",
        start.len(),
        counts.number_of_calls,
        counts.number_of_matrix_evals
    );
    Ok(())
}
