//! What the compiler makes of a model's structure, and what it does where there is none.

use sparse_jacobian::prelude::*;
use sparse_jacobian::{Cpu, Device, Error};

use crate::oracle::{in_place, points};
use crate::{is_right, on_every_device};

on_every_device!(a_network_is_summed_in_segments, code_that_never_repeats);

#[sparse_jacobian]
fn stencil(x: &[f64], y: &mut [f64], n: usize) {
    for i in 1..n - 1 {
        for j in 1..n - 1 {
            let k = i * n + j;
            y[k] = x[k - n] + x[k + n] + x[k - 1] + x[k + 1] - x[k].exp();
        }
    }
}

#[test]
fn a_stencil_is_one_kernel_that_stores_only_what_changes_and_has_no_table_by_rows() {
    let n = 60;
    let plan = stencil::bind(n).outputs(n * n).compile(&Cpu::default(), &vec![0.5; n * n]).unwrap();
    let text = plan.to_string();
    assert!(
        plan.kernels() == 1 && text.contains("3364 rows in 58 tiles, 5 loads") && text.contains(" 2 stores"),
        "{text}"
    );
    assert!(!plan.source().contains("table"), "{}", plan.source());
}

#[sparse_jacobian]
fn fluxes(x: &[f64], y: &mut [f64], pipes: &[[usize; 2]]) {
    for &[from, to] in pipes {
        let drop = x[from] - x[to];
        let flow = drop.tanh() * x[from].exp();
        y[from] -= flow;
        y[to] += flow;
        if drop > 0.1 {
            y[to] += (drop - 0.1).powi(3);
        }
    }
}

/// The degrees vary widely, and no two pipes join the same nodes.
fn pipes(n: usize) -> Vec<[usize; 2]> {
    (1..n)
        .flat_map(|k| {
            (0..1 + k % 3).filter(move |&j| j < k).map(move |j| [k, (k * k / 7 % k / (1 + k % 5) + j) % k])
        })
        .collect()
}

fn a_network_is_summed_in_segments(device: &impl Device) -> Result<(), Error> {
    let (pipes, points) = (pipes(60), points(2, 60, 0.0, 1.0));
    let mut plan = fluxes::bind(&pipes).outputs(60).compile(device, &points[0])?;
    assert!(plan.to_string().contains(" sums,"), "{plan}");
    is_right(&mut plan, in_place(60, |x, y| fluxes(x, y, &pipes)), &points[1])
}

#[test]
fn the_kernels_do_not_grow_in_number_with_the_problem() {
    let ring = |n: usize| (0..n).map(|k| [k, (k + 1) % n]).collect::<Vec<_>>();
    for (name, network) in [("ring", &ring as &dyn Fn(usize) -> _), ("tree", &pipes)] {
        let [small, large] = [2000, 8000]
            .map(|n| fluxes::bind(&network(n)).outputs(n).compile(&Cpu::default(), &vec![0.5; n]).unwrap());
        assert!(small.kernels() < 12 && large.kernels() < 12, "{name}:\n{small}\n{large}");
    }
}

#[sparse_jacobian]
fn views(x: &[f64], cameras: usize) -> Vec<f64> {
    (cameras..x.len()).map(|k| (x[k % cameras].sin() * x[k % cameras].exp()).ln_1p() * x[k]).collect()
}

#[test]
fn work_that_many_rows_share_is_done_once() {
    let plan = views::bind(3).compile(&Cpu::default(), &vec![0.5; 903]).unwrap();
    let source = plan.source();
    // Each row has one view of each camera.
    let (shared, each) = source.split_once("kernel 1: 300 rows").expect(&source);
    assert!(
        shared.starts_with("kernel 0: 3 rows") && shared.contains("ln_1p") && !each.contains("ln_1p"),
        "{source}"
    );
}

#[sparse_jacobian]
fn irregular(x: &[f64]) -> Vec<f64> {
    let mut y: Vec<f64> = x.to_vec();
    for k in 0..40_usize {
        let (a, b) = (y[k * k % y.len()], y[y.len() - 1 - k % 4]);
        y.push(if k % 3 == 0 {
            a * b.cos()
        } else if k % 7 < 3 {
            (a - b).atan()
        } else {
            a.hypot(b) - 1.0
        });
    }
    y.iter()
        .scan(0.0, |sum, v| {
            *sum += v;
            Some(*sum)
        })
        .collect()
}

fn code_that_never_repeats(device: &impl Device) -> Result<(), Error> {
    let points = points(2, 30, 0.5, 1.5);
    is_right(&mut irregular::bind().compile(device, &points[0])?, irregular, &points[1])
}
