//! Discharges a battery, and finds how its voltage depends on each parameter.
//!
//! ```sh
//! cargo run --release --features diffsol --example battery
//! ```

#[path = "models/battery.rs"]
mod model;

use model::{CELL, Cell, Particle, battery, mass, start, times, voltage};
use sparse_jacobian::{Cpu, Error, ParameterSet, interop::Ode};

fn main() -> Result<(), Error> {
    let ode = Ode::with_parameters(battery::bind, 0.0, &start(), &CELL)?.mass(&mass())?;
    let mut ode = ode.output(|_, _| voltage::bind())?.compiled(&Cpu::default())?;
    let run = ode.sensitivities(&times())?;
    println!("after 30 minutes, {:.4} V", run.at(29)[0]);
    CELL.names()
        .iter()
        .zip(0..)
        .for_each(|(name, k)| println!("by {name}: {:.5}", run.sensitivity(29, k)[0]));

    // A second solve, with a diffusivity of 0.81 for 0.8, confirms the first of those.
    ode.set_parameters(&Cell { particle: Particle { diffusivity: 0.81, ..CELL.particle }, ..CELL })?;
    let difference = (ode.solve(&times())?.at(29)[0] - run.at(29)[0]) / 0.01;
    assert!((difference / run.sensitivity(29, 0)[0] - 1.0).abs() < 0.02);
    Ok(())
}
