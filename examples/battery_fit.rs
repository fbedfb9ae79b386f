//! Recovers a battery's four parameters from its voltage, starting from half or twice their values.
//!
//! ```sh
//! cargo run --release --features diffsol --example battery_fit
//! ```

#[path = "models/battery.rs"]
mod model;
mod progress;

use model::{CELL, Cell, Electrolyte, Particle, battery, mass, start, times, voltage};
use sparse_jacobian::{Cpu, ParameterSet, interop::Ode};

const GUESS: Cell = Cell {
    particle: Particle { diffusivity: 1.6, exchange_current: 1.0 },
    electrolyte: Electrolyte { diffusivity: 2.4, conductivity: 4.0 },
};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    progress::show();
    let ode = Ode::with_parameters(battery::bind, 0.0, &start(), &CELL)?.mass(&mass())?;
    let mut ode = ode.output(|_, _| voltage::bind())?.compiled(&Cpu::default())?;
    let measured = ode.solve(&times())?;

    ode.set_parameters(&GUESS)?;
    let fit = ode.fit(&times(), measured.values())?;
    println!("after {} steps, {:#.4?}", fit.iterations, ode.parameters());
    assert!(fit.x.iter().zip(CELL.numbers()).all(|(fitted, truth)| (fitted / truth - 1.0).abs() < 0.01));
    Ok(())
}
