//! `implicit`, against closed forms and against differences of the solved function.

use sparse_jacobian::array::Array;
use sparse_jacobian::coloring::Scheme;
use sparse_jacobian::prelude::*;
use sparse_jacobian::{Cpu, Device, Error, Options, Table, freeze, implicit};

use crate::allocations::allocations;
use crate::every_mode::{is_right_in_every_mode, is_right_when_compiled, is_right_when_prepared};
use crate::on_every_device;
use crate::oracle::{assert_close, dense, differences, points};

on_every_device!(kernels_differentiate_roots, maps_of_arrays_differentiate_roots_twice);

/// Bisection, whose own derivative is zero.
#[differentiable]
fn bisected(excess: impl Fn(f64) -> f64) -> f64 {
    let (mut low, mut high) = (-8.0, 8.0);
    for _ in 0..56 {
        let middle = 0.5 * (low + high);
        if excess(middle) > 0.0 { high = middle } else { low = middle }
    }
    implicit(low, excess)
}

/// Its Jacobian has a zero where elimination would start, and rows of very different sizes.
#[differentiable]
fn mixture(p: f64, q: f64) -> [f64; 3] {
    let update = |[a, b, c]: [f64; 3]| [q + 0.2 * (b * c).sin(), p * 0.3 * c.cos(), 0.25 * (a * p).tanh()];
    let mut z = [0.0; 3];
    for _ in 0..30 {
        z = update(z);
    }
    implicit(z, |z| {
        let next = update(z);
        [1e-30 * (z[1] - next[1]), z[2] - next[2], 1e30 * (z[0] - next[0])]
    })
}

#[sparse_jacobian(wrt = x)]
fn network(x: &[f64], curve: &Table) -> Vec<f64> {
    let node = |pair: &[f64]| {
        let current = bisected(|i| curve.at(i) + if i > 0.0 { i * pair[0].exp() } else { 2.0 * i } - pair[1]);
        let [a, b, c] = mixture(current, pair[0]);
        [if a > 0.0 { bisected(|z| z + z.powi(3) - b) } else { a }, b * c]
    };
    x.windows(2).flat_map(node).collect()
}

fn curve() -> Table {
    Table::cubic(&[-1.0, -0.2, 0.1, 1.0], &[-0.7, -0.3, 0.1, 0.5]).unwrap()
}

#[test]
fn prepared_plans_differentiate_roots() {
    let curve = curve();
    is_right_when_prepared(&network::bind(&curve), |x| network(x, &curve), &points(4, 5, -1.0, 1.0));
}

fn kernels_differentiate_roots(device: &impl Device) -> Result<(), Error> {
    let curve = curve();
    is_right_when_compiled(device, &network::bind(&curve), |x| network(x, &curve), &points(3, 34, -1.0, 1.0))
}

/// The root is right, and its derivative is not.
#[sparse_jacobian]
fn square_root(x: &[f64]) -> f64 {
    implicit(freeze(x[0].sqrt()) + (x[0] - freeze(x[0])).sin(), |z| z * z - x[0])
}

#[sparse_jacobian]
fn derivative(x: &[f64], order: usize) -> f64 {
    let inner =
        if order == 1 { square_root::bind().gradient(x) } else { derivative::bind(order - 1).gradient(x) };
    inner.unwrap()[0]
}

#[sparse_jacobian]
fn curvature(x: &[f64]) -> f64 {
    square_root::bind().hvp(x, &[1.0]).unwrap()[0]
}

#[test]
fn nesting_gives_every_order() {
    let expected = [1.0 / 4.0, -1.0 / 32.0, 3.0 / 256.0, -15.0 / 2048.0];
    for order in 1..=2 {
        let f = derivative::bind(order);
        let compiled = f.compile(&Cpu::default(), &[4.0]).unwrap().jacobian().to_sprs().unwrap();
        let found = [derivative(&[4.0], order), compiled.data()[0], f.hessian(&[4.0]).unwrap().data()[0]];
        assert_close(&[found], &[&expected[order - 1..][..3]], 1e-14);
        assert_close(&[f.jacobian(&[4.0]).unwrap().data()], &[[expected[order]]], 1e-14);
    }
    assert_close(&[curvature::bind().hessian(&[4.0]).unwrap().data()], &[[expected[3]]], 1e-14);
}

#[sparse_jacobian]
fn root_of_roots(x: &[f64]) -> Vec<f64> {
    let inner = |z: f64| implicit(freeze((z * x[0]).cbrt()), |w| w * w * w - z * x[0]);
    vec![implicit(freeze(x[1].powi(3) / x[0]), |z| inner(z) - x[1])]
}

#[test]
fn a_residual_may_hold_another_root() {
    is_right_in_every_mode(&root_of_roots::bind(), root_of_roots, &points(3, 2, 0.5, 2.0));
}

/// The root is `x[0] * x[1] * by_inputs / by_root`.
#[sparse_jacobian]
fn scaled(x: &[f64], by_root: f64, by_inputs: f64) -> f64 {
    let product = x.iter().product::<f64>() * by_inputs;
    implicit(freeze(product / by_root), |z| z * by_root - product)
}

#[sparse_jacobian]
fn scaled_single(x: &[f32], by_root: f32, by_inputs: f32) -> f32 {
    let product = x.iter().product::<f32>() * by_inputs;
    implicit(freeze(product / by_root), |z| z * by_root - product)
}

/// All lanes are in use, so the root has to share one.
#[test]
fn duals_keep_their_digits_at_any_scale() {
    let columns = || Options::default().scheme(Scheme::Columns);
    for (by_root, by_inputs) in (-15..=15).flat_map(|a| (-15..=15).map(move |b| (a, b))) {
        let [a, b] = [by_root, by_inputs].map(|power| 1.7 * 1e9_f64.powi(power));
        let plan = scaled::bind(a * 1e150, b * 1e150).prepare_with(&[1.0; 4], columns()).unwrap();
        assert!(plan.jacobian().data().iter().all(|entry| (entry / (b / a) - 1.0).abs() < 1e-14), "{a} {b}");

        let [a, b] = [by_root, by_inputs].map(|power| 1.7 * 10_f32.powi(power));
        let plan = scaled_single::bind(a * 1e20, b * 1e20).prepare_with(&[1.0; 4], columns()).unwrap();
        assert!(plan.jacobian().data().iter().all(|entry| (entry / (b / a) - 1.0).abs() < 1e-6), "{a} {b}");
    }
}

/// The last row needs a color for each unknown.
#[sparse_jacobian]
fn bordered(x: &[f64]) -> Vec<f64> {
    let root = |p: f64| implicit([freeze(p.exp()), freeze(p * p.exp())], |[a, b]| [b - p * a, a.ln() - p])[1];
    let mut y: Vec<f64> = x.iter().map(|&p| root(p)).collect();
    y.extend((0..x.len() * 20).map(|k| x[k % x.len()].sin()));
    y.push(root(x[..60].iter().sum::<f64>() / 60.0));
    y
}

#[test]
fn sparse_duals_differentiate_roots() {
    let x = &points(1, 1000, -1.0, 1.0)[0];
    let plan = bordered::bind().prepare_with(x, Options::default().scheme(Scheme::Columns)).unwrap();
    assert!(plan.to_string().contains("sparse duals"), "{plan}");
    let slope = |p: f64| (1.0 + p) * p.exp();
    let (entries, mean) = (plan.jacobian().data().to_vec(), x[..60].iter().sum::<f64>() / 60.0);
    assert_close(&[&entries[..1000]], &[Vec::from_iter(x.iter().copied().map(slope))], 1e-14);
    assert_close(&[&entries[entries.len() - 60..]], &[[slope(mean) / 60.0; 60]], 1e-14);
}

#[differentiable]
fn fixed_point(p: f64, start: f64) -> f64 {
    let mut z = start;
    while (z - p - 0.3 * z.sin()).abs() > 1e-14 {
        z = p + 0.3 * z.sin();
    }
    z
}

#[sparse_jacobian]
fn looped(x: &[f64], is_implicit: [bool; 2]) -> f64 {
    let solve = |p: f64, is_implicit: bool| {
        let z = fixed_point(p, 0.0);
        if is_implicit { implicit(z, |z| z - p - 0.3 * z.sin()) } else { z }
    };
    solve(x[0], is_implicit[0]) * 2.0 + solve(x[1], is_implicit[1]).exp()
}

#[test]
fn a_strict_plan_names_it_as_the_remedy_and_accepts_it() {
    let strict = || Options::default().strict(true).grow(true);
    for is_implicit in [[false, true], [true, false]] {
        let error = looped::bind(is_implicit).prepare_with(&[0.0; 2], strict()).unwrap_err();
        assert!(
            matches!(error, Error::Unconverged { .. }) && error.to_string().contains("implicit("),
            "{error}"
        );
    }
    let (f, plain) = (looped::bind([true; 2]), |x: &[f64]| vec![looped(x, [true; 2])]);
    for x in [[0.0; 2], [1e-13, 0.5]] {
        assert_close(
            &dense(f.prepare_with(&x, strict()).unwrap().jacobian()),
            &differences(&plain, &x),
            1e-7,
        );
        f.prepare_hessian_with(&x, strict()).unwrap();
    }
    is_right_when_prepared(&f, plain, &[vec![vec![0.0; 2]], points(2, 2, -1.0, 1.0)].concat());
}

#[sparse_jacobian]
fn newton(x: &[f64; 8], rounds: usize, is_implicit: bool) -> [f64; 8] {
    let root = |p: f64| {
        let z = (0..rounds).fold(p, |z, _| 0.5 * (z + p / z));
        if is_implicit { implicit(z, |z| z * z - p) } else { freeze(z) + p * p }
    };
    x.map(root)
}

#[test]
fn kernels_do_no_derivative_work_for_the_loop() {
    let growth = |is_implicit| {
        let lines = |rounds| {
            newton::bind(rounds, is_implicit)
                .compile(&Cpu::default(), &[2.0; 8])
                .unwrap()
                .source()
                .lines()
                .count()
        };
        lines(20) - lines(10)
    };
    assert_eq!((growth(true), growth(false)), (30, 30));
}

#[test]
fn plans_with_roots_allocate_nothing() {
    let (f, x) = (newton::bind(6, true), [2.0; 8]);
    let mut hessian = f.prepare_lagrangian(&x, &x, Options::default()).unwrap();
    let mut jacobian = f.prepare(&x).unwrap();
    let evaluate = || jacobian.evaluate(&f, &x).and(hessian.evaluate_lagrangian(&f, &x, &x)).unwrap();
    assert_eq!(allocations(evaluate), 0);
}

#[sparse_jacobian]
fn singular(x: &[f64]) -> f64 {
    implicit(0.0, |z| z * z - x[0])
}

#[test]
fn the_value_is_the_root_even_where_it_has_no_derivative() {
    let (prepared, compiled) = (
        singular::bind().prepare(&[0.0]).unwrap(),
        singular::bind().compile(&Cpu::default(), &[0.0]).unwrap(),
    );
    assert_eq!([prepared.value(), compiled.value().as_slice()], [[0.0]; 2]);
    assert!(
        prepared.jacobian().data()[0].is_infinite()
            && compiled.jacobian().values().as_slice()[0].is_infinite()
    );
}

#[sparse_jacobian]
fn mapped<D: Device>(x: &Array<f64, D>, order: usize) -> Result<Array<f64, D>, Error> {
    match order {
        0 => Ok(x.map(|x| implicit(freeze(x.sqrt()), |z| z * z - x)).sum()),
        _ => Ok(mapped::bind(order - 1).gradient(x)?.sum()),
    }
}

fn maps_of_arrays_differentiate_roots_twice(device: &impl Device) -> Result<(), Error> {
    let x = Array::from_slice(device, &[4.0])?;
    let of_order = |order: usize| Ok::<_, Error>(mapped::bind(order - 1).gradient(&x)?.to_vec()?[0]);
    assert_eq!([of_order(1)?, of_order(2)?], [0.25, -1.0 / 32.0]);
    assert!(of_order(3)?.is_nan());
    Ok(())
}
