//! Bends a rubber cantilever under its weight: minimizes a finite-element energy by Newton's method, with the
//! sparse Hessian and faer's Cholesky factorization.
//!
//! ```sh
//! cargo run --release --features faer,nalgebra --example elastic
//! ```

mod progress;

use std::error::Error;

use faer::Side;
use faer::prelude::*;
use faer::sparse::linalg::solvers::{Llt, SymbolicLlt};
use nalgebra::{Matrix2, Vector2};
use sparse_jacobian::{Options, prelude::*};

/// Nodes along and across the beam, whose length is 1. The first `ACROSS` are clamped.
const ALONG: usize = 25;
const ACROSS: usize = 5;
const SPACING: f64 = 1.0 / (ALONG - 1) as f64;
const SHEAR_MODULUS: f64 = 100.0;
const LAME_MODULUS: f64 = 200.0;
const WEIGHT: f64 = 4.0;

fn rest(node: usize) -> Vector2<f64> {
    SPACING * Vector2::new((node / ACROSS) as f64, (node % ACROSS) as f64)
}

#[differentiable]
fn position(u: &[f64], node: usize) -> Vector2<f64> {
    match node.checked_sub(ACROSS) {
        Some(free) => rest(node) + Vector2::new(u[2 * free], u[2 * free + 1]),
        None => rest(node),
    }
}

/// The neo-Hookean and the gravitational energy of linear triangles, for the displacements `u`.
#[sparse_jacobian]
fn energy(u: &[f64], triangles: &[[usize; 3]]) -> f64 {
    let mut total = 0.0;
    for &nodes in triangles {
        let ([a, b, c], [a0, b0, c0]) = (nodes.map(|node| position(u, node)), nodes.map(rest));
        let edges = Matrix2::from_columns(&[b0 - a0, c0 - a0]);
        let f = Matrix2::from_columns(&[b - a, c - a]) * edges.try_inverse().expect("it has an area");
        let log_volume = f.determinant().ln();
        let strain = SHEAR_MODULUS * (0.5 * f.norm_squared() - 1.0 - log_volume)
            + 0.5 * LAME_MODULUS * log_volume.powi(2);
        total += 0.5 * edges.determinant() * (strain + WEIGHT * (a.y + b.y + c.y) / 3.0);
    }
    total
}

fn main() -> Result<(), Box<dyn Error>> {
    progress::show();
    let corners = (0..(ALONG - 1) * ACROSS).filter(|node| node % ACROSS + 1 < ACROSS);
    let triangles: Vec<[usize; 3]> =
        corners.flat_map(|k| [[k, k + ACROSS, k + ACROSS + 1], [k, k + ACROSS + 1, k + 1]]).collect();
    let mut u = vec![0.0; 2 * (ALONG - 1) * ACROSS];

    let f = energy::bind(&triangles);
    let mut plan = f.prepare_hessian_with(&u, Options::default().csc(true))?;
    println!("{} unknowns, {} entries, {} colors", u.len(), plan.hessian().nnz(), plan.colors());
    let analysis = SymbolicLlt::try_new(plan.hessian().as_faer_csc()?.symbolic(), Side::Lower)?;

    for iteration in 0..50 {
        let (level, gradient) = (plan.value()[0], ColRef::from_slice(plan.gradient()));
        println!("{iteration:2}: energy {level:.8}, gradient {:.1e}", gradient.norm_l2());
        if gradient.norm_l2() < 1e-9 {
            println!("converged; the tip has sunk by {:.4}", -u[u.len() - 1]);
            return Ok(());
        }

        // Far from the minimum the Hessian may be indefinite. A shift of its diagonal makes the step go downhill.
        let pattern = plan.hessian().as_faer_csc()?.symbolic();
        let factors = [0.0, 1e-2, 1.0, 1e2, 1e4].into_iter().find_map(|shift| {
            let entries = plan.hessian().into_iter().map(|(entry, (i, j))| entry + shift * f64::from(i == j));
            let shifted: Vec<f64> = entries.collect();
            Llt::try_new_with_symbolic(analysis.clone(), SparseColMatRef::new(pattern, &shifted), Side::Lower)
                .ok()
        });
        let step = factors.ok_or("the Hessian cannot be factored")?.solve(gradient);

        // The plain function judges the steps. An inverted triangle gives NaN, which fails the test.
        let moved =
            |halvings| u.iter().zip(step.iter()).map(|(u, s)| u - s * 0.5_f64.powi(halvings)).collect();
        let is_lower = |trial: &Vec<f64>| energy(trial, &triangles) <= level + 1e-12;
        u = (0..30).map(moved).find(is_lower).ok_or("no step lowers the energy")?;
        plan.evaluate(&f, &u)?;
    }
    Err("Newton's method did not converge".into())
}
