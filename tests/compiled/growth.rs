//! Shapes on which a pass could take quadratic time. A plan's memory stands for the work that made it.

use sparse_jacobian::prelude::*;
use sparse_jacobian::{Compiled, Cpu, Signature};

use crate::oracle::{assert_close, points};

pub fn bytes<S: Signature>(plan: &Compiled<S, Cpu>) -> usize {
    let text = plan.to_string();
    let kibibytes = text.split_once("memory").and_then(|(_, rest)| rest.split_whitespace().next());
    1024 * kibibytes.unwrap().parse::<usize>().unwrap()
}

/// Compiles `f`, checks some columns against differences, and returns the bytes for each unknown.
#[track_caller]
fn cost<S: crate::oracle::Real>(f: impl Function<S>, plain: impl Fn(&[f64]) -> Vec<f64>, n: usize) -> usize {
    let x = &points(1, n, 0.5, 1.5)[0];
    let plan = f.compile(&Cpu::default(), x).unwrap();
    let jacobian = plan.jacobian().to_sprs().unwrap();
    for column in [0, 1, 777, n / 2, n - 1] {
        let at = |step: f64| plain(&[&x[..column], &[x[column] + step], &x[column + 1..]].concat());
        let expected: Vec<f64> =
            at(1e-4).iter().zip(at(-1e-4)).map(|(up, down)| (up - down) / 2e-4).collect();
        let found: Vec<f64> = (0..expected.len()).map(|row| *jacobian.get(row, column).unwrap()).collect();
        assert_close(&[found], &[expected], 1e-8);
    }
    bytes(&plan) / n
}

#[sparse_jacobian]
fn recurrence(x: &[f64], rows: usize) -> Vec<f64> {
    let (mut a, mut b) = (0.0_f64, 1.0_f64);
    for &v in x {
        (a, b) = (a + 1e-3 * (b * v).sin(), b - 1e-3 * a * v);
    }
    (0..rows).map(|row| (a + row as f64).sin() + b).collect()
}

#[test]
fn a_chain_of_two_states_costs_its_length_for_each_row() {
    for (rows, n) in [(2, 4_000), (20, 8_000)] {
        let bytes = cost(recurrence::bind(rows), |x| recurrence(x, rows), n);
        assert!(bytes < 300 + 100 * rows, "{bytes} bytes for each step and {rows} rows");
    }
}

#[sparse_jacobian]
fn misfit(x: &[f64]) -> Vec<f64> {
    let (mut position, mut loss) = (0.0_f64, 0.0);
    for &v in x {
        position += 1e-2 * v.sin();
        loss += 1e-2 * position.cos();
    }
    vec![loss]
}

#[test]
fn a_sum_over_the_states_of_a_chain_costs_its_length() {
    let bytes = cost(misfit::bind(), misfit, 3_000);
    assert!(bytes < 1000, "{bytes} bytes for each step");
}
