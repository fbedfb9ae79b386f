//! Integrates the stiff 2-D Brusselator with diffsol's BDF method and our sparse Jacobian.
//!
//! ```sh
//! cargo run --release --features diffsol --example stiff -- 64 [--compile]
//! ```

#[path = "models/brusselator.rs"]
mod model;
mod progress;

use std::error::Error;

use sparse_jacobian::{Cpu, interop::Ode};

fn main() -> Result<(), Box<dyn Error>> {
    progress::show();
    let (flags, sizes): (Vec<String>, Vec<String>) =
        std::env::args().skip(1).partition(|text| text == "--compile");
    let n = sizes.first().map_or(Some(32), |text| text.parse().ok()).filter(|&n| n >= 3);
    let n: usize = n.ok_or("the argument is the number of grid points along a side, at least 3")?;
    let (start, route) = (model::input(n), flags.first().map(|_| Cpu::default()));

    let ode =
        Ode::new(|_time| model::brusselator::bind(n).outputs(start.len()), 0.0, &start)?.compiled(&route)?;
    let trajectory = ode.solve(&[0.5, 1.0, 2.0, 4.0, 8.0, 11.5])?;

    for (k, time) in trajectory.times().iter().enumerate() {
        let (u, v) = trajectory.at(k).split_at(n * n);
        let mean = |field: &[f64]| field.iter().sum::<f64>() / field.len() as f64;
        println!("t = {time:4.1}: mean u = {:.5}, mean v = {:.5}", mean(u), mean(v));
    }
    let counts = ode.evaluations();
    println!("{} states, {} values, {} Jacobians", start.len(), counts.values, counts.jacobians);
    Ok(())
}
