//! Plans that are large enough to have their stages fused, on grids and on networks.

use sparse_jacobian::prelude::*;
use sparse_jacobian::{Cpu, Device, Error};

use crate::oracle::points;
use crate::random::Random;

/// Fluxes between pairs of cells, from a slope that each cell has. A cell's unknowns lie together.
pub struct Mesh {
    cells: usize,
    species: usize,
    /// For each cell, the two that its slope is taken between.
    beside: Vec<[usize; 2]>,
    faces: Vec<([usize; 2], f64)>,
    steps: usize,
    /// Whether the last output is a sum over all cells.
    has_total: bool,
}

#[sparse_jacobian]
fn transport(x: &[f64], mesh: &Mesh) -> Vec<f64> {
    let (mut state, width) = (x.to_vec(), mesh.species);
    for _ in 0..mesh.steps {
        let mut edges = state.clone();
        for (cell, &[left, right]) in mesh.beside.iter().enumerate() {
            for k in 0..width {
                edges[cell * width + k] += 0.3 * (state[right * width + k] - state[left * width + k]).sin();
            }
        }
        for &([from, to], weight) in &mesh.faces {
            let speed = (edges[from * width] - edges[to * width]).cos();
            for k in 0..width {
                let (near, far) = (edges[from * width + k], edges[to * width + k]);
                state[from * width + k] -= weight * near * (far + speed);
                state[to * width + k] += weight * far * (near - speed);
            }
        }
    }
    if mesh.has_total {
        state.push(state.iter().map(|u| u * u).sum());
    }
    state
}

/// A periodic grid of lines that have `side` cells. With one line, it is a ring.
fn grid(cells: usize, side: usize, species: usize) -> Mesh {
    let shifts = [1, side].into_iter().filter(|&shift| shift < cells);
    let faces = shifts.flat_map(|shift| (0..cells).map(move |cell| ([cell, (cell + shift) % cells], 0.1)));
    let beside = (0..cells).map(|cell| [(cell + cells - 1) % cells, (cell + 1) % cells]).collect();
    Mesh { cells, species, beside, faces: faces.collect(), steps: 1, has_total: false }
}

/// A tree with short cuts, whose cells are numbered at random.
fn network(random: &mut Random, cells: usize, species: usize) -> Mesh {
    let mut names: Vec<usize> = (0..cells).collect();
    (1..cells).for_each(|cell| names.swap(cell, random.below(cell + 1)));
    let mut faces = Vec::new();
    for cell in (1..cells).chain((1..cells).step_by(2)) {
        let face = ([names[cell], names[cell - 1 - random.below(cell.min(30))]], random.between(0.05, 0.1));
        faces.insert(random.below(faces.len() + 1), face);
    }
    Mesh { cells, species, beside: Vec::new(), faces, steps: 1, has_total: false }
}

/// The plan's summary and the bits of its results, after a run at another point. They must agree with differences.
fn checked<D: Device>(device: &D, mesh: &Mesh) -> Result<(String, Vec<u64>), Error> {
    let (f, points) = (transport::bind(mesh), points(2, mesh.cells * mesh.species, -1.0, 1.0));
    let (mut plan, x) = (f.compile(device, &points[0])?, &points[1]);
    plan.evaluate(x)?;
    let (value, jacobian) = (plan.value().to_vec()?, plan.jacobian().to_sprs()?);
    let direction = &points[0];
    let mut product = vec![0.0; value.len()];
    jacobian.iter().for_each(|(entry, (row, column))| product[row] += entry * direction[column]);
    let plain =
        |step: f64| transport(&Vec::from_iter(x.iter().zip(direction).map(|(x, v)| x + step * v)), mesh);
    let differences: Vec<f64> =
        plain(1e-4).iter().zip(plain(-1e-4)).map(|(up, down)| (up - down) / 2e-4).collect();
    crate::oracle::assert_close(&[&value], &[plain(0.0)], 1e-11);
    crate::oracle::assert_close(&[product], &[differences], 1e-5);
    Ok((plan.to_string(), value.iter().chain(jacobian.data()).map(|number| number.to_bits()).collect()))
}

/// The summary on one thread. More threads divide the rows in other ways, and must give the same bits.
fn on_any_threads(mesh: &Mesh, others: &[Cpu]) -> String {
    let (summary, bits) = checked(&Cpu::with_threads(1), mesh).unwrap();
    others.iter().for_each(|cpu| assert!(checked(cpu, mesh).unwrap().1 == bits, "{cpu:?}"));
    summary
}

fn a_ring_is_fused<D: Device>(device: &D) -> Result<(), Error> {
    let (summary, _) = checked(device, &grid(3000, 3000, 2))?;
    assert!(summary.contains("fused"), "{summary}");
    Ok(())
}

crate::on_every_device!(a_ring_is_fused);

#[test]
fn chains_on_a_grid_give_the_bits_of_one() {
    let (mesh, threads) = (grid(5400, 60, 2), Cpu::with_threads(2));
    let (summary, bits) = checked(&threads, &mesh).unwrap();
    assert!(summary.contains("in 2 chains"), "{summary}");
    assert!(checked(&Cpu::with_threads(1).interpreted(), &mesh).unwrap().1 == bits);
}

#[test]
fn a_network_is_fused() {
    let summary = on_any_threads(&network(&mut Random::new(1), 3000, 2), &[Cpu::with_threads(2)]);
    assert!(summary.contains("fused"), "{summary}");
}

#[test]
#[ignore = "slow; run it in release"]
fn many_more_meshes() {
    let mut fused = 0;
    for seed in 0..300 {
        let mut random = Random::new(seed);
        let (cells, species) = (300 + random.below(9000), 1 + random.below(4));
        let side = if random.one_in(2) { cells } else { 2 + random.below(200) };
        let mesh =
            if random.one_in(3) { network(&mut random, cells, species) } else { grid(cells, side, species) };
        let mesh = Mesh { steps: 1 + usize::from(random.one_in(4)), has_total: random.one_in(3), ..mesh };
        println!("seed {seed}");
        fused +=
            usize::from(on_any_threads(&mesh, &[Cpu::with_threads(2 + random.below(7))]).contains("fused"));
    }
    assert!(fused >= 150, "only {fused} were fused");
}
