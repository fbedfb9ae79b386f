//! A differentiated function uses the derivatives of another, or its own.

use num_complex::Complex64;
use sparse_jacobian::prelude::*;
use sparse_jacobian::{Cpu, Error, freeze};

use crate::oracle::*;
use crate::programs::{P, Program, for_programs, interpret, vector};

/// Uses every entry of the Jacobian of a program, by its input and with its parameters taken from `x`.
#[sparse_jacobian]
fn sensitivity(x: &[f64], program: &Program) -> f64 {
    let f = interpret::bind([x[0], x[1]], program).outputs(program.outputs);
    let j = f.jacobian(&x[2..]).unwrap();
    j.iter().map(|(entry, (row, column))| (entry * (1 + row + 2 * column) as f64 * 0.01).sin()).sum()
}

#[test]
fn gradients_through_the_jacobians_of_random_programs() {
    for_programs(|program| {
        let (f, x) = (sensitivity::bind(program), [&P[..], &program.points()[0]].concat());
        let expected = differences(&|x| vec![sensitivity(x, program)], &x);
        assert_close(&[f.gradient(&x).unwrap()], &expected, 1e-7);
        assert_close(&dense(f.jacobian(&x).unwrap().view()), &expected, 1e-7);
    });
}

#[test]
fn jacobians_by_the_parameters_of_random_programs() {
    for_programs(|program| {
        let (f, x) = (program.bound(P), &program.points()[0]);
        let expected = differences(&|p| program.plain([p[0], p[1]])(x), &P);
        assert_close(&dense(f.parameter_jacobian(x).unwrap().view()), &expected, 1e-7);
        assert!(matches!(f.by_parameters(x).jacobian(&[1.0]), Err(Error::InputLength { expected: 2, .. })));
    });
}

/// The derivative of this order of `x⁵`, each times `x`.
#[sparse_jacobian]
fn tower(x: &[f64], order: usize) -> Result<f64, Error> {
    if order == 0 {
        return Ok(x[0].powi(5));
    }
    Ok(x[0] * tower::bind(order - 1).jacobian(x)?.data()[0])
}

#[test]
fn a_function_nests_in_itself() {
    let f = tower::bind(3);
    assert_eq!(f.jacobian(&[2.0]).unwrap().data(), [625.0 * 16.0]);
    assert_eq!(f.hessian(&[2.0]).unwrap().data(), [2500.0 * 8.0]);
}

/// The arm that is not taken would nest without end.
#[sparse_jacobian]
fn countdown(x: &[f64]) -> f64 {
    if x[0] == 0.0 { x[1].powi(3) } else { countdown::bind().gradient(&[x[0] - 1.0, x[1]]).unwrap()[1] }
}

#[test]
fn values_may_decide_how_deep() {
    let j = countdown::bind().jacobian(&[1.0, 2.0]).unwrap();
    assert_eq!(j.get(0, 1), Some(&12.0));
}

#[sparse_jacobian(wrt = (u, v), parameters(gains, shift), name = Coupled)]
fn coupled(u: &[f64], v: &[f64], shift: f64, gains: &[f64], table: &[f64]) -> f64 {
    let product = gains[0] * u[0] * u[1] * (v[0] + shift);
    table[0] * if product > 0.0 { product * product } else { (gains[1] * v[0]).sin() }
}

#[differentiable]
fn every_derivative(x: &[f64], table: &[f64]) -> Vec<f64> {
    let f = Coupled::bind(x[0] * x[1], &x[2..], table);
    let (u, direction) = (&x[..2], [x[3], 1.0, x[0]]);
    let mut y = f.gradient((u, &[0.5])).unwrap();
    y.extend(f.jvp((u, &x[3..]), &direction).unwrap());
    y.extend(f.vjp((&[0.3, 0.4], &x[3..]), &x[..1]).unwrap());
    y.extend(f.hvp((u, &x[3..]), &direction).unwrap());
    y.extend(f.hessian((u, &x[3..])).unwrap().data());
    y
}

#[sparse_jacobian]
fn everything(x: &[f64]) -> Vec<f64> {
    every_derivative(x, &[1.5])
}

#[test]
fn every_derivative_nests_and_the_pattern_covers_the_inner_arms() {
    let points = [[0.9, 0.8, 0.7, 0.6], [0.9, 0.8, -0.7, 0.6]];
    let f = everything::bind();
    agrees(&f, everything, &points);

    let mut compiled = f.compile(&Cpu::default(), &points[0]).unwrap();
    compiled.evaluate(&points[1][..]).unwrap();
    assert_close(
        &dense(compiled.jacobian().to_sprs().unwrap().view()),
        &differences(&everything, &points[1]),
        1e-7,
    );
}

#[differentiable]
struct Spring {
    stiffness: f64,
}

#[differentiable]
impl Spring {
    #[sparse_jacobian(parameters(load))]
    fn force(&self, x: &[f64], y: &mut [f64], load: f64) {
        y[0] = self.stiffness * x[0].powi(3) * load;
    }

    fn tangent(&self, x: &[f64]) -> f64 {
        let force = self.bind_force(x[1]).outputs(1);
        force.jacobian(&x[..1]).unwrap().data()[0]
    }

    #[sparse_jacobian]
    fn loss(&self, x: &[f64]) -> f64 {
        self.tangent(x) + self.bind_force(2.0).outputs(1).jacobian(&x[..1]).unwrap().data()[0]
    }
}

#[sparse_jacobian]
fn with_own_spring(x: &[f64], follows: bool) -> f64 {
    Spring { stiffness: if follows { x[0] } else { freeze(x[0]) } }.tangent(x)
}

#[test]
fn methods_nest_while_their_receiver_is_constant() {
    assert_eq!(Spring { stiffness: 0.5 }.bind_loss().gradient(&[2.0, 3.0]).unwrap(), [30.0, 6.0]);
    assert_eq!(with_own_spring::bind(false).gradient(&[2.0, 3.0]).unwrap(), [72.0, 24.0]);
    let error = with_own_spring::bind(true).gradient(&[2.0, 3.0]).unwrap_err();
    assert!(matches!(error, Error::DerivativeDropped { callee: "bind_force", .. }), "{error}");
}

#[sparse_jacobian]
fn scaled(x: &[f64], factor: f64) -> f64 {
    factor * x[0] * x[0]
}

#[sparse_jacobian]
fn forgets_the_parameter(x: &[f64]) -> f64 {
    let sum: f64 = x.iter().sum();
    scaled::bind(sum).gradient(x).unwrap()[0]
}

#[test]
fn a_derivative_in_any_other_constant_is_an_error() {
    let error = forgets_the_parameter::bind().jacobian(&[1.0]).unwrap_err();
    assert!(error.to_string().contains("list that argument in `parameters(..)`"), "{error}");
}

#[sparse_jacobian]
fn slope_of(x: &[f64], f: &impl Function<scaled>) -> f64 {
    f.gradient(x).unwrap()[0].powi(2)
}

mod ligand {
    #[sparse_jacobian::differentiable]
    pub fn bind(concentration: f64) -> f64 {
        concentration * concentration
    }
}

#[sparse_jacobian]
fn occupancy(x: &[f64]) -> f64 {
    ligand::bind(x[0])
}

#[test]
fn a_bound_function_may_be_a_constant_and_another_bind_is_left_alone() {
    assert_eq!(slope_of::bind(&scaled::bind(3.0)).gradient(&[1.0]).unwrap(), [72.0]);
    assert_eq!(occupancy::bind().gradient(&[3.0]).unwrap(), [6.0]);
}

#[sparse_jacobian(holomorphic, parameters(gain))]
fn wave(z: &[Complex64], gain: Complex64) -> Complex64 {
    gain * z[0].sin()
}

#[sparse_jacobian]
fn steepness(x: &[f64]) -> f64 {
    let j = wave::bind(Complex64::new(x[0], x[1])).jacobian(&[Complex64::new(x[2], x[3])]).unwrap();
    j.data()[0].norm() + j.data()[0].im
}

#[test]
fn a_complex_jacobian_nests() {
    agrees(&steepness::bind(), |x| vec![steepness(x)], &[vector(4)]);
}

#[sparse_jacobian(parameters(a))]
fn layer<const N: usize>(u: &[f32; N], a: &[[f32; N]; N]) -> [f32; N] {
    std::array::from_fn(|i| (0..N).map(|j| a[i][j] * u[j]).sum::<f32>().tanh())
}

#[sparse_jacobian]
fn regularized(p: &[f32]) -> Vec<f32> {
    let (a, fixed) = ([[p[0], p[1]], [0.5, p[2]]], vec![0.3, -0.2]);
    let state: Vec<f32> = p[1..].iter().map(|p| 0.5 * p).collect();
    let by_weights: sparse_jacobian::sprs::CsMat<f32> = layer::bind(&a).jacobian(&fixed).expect("it fits");
    let by_both = layer::bind::<2>(&a).jacobian(&state).unwrap();
    let by_state = layer::bind(&[[1.0, 2.0], [3.0, 4.0]]).jacobian(&state[..]).unwrap();
    let by_nothing = layer::bind(&[[1.0]]).jacobian(&[0.5]).unwrap();
    let mut trace = 0.0;
    for (i, row) in by_both.outer_iterator().enumerate() {
        for (j, &entry) in row.iter() {
            if i == j {
                trace += entry;
            }
        }
    }
    let largest = by_state.data().iter().fold(0.0_f32, |largest, entry| largest.max(entry.abs()));
    let corner = by_weights.get(0, 1).copied().unwrap_or(0.0) + *by_state.get(1, 0).unwrap();
    let squares = by_both.map(|entry| entry * entry);
    vec![
        trace,
        largest,
        corner * by_nothing.data()[0],
        by_weights[[1, 1]],
        by_both.to_dense()[[0, 1]],
        squares[[0, 0]],
    ]
}

#[test]
fn the_entries_can_be_read_in_any_way() {
    let p = [0.4, 0.8, -0.3];
    let at = |k: usize, step: f32| {
        regularized(&std::array::from_fn::<_, 3, _>(|j| p[j] + if j == k { step } else { 0.0 }))
    };
    let slope = |i: usize, k| f64::from(at(k, 1e-3)[i] - at(k, -1e-3)[i]) / 2e-3;
    let expected: Dense = (0..6).map(|i| (0..3).map(|k| slope(i, k)).collect()).collect();
    assert_close(&dense(regularized::bind().jacobian(&p).unwrap().view()), &expected, 2e-3);
}
