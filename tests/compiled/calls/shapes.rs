//! What a call can take and return.

use sparse_jacobian::num_complex::Complex64;
use sparse_jacobian::prelude::*;
use sparse_jacobian::{Error, Table, implicit};

use super::{calls, is_followed, root};
use crate::oracle::points;

#[differentiable]
#[derive(Clone, Copy)]
struct State {
    pressure: f64,
    speeds: [f64; 2],
}

#[differentiable]
impl State {
    fn relaxed(&self, rate: f64) -> State {
        let mut state = *self;
        while state.pressure > 0.5 {
            state = State {
                pressure: state.pressure * 0.6,
                speeds: [state.speeds[1] * rate, state.speeds[0].sin()],
            };
        }
        state
    }

    fn region(self) -> f64 {
        [self.speeds[0].exp(), self.pressure * self.speeds[1], 0.0][(self.pressure * 5.0) as usize % 3]
    }

    fn at_rest(pressure: f64) -> (f64, Option<f64>) {
        (pressure.powi(pressure as i32 + 2), Some(2.0 * pressure))
    }
}

#[differentiable]
fn largest<const N: usize>([first, second]: [f64; 2], rest: [f64; N], power: i32) -> [f64; 2] {
    let mut all = vec![first, second];
    all.extend(rest);
    all.sort_by(|a, b| b.total_cmp(a));
    [all[0].powi(power), all[1] * all[N]]
}

#[differentiable]
fn folded(mut z: Complex64) -> Complex64 {
    while z.norm() > 1.0 {
        z = z.sqrt() * 0.7;
    }
    z * z
}

#[sparse_jacobian]
fn compounds(x: &[f64]) -> Vec<f64> {
    let mut y = Vec::new();
    for (k, cell) in x.chunks(6).enumerate() {
        let state = State { pressure: cell[0], speeds: [cell[1], k as f64] }.relaxed(cell[2]);
        let ((a, b), z) = (State::at_rest(cell[3]), folded(Complex64::new(cell[4], cell[5])));
        y.extend([state.region() + state.speeds[0], a * b.unwrap(), z.re * z.im]);
        y.extend(largest([cell[0], cell[1]], [cell[2], cell[3], cell[4], cell[5]], 2 + k as i32));
    }
    y
}

#[test]
fn structs_tuples_arrays_and_complex_numbers_pass_both_ways() -> Result<(), Error> {
    let mut x = points(4, 12, 0.1, 3.0);
    x[0].iter_mut().for_each(|x| *x += 1.0);
    let plan = is_followed(&compounds::bind(), compounds, &x)?;
    assert_eq!(calls(&plan), ["relaxed", "at_rest", "folded", "region", "largest"]);
    Ok(())
}

#[differentiable]
trait Curve {
    fn at(&self, t: f64) -> f64;
}

#[derive(Clone)]
struct Steps(Vec<f64>);

#[differentiable]
impl Curve for Steps {
    fn at(&self, t: f64) -> f64 {
        self.0[t as usize] * t * t
    }
}

trait Unmarked {
    fn scaled(&self, t: f64, unit: &str) -> f64;
}

#[differentiable]
impl Unmarked for Steps {
    fn scaled(&self, t: f64, unit: &str) -> f64 {
        self.0[t as usize] * t.sin() * unit.len() as f64
    }
}

#[differentiable]
fn through<C: Curve>(curve: &C, t: f64) -> f64 {
    curve.at(t)
}

#[sparse_jacobian(wrt = x)]
fn methods(x: &[f64], steps: &Steps, object: &dyn Curve) -> Vec<f64> {
    vec![
        steps.at(x[0]),
        through(steps, x[1]),
        object.at(x[2]),
        steps.scaled(x[0], "m") + steps.scaled(x[1], "km"),
    ]
}

#[test]
fn the_methods_of_traits_become_calls() -> Result<(), Error> {
    let (steps, other) = (Steps(vec![1.0, 3.0, 2.0]), Steps(vec![5.0, 4.0, 7.0]));
    is_followed(&methods::bind(&steps, &other), |x| methods(x, &steps, &other), &points(4, 3, 0.1, 2.9))
        .map(drop)
}

#[differentiable]
fn interval(knots: &[f64], t: f64) -> usize {
    knots.partition_point(|&knot| knot <= t) - 1
}

#[differentiable]
fn square_from_knot(knots: &[f64], t: f64) -> f64 {
    (t - knots[interval(knots, t)]).powi(2)
}

#[differentiable]
fn counted_root(a: f64) -> (f64, usize) {
    (root(a), a as usize)
}

#[differentiable]
fn bisected(low: f64, high: f64, a: f64) -> f64 {
    let middle = 0.5 * (low + high);
    match high - low < 0.3 * a {
        true => middle * a * a,
        false if middle < a => bisected(middle, high, a),
        false => bisected(low, middle, a),
    }
}

#[differentiable]
fn only_the_root(a: f64) -> f64 {
    counted_root(a).0
}

#[sparse_jacobian(wrt = x, parameters(knots))]
fn outer(x: &[f64], knots: &[f64]) -> Vec<f64> {
    vec![square_from_knot(knots, x[0]), only_the_root(x[1]), bisected(0.0, 4.0, x[2])]
}

#[test]
fn a_helper_that_uses_an_integer_result_becomes_the_call() -> Result<(), Error> {
    let knots: Vec<f64> = (0..30).map(|k| f64::from(k) / 9.0).collect();
    let mut plan = is_followed(&outer::bind(&knots), |x| outer(x, &knots), &points(5, 3, 0.2, 3.0))?;
    assert_eq!(calls(&plan), ["square_from_knot", "only_the_root", "bisected"]);
    let moved: Vec<f64> = knots.iter().map(|knot| knot * knot).collect();
    plan.set_parameters(&moved[..])?;
    crate::is_right(&mut plan, |x| outer(x, &moved), &[2.2, 1.5, 0.7])
}

#[differentiable]
fn upwind(u: &[f64], i: usize) -> f64 {
    let mut flux = if u[i] > 0.0 { u[i - 1] * u[i] } else { u[i + 1] * u[i] };
    while flux.abs() > 0.5 {
        flux *= 0.5;
    }
    flux
}

#[sparse_jacobian]
fn stencil(u: &[f64]) -> Vec<f64> {
    let squares: Vec<f64> =
        u.iter().enumerate().map(|(i, u)| if i == 0 { 1.0 } else { u * u.abs() }).collect();
    (1..u.len() - 1).map(|i| upwind(u, i) + upwind(&squares, i)).collect()
}

#[test]
fn of_a_long_slice_a_call_takes_what_it_reads() -> Result<(), Error> {
    let plan = is_followed(&stencil::bind(), stencil, &points(3, 40, -2.0, 2.0))?;
    assert_eq!(plan.jacobian().to_sprs()?.nnz(), 3 * 38);
    Ok(())
}

#[differentiable]
fn balance(table: &Table, [a, b, c, d]: [f64; 4]) -> f64 {
    let excess = |z: f64| z * (a + b * b) + table.at(z) * c - d;
    let (mut low, mut high) = (-50.0, 50.0);
    while high - low > 1e-14 {
        let middle = 0.5 * (low + high);
        if excess(middle) > 0.0 { high = middle } else { low = middle }
    }
    implicit(low, excess)
}

#[sparse_jacobian(wrt = x)]
fn balances(x: &[f64], table: &Table) -> Vec<f64> {
    x.windows(4).map(|x| balance(table, [x[0], x[1], x[2], x[3]])).collect()
}

#[test]
fn implicit_and_tables_work_inside_a_call() -> Result<(), Error> {
    let table = Table::cubic(&[-1.0, 0.0, 0.5, 2.0], &[-2.0, 0.0, 0.7, 1.5])?;
    let plan = is_followed(&balances::bind(&table), |x| balances(x, &table), &points(3, 6, 0.5, 2.0))?;
    assert_eq!(calls(&plan), ["balance"]);
    Ok(())
}
