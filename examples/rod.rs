//! Finds the steady temperature of a rod that is heated inside and radiates.
//!
//! ```sh
//! cargo run --release --features faer --example rod
//! ```

use sparse_jacobian::{interop::Solver, prelude::*};

const AMBIENT: f64 = 300.0;

struct Rod {
    heating: f64,
    emission: f64,
}

/// The heat that flows from `a` to `b`. Above 400 K the material conducts better.
#[differentiable]
fn flow(a: f64, b: f64) -> f64 {
    let mean = 0.5 * (a + b);
    let conductance = if mean > 400.0 { 50.0 + 0.01 * (mean - 400.0).powi(2) } else { 50.0 };
    conductance * (a - b)
}

#[sparse_jacobian]
fn balance(t: &[f64], gain: &mut [f64], rod: &Rod) {
    for i in 0..t.len() {
        let left = if i > 0 { t[i - 1] } else { AMBIENT };
        let right = if i + 1 < t.len() { t[i + 1] } else { AMBIENT };
        let radiated = rod.emission * (t[i].powi(4) - AMBIENT.powi(4));
        gain[i] = flow(left, t[i]) - flow(t[i], right) + rod.heating - radiated;
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (rod, mut gain) = (Rod { heating: 8.0, emission: 1e-10 }, [0.0; 100]);
    let t = Solver::default().solve(&balance::bind(&rod).outputs(100), &[AMBIENT; 100])?.x;

    balance(&t, &mut gain, &rod); // it is still a plain function, so it can confirm the solution
    assert!(gain.iter().all(|gain| gain.abs() < 1e-9));
    println!("the middle of the rod is at {:.1} K", t[50]);
    Ok(())
}
