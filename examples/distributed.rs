//! Solves Bratu's problem, -Δu = λ exp(u) on the unit square, by Newton-Krylov over MPI's ranks.
//!
//! Each rank owns a band of the grid's lines, and reads one ghost line from each neighbor.
//!
//! ```sh
//! cargo build --release --features mpi --example distributed
//! mpirun -n 2 target/release/examples/distributed [--compile]
//! ```

mod progress;

use std::error::Error;
use std::ops::Range;

use mpi::collective::SystemOperation;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives};
use sparse_jacobian::interop::{DistributedPlan, Halo};
use sparse_jacobian::{Cpu, prelude::*};

const N: usize = 64;
const LAMBDA: f64 = 6.0;
const TOLERANCE: f64 = 1e-11;

/// The residuals of the grid's `lines`. `u` has those lines, and then the ghost lines below and above.
#[sparse_jacobian]
fn bratu(u: &[f64], r: &mut [f64], lines: Range<usize>) {
    let (own, ghosts) = u.split_at(r.len());
    let (below, above) = ghosts.split_at(if lines.start > 0 { N } else { 0 });
    let edge = |line: &[f64], j: usize| if line.is_empty() { 0.0 } else { line[j] };
    for k in 0..own.len() {
        let j = k % N;
        let west = if j > 0 { own[k - 1] } else { 0.0 };
        let east = if j + 1 < N { own[k + 1] } else { 0.0 };
        let south = if k >= N { own[k - N] } else { edge(below, j) };
        let north = if k + N < own.len() { own[k + N] } else { edge(above, j) };
        r[k] =
            4.0 * own[k] - west - east - south - north - LAMBDA / ((N + 1) * (N + 1)) as f64 * own[k].exp();
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let universe = mpi::initialize().ok_or("MPI was started twice")?;
    let world = universe.world();
    let (rank, ranks) = (world.rank() as usize, world.size() as usize);
    if ranks > N {
        return Err(format!("the grid has lines for at most {N} ranks").into());
    } else if rank == 0 {
        progress::show();
    }

    let lines = N * rank / ranks..N * (rank + 1) / ranks;
    let ghost_lines = [lines.start.checked_sub(1), Some(lines.end).filter(|&line| line < N)];
    let ghosts: Vec<usize> =
        ghost_lines.into_iter().flatten().flat_map(|line| N * line..N * (line + 1)).collect();
    let mut u = vec![0.0; N * lines.len()];
    let f = bratu::bind(lines).outputs(u.len());
    let route = std::env::args_os().any(|argument| argument == "--compile").then(Cpu::default);
    let mut plan = DistributedPlan::compile(&route, &f, Halo::new(&world, u.len(), &ghosts)?, &u)?;
    println!("rank {rank} has the rows {:?}, with {} entries", plan.rows(), plan.jacobian().nnz());

    for _ in 0..10 {
        let residual = dot(&world, plan.value(), plan.value()).sqrt();
        if residual < TOLERANCE {
            let mut peak = 0.0;
            world.all_reduce_into(&u.iter().copied().fold(0.0, f64::max), &mut peak, SystemOperation::max());
            if rank == 0 {
                println!("converged, with the peak {peak:.8}");
            }
            return Ok(());
        }
        let (step, products) = conjugate_gradients(&world, &plan)?;
        u.iter_mut().zip(step).for_each(|(u, step)| *u -= step);
        plan.evaluate(&f, &u)?; // with the halo exchange
        if rank == 0 {
            println!("residual {residual:.1e}, {products} products");
        }
    }
    Err("Newton's method did not converge".into())
}

/// This rank's share of the solution of `J step = value`, and the number of products that it took.
fn conjugate_gradients<F>(
    world: &SimpleCommunicator,
    plan: &DistributedPlan<bratu, F>,
) -> Result<(Vec<f64>, usize), Box<dyn Error>> {
    let mut residual = plan.value().to_vec();
    let (mut step, mut direction) = (vec![0.0; residual.len()], residual.clone());
    let mut square = dot(world, &residual, &residual);
    let goal = 1e-12 * square;
    for products in 1..=N * N {
        let image = plan.multiply(&direction)?;
        let length = square / dot(world, &direction, &image);
        step.iter_mut().zip(&direction).for_each(|(step, d)| *step += length * d);
        residual.iter_mut().zip(&image).for_each(|(r, image)| *r -= length * image);
        let previous = std::mem::replace(&mut square, dot(world, &residual, &residual));
        if square <= goal {
            return Ok((step, products));
        }
        direction.iter_mut().zip(&residual).for_each(|(d, r)| *d = r + square / previous * *d);
    }
    Err("the conjugate gradients did not converge".into())
}

fn dot(world: &SimpleCommunicator, a: &[f64], b: &[f64]) -> f64 {
    let (share, mut total): (f64, f64) = (a.iter().zip(b).map(|(a, b)| a * b).sum(), 0.0);
    world.all_reduce_into(&share, &mut total, SystemOperation::sum());
    total
}
