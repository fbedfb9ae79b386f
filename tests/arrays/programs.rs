//! Random programs against the same steps on the host, which find mistakes in fusion and indexing.

use sparse_jacobian::array::{Array, zip};
use sparse_jacobian::prelude::*;
use sparse_jacobian::{Cpu, Device};

use crate::oracle::{assert_close, dense, differences, points};
use crate::{Outcome, on_each_device, vector};

on_each_device!(one_program);

/// Each makes a grid from the earlier grids `a` and `b`.
struct Step {
    kind: usize,
    a: usize,
    b: usize,
    axis: usize,
    by: isize,
    indices: Vec<usize>,
}

const KINDS: usize = 10;

fn steps(seed: usize, shape: [usize; 2]) -> Vec<Step> {
    let step = |(known, draws): (usize, &Vec<f64>)| {
        let below = |draw: usize, limit: usize| (draws[draw] * limit as f64) as usize;
        let axis = below(0, 2);
        let indices = (0..shape[axis]).map(|k| below(5 + k, shape[axis])).collect();
        let (a, b) = (known - below(1, 2).min(known), below(2, known + 1));
        Step { kind: below(3, KINDS), a, b, axis, by: below(4, 5) as isize - 2, indices }
    };
    points(8 * (seed + 2), 40, 0.0, 1.0)[8 * (seed + 1)..].iter().enumerate().map(step).collect()
}

#[differentiable]
fn blend(a: f64, b: f64) -> f64 {
    if a > b + 0.123 { (a * b).sin() } else { a + 0.5 * b }
}

#[sparse_jacobian]
fn program<D: Device>(x: &Array<f64, D>, steps: &[Step], shape: [usize; 2]) -> Array<f64, D> {
    let mut grids = vec![x.reshape(shape)];
    for &Step { kind, a, b, axis, by, ref indices } in steps {
        let (a, b, cut) = (&grids[a], &grids[b], indices[0]);
        grids.push(match kind {
            0 => a.roll(axis, by) - b,
            1 => a.shift(axis, by) * b,
            2 => a.gather(axis, indices),
            3 => a.scatter_add(axis, indices, b) * 0.5,
            4 => a.slice(axis, cut..).concat(axis, [b.slice(axis, ..cut)]),
            5 => a.sum_axis(0) * 0.25 + b,
            6 => a.t().reshape(shape),
            7 => a.map(f64::cos).slice(axis, cut..=cut) * b,
            _ => zip((a, b)).map(|(a, b)| blend(a, b)),
        });
    }
    grids[steps.len()].concat(0, [&grids[steps.len() / 2]])
}

fn on_host(x: &[f64], steps: &[Step], shape @ [rows, cols]: [usize; 2]) -> Vec<f64> {
    let mut grids = vec![x.to_vec()];
    for &Step { kind, a, b, axis, by, ref indices } in steps {
        let (a, b, cut, len) = (&grids[a], &grids[b], indices[0], shape[axis]);
        let element = |k: usize| {
            let own = [k / cols, k % cols][axis];
            let at = |other: usize| [other * cols + k % cols, k - k % cols + other][axis];
            match kind {
                0 => a[at((own as isize - by).rem_euclid(len as isize) as usize)] - b[k],
                1 => {
                    own.checked_add_signed(-by).filter(|&from| from < len).map_or(0.0, |from| a[at(from)])
                        * b[k]
                }
                2 => a[at(indices[own])],
                3 => {
                    (a[k]
                        + (0..len).filter(|&from| indices[from] == own).map(|from| b[at(from)]).sum::<f64>())
                        * 0.5
                }
                4 if own + cut < len => a[at(own + cut)],
                4 => b[at(own + cut - len)],
                5 => a[k % cols..].iter().step_by(cols).sum::<f64>() * 0.25 + b[k],
                6 => a[k % rows * cols + k / rows],
                7 => a[at(cut)].cos() * b[k],
                _ => blend(a[k], b[k]),
            }
        };
        grids.push((0..x.len()).map(element).collect());
    }
    [&grids[steps.len()][..], &grids[steps.len() / 2]].concat()
}

fn check<D: Device>(device: &D, seed: usize) -> Outcome {
    println!("seed {seed}");
    let shape = [[3, 4], [2, 30], [26, 1], [1, 1]][seed % 4];
    let (steps, n) = (steps(seed, shape), shape[0] * shape[1]);
    let (x, w) = (points(2, n, -1.0, 1.0).remove(1), points(1, 2 * n, -1.0, 1.0).remove(0));
    let (f, u) = (program::bind(&steps, shape), vector(device, &x));
    let plain = |x: &[f64]| on_host(x, &steps, shape);
    let (plan, expected) = (f.compile(device, &u)?, differences(&plain, &x));
    assert_close(&[plan.value().to_vec()?], &[plain(&x)], 1e-13);
    assert_close(&dense(plan.jacobian().to_sprs()?.view()), &expected, 1e-7);

    let product = Vec::from_iter((0..n).map(|j| expected.iter().zip(&w).map(|(row, w)| row[j] * w).sum()));
    let weights = vector(device, &w).reshape([2 * shape[0], shape[1]]);
    assert_close(&[f.vjp(&u, &weights)?.to_vec()?], &[product], 1e-7);
    Ok(())
}

fn one_program<D: Device>(device: &D) -> Outcome {
    check(device, 1)
}

#[test]
fn many_programs() -> Outcome {
    (0..60).try_for_each(|seed| check(&Cpu::default(), seed))
}
