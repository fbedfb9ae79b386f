//! A porous battery electrode against lithium, after Doyle, Fuller and Newman: a DAE of index 1 with 1,000 states.
//!
//! Each slice of the electrode has a spherical particle in shells, then the salt's concentration, and then the potentials
//! of the electrolyte and the solid, which are algebraic. Times are in hours and potentials in volts. The rest is scaled
//! so that a current of 1 fills the particles in an hour. The parameters are typical and belong to no real cell.

use sparse_jacobian::prelude::*;
use sparse_jacobian::sprs::CsMat;

const SLICES: usize = 40;
const SHELLS: usize = 22;
/// The places in a slice, and its length.
const SALT: usize = SHELLS;
const LIQUID: usize = SHELLS + 1;
const SOLID: usize = SHELLS + 2;
const SLICE: usize = SHELLS + 3;
pub const STATES: usize = SLICES * SLICE;

const THERMAL_VOLTAGE: f64 = 0.0257;
const SOLID_CONDUCTIVITY: f64 = 200.0;
const POROSITY: f64 = 0.03;
/// The share of the current that the anions carry.
const ANION_SHARE: f64 = 0.6;

#[differentiable]
#[derive(Clone, Copy, Debug)]
pub struct Particle {
    pub diffusivity: f64,
    pub exchange_current: f64,
}

#[differentiable]
#[derive(Clone, Copy, Debug)]
pub struct Electrolyte {
    pub diffusivity: f64,
    pub conductivity: f64,
}

#[differentiable]
#[derive(Clone, Copy, Debug)]
pub struct Cell {
    pub particle: Particle,
    pub electrolyte: Electrolyte,
}

pub const CELL: Cell = Cell {
    particle: Particle { diffusivity: 0.8, exchange_current: 2.0 },
    electrolyte: Electrolyte { diffusivity: 1.2, conductivity: 8.0 },
};

/// The potential of the particles at rest, by how full their surface is.
#[differentiable]
fn open_circuit(filled: f64) -> f64 {
    4.2 - 0.6 * filled - THERMAL_VOLTAGE * (filled / (1.0 - filled)).ln()
}

/// The balances of lithium, salt and charge, under a discharge current that ripples.
#[sparse_jacobian(parameters(t, cell))]
pub fn battery(y: &[f64], t: f64, cell: &Cell) -> Vec<f64> {
    let (current, n) = (1.0 + 0.5 * (40.0 * t).sin(), SLICES as f64);
    let mut gain = vec![0.0; STATES];
    for k in (0..STATES).step_by(SLICE) {
        for shell in k + 1..k + SHELLS {
            let area = 3.0 * ((shell - k) as f64 / SHELLS as f64).powi(2);
            let inward = cell.particle.diffusivity * area * SHELLS as f64 * (y[shell] - y[shell - 1]);
            gain[shell - 1] += inward;
            gain[shell] -= inward;
        }
        let (surface, salt) = (y[k + SHELLS - 1], y[k + SALT]);
        let overpotential = open_circuit(surface) - y[k + SOLID] + y[k + LIQUID];
        let exchange = cell.particle.exchange_current * (salt * surface * (1.0 - surface)).sqrt();
        let reaction = 2.0 * exchange * (0.5 * overpotential / THERMAL_VOLTAGE).sinh();
        gain[k + SHELLS - 1] += reaction;
        gain[k + SALT] -= ANION_SHARE * reaction;
        gain[k + LIQUID] -= reaction;
        gain[k + SOLID] += reaction;
    }
    for (a, b) in (0..STATES).step_by(SLICE).zip((SLICE..STATES).step_by(SLICE)) {
        let diffusion_potential = 2.0 * ANION_SHARE * THERMAL_VOLTAGE * (y[a + SALT] / y[b + SALT]).ln();
        let flows = [
            cell.electrolyte.diffusivity * (y[a + SALT] - y[b + SALT]),
            cell.electrolyte.conductivity * (y[a + LIQUID] - y[b + LIQUID] - diffusion_potential),
            SOLID_CONDUCTIVITY * (y[a + SOLID] - y[b + SOLID]),
        ];
        for (place, flow) in [SALT, LIQUID, SOLID].into_iter().zip(flows) {
            gain[a + place] -= n * n * flow;
            gain[b + place] += n * n * flow;
        }
    }
    // Ions come in from the lithium at the potential 0, and the current leaves through the last slice's solid.
    gain[SALT] += n * ANION_SHARE * current;
    gain[LIQUID] -= 2.0 * n * n * cell.electrolyte.conductivity * y[LIQUID];
    gain[STATES - 1] -= n * current;
    gain
}

/// The voltage at the terminal.
#[sparse_jacobian]
pub fn voltage(y: &[f64]) -> f64 {
    y[STATES - 1]
}

/// The volume that each state fills, which is none for the potentials.
pub fn mass() -> CsMat<f64> {
    let within = |shell: usize| (shell as f64 / SHELLS as f64).powi(3);
    let volumes = (0..SHELLS).map(|shell| within(shell + 1) - within(shell)).chain([POROSITY, 0.0, 0.0]);
    CsMat::new(
        (STATES, STATES),
        (0..=STATES).collect(),
        (0..STATES).collect(),
        Vec::from_iter(volumes).repeat(SLICES),
    )
}

/// A charged cell at rest. Under load, its potentials are only a guess.
pub fn start() -> Vec<f64> {
    [&[0.2; SHELLS][..], &[1.0, 0.0, open_circuit(0.2)]].concat().repeat(SLICES)
}

/// Every minute of half an hour.
pub fn times() -> Vec<f64> {
    (1..=30).map(|minute| f64::from(minute) / 60.0).collect()
}
