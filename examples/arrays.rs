//! Jacobians of functions of arrays, on the device where the data lie.
//!
//! `cargo run --release --example arrays -- cpu`, or with `--features cuda`, `-- cuda`.

#[path = "models/reaction_diffusion.rs"]
mod model;

use std::error::Error;

use model::{A, diffusion, reaction_diffusion};
use sparse_jacobian::array::Array;
use sparse_jacobian::prelude::*;
use sparse_jacobian::sprs::TriMat;
use sparse_jacobian::{Cpu, Device};

#[sparse_jacobian(wrt = u)]
fn product<D: Device>(u: &Array<f32, D>, a: &Array<f32, D>) -> Array<f32, D> {
    a.dot(u)
}

fn main() -> Result<(), Box<dyn Error>> {
    let outcome = match std::env::args().nth(1).as_deref() {
        Some("cpu") => run(&Cpu::default()),
        #[cfg(feature = "cuda")]
        Some("cuda") => sparse_jacobian::Cuda::new(0).map_err(Into::into).and_then(|cuda| run(&cuda)),
        #[cfg(not(feature = "cuda"))]
        Some("cuda") => Err("build this example with `--features cuda`".into()),
        _ => Err("name a device: `cpu` or `cuda`".into()),
    };
    outcome.map_err(|error| error.to_string().into())
}

fn run(device: &impl Device) -> Result<(), Box<dyn Error>> {
    matrix_times_vector(device)?;
    stencil(device, 32)
}

/// The Jacobian of `A u` is `A`.
fn matrix_times_vector(device: &impl Device) -> Result<(), Box<dyn Error>> {
    let entries = [1.0, 2.0, 3.0, 4.0];
    let a = Array::from_slice(device, &entries)?.reshape([2, 2]);
    let u = Array::from_slice(device, &[0.5, -1.5])?;
    let plan = product::bind(&a).compile(device, &u)?;
    let found = plan.jacobian().values().to_vec()?;
    println!("A u\n{plan}\nseeds    {:?}\nvalues   {found:?}\n", plan.seeds().to_vec()?);
    if found == entries { Ok(()) } else { Err("the Jacobian of A u is not A".into()) }
}

fn stencil(device: &impl Device, n: usize) -> Result<(), Box<dyn Error>> {
    let x: Vec<f64> = (0..2 * n * n).map(|k| 1.5 + (k as f64).sin()).collect();
    let mut plan = reaction_diffusion::bind(n).compile(device, Array::zeros(device, [x.len()]))?;
    plan.evaluate(Array::from_slice(device, &x)?)?;

    let (cells, alpha) = (n * n, diffusion(n));
    let mut by_hand = TriMat::new((2 * cells, 2 * cells));
    for (i, j) in (0..n).flat_map(|i| (0..n).map(move |j| (i, j))) {
        let (k, w) = (i * n + j, cells + i * n + j);
        let (u, v) = (x[k], x[w]);
        by_hand.add_triplet(k, k, 2.0 * u * v - (A + 1.0) - 4.0 * alpha);
        by_hand.add_triplet(k, w, u * u);
        by_hand.add_triplet(w, k, A - 2.0 * u * v);
        by_hand.add_triplet(w, w, -u * u - 4.0 * alpha);
        for (down, right) in [(1, 0), (n - 1, 0), (0, 1), (0, n - 1)] {
            let neighbor = (i + down) % n * n + (j + right) % n;
            by_hand.add_triplet(k, neighbor, alpha);
            by_hand.add_triplet(w, cells + neighbor, alpha);
        }
    }
    let errors = &plan.jacobian().to_sprs()? - &by_hand.to_csr();
    let worst = errors.data().iter().map(|error| error.abs() / alpha).max_by(f64::total_cmp).unwrap_or(0.0);
    println!("Reaction and diffusion\n{plan}\nlargest relative error {worst:.1e}");
    if worst < 1e-14 { Ok(()) } else { Err("the stencil's Jacobian is not the one derived by hand".into()) }
}
