//! Reverse mode, and derivatives of derivatives.

use sparse_jacobian::Device;
use sparse_jacobian::array::Array;
use sparse_jacobian::prelude::*;

use crate::jacobians::product;
use crate::oracle::{assert_close, dense, differences};
use crate::{Outcome, joined, numbers, on_each_device, vector};

on_each_device! {
    sum_of_a_constant_jacobian sum_of_a_layers_jacobian weighted_pullback_in_passes levels_do_not_mix
    products_and_hessian second_derivatives_see_through_kinks
}

type Fallible<T, D> = Result<Array<T, D>, sparse_jacobian::Error>;

fn sum_of_a_constant_jacobian<D: Device>(device: &D) -> Outcome {
    let (a, u) =
        (vector(device, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]).reshape([2, 3]), vector(device, &[7.0, 8.0, 9.0]));
    let gradients = product::bind(&a).pullback(&u, &Array::full(device, [], 1.0))?;
    assert_eq!(gradients.input().to_vec()?, [0.0_f32; 3]);
    assert_eq!((gradients.parameters().shape(), gradients.parameters().to_vec()?), (a.shape(), vec![1.0; 6]));
    Ok(())
}

#[sparse_jacobian(parameters(a))]
fn layer<D: Device>(u: &Array<f32, D>, a: &Array<f32, D>) -> Array<f32, D> {
    a.dot(u).map(f32::tanh)
}

#[sparse_jacobian(wrt = (u, a))]
fn loss<D: Device>(u: &Array<f32, D>, a: &Array<f32, D>) -> Fallible<f32, D> {
    Ok(layer::bind(a).jacobian(u)?.values().sum())
}

/// The layer's Jacobian, derived by hand. `p` holds `u` and then the matrix.
fn layer_by_hand(p: &[f64], cols: usize) -> impl Iterator<Item = f64> {
    p[cols..].chunks(cols).flat_map(move |row| {
        let sum: f64 = row.iter().zip(p).map(|(a, u)| a * u).sum();
        row.iter().map(move |a| a / sum.cosh().powi(2))
    })
}

fn narrowed<D: Device>(device: &D, numbers: &[f64]) -> Array<f32, D> {
    vector(device, &Vec::from_iter(numbers.iter().map(|&number| number as f32)))
}

fn widened(numbers: Vec<f32>) -> Vec<f64> {
    numbers.into_iter().map(f64::from).collect()
}

fn sum_of_a_layers_jacobian<D: Device>(device: &D) -> Outcome {
    let p = numbers(3 + 6, -1.0, 1.0);
    let (u, a) = (narrowed(device, &p[..3]), narrowed(device, &p[3..]).reshape([2, 3]));
    let sum = |p: &[f64]| vec![layer_by_hand(p, 3).sum()];
    let mut plan = loss::bind().compile_gradient(device, (&u * 0.0, &a))?;
    plan.evaluate((&u, &a))?;
    assert_close(&[widened(plan.value().to_vec()?)], &[sum(&p)], 1e-6);
    assert_close(&[widened(plan.gradient().to_vec()?)], &differences(&sum, &p), 1e-5);
    Ok(())
}

fn weighted_pullback_in_passes<D: Device>(device: &D) -> Outcome {
    let (cols, p, w) = (14, numbers(3 * 14, -0.5, 0.5), numbers(2 * 14, 1.0, 2.0));
    let (u, a) = (narrowed(device, &p[..cols]), narrowed(device, &p[cols..]).reshape([2, cols]));
    let gradients = layer::bind(&a).pullback(&u, &narrowed(device, &w))?;
    let found = joined(&[gradients.input().clone(), gradients.parameters().clone()]).to_vec()?;
    let sum = |p: &[f64]| vec![layer_by_hand(p, cols).zip(&w).map(|(entry, w)| entry * w).sum()];
    assert_close(&[widened(found)], &differences(&sum, &p), 1e-5);
    Ok(())
}

#[sparse_jacobian(wrt = y)]
fn plus<D: Device>(y: &Array<f64, D>, x: &Array<f64, D>) -> Array<f64, D> {
    x + y
}

/// `x` times the derivative of `x + y` by `y`, at `y = x`. With mixed levels its slope would be 2.
#[sparse_jacobian]
fn confusing<D: Device>(x: &Array<f64, D>) -> Fallible<f64, D> {
    Ok(x * plus::bind(x).gradient(x)?)
}

/// The derivative of this `order` of the fifth power.
#[sparse_jacobian]
fn own_derivative<D: Device>(x: &Array<f64, D>, order: usize) -> Fallible<f64, D> {
    match order {
        0 => Ok(x.map(|x| x.powi(5))),
        _ => Ok(own_derivative::bind(order - 1).jacobian(x)?.values().clone()),
    }
}

fn levels_do_not_mix<D: Device>(device: &D) -> Outcome {
    let x = vector(device, &[2.0]);
    let found = joined(&[confusing::bind().gradient(&x)?, own_derivative::bind(2).gradient(&x)?]);
    assert_eq!(found.to_vec()?, [1.0, 60.0 * 4.0]);
    Ok(())
}

#[sparse_jacobian(parameters(stiffness))]
fn chain<D: Device>(x: &Array<f64, D>, stiffness: f64) -> Array<f64, D> {
    let stretch = x.slice(0, 1..) - x.slice(0, ..x.len() - 1);
    stretch.map(|d| stiffness * d * d * d).sum() + x.sum()
}

#[sparse_jacobian(wrt = (x, v))]
fn curvature<D: Device>(x: &Array<f64, D>, v: &Array<f64, D>) -> Fallible<f64, D> {
    chain::bind(0.5).hvp(x, v)
}

fn products_and_hessian<D: Device>(device: &D) -> Outcome {
    let (f, x, v) = (chain::bind(0.5), vector(device, &[0.0, 1.0, 3.0]), vector(device, &[1.0, 0.0, -1.0]));
    let found = joined(&[f.gradient(&x)?, f.jvp(&x, &v)?, f.parameter_gradient(&x)?]);
    assert_eq!(found.to_vec()?, [-0.5, -3.5, 7.0, -7.5, 9.0]);
    let hessian = f.hessian(&x)?.to_sprs()?;
    assert_eq!(dense(hessian.view()), [[3.0, -3.0, 0.0], [-3.0, 9.0, -6.0], [0.0, -6.0, 6.0]]);
    assert_eq!(hessian.nnz(), 7);
    assert_eq!(curvature::bind().compile_value(device, (&x, &v))?.value().to_vec()?, [3.0, 3.0, -6.0]);
    Ok(())
}

/// A cross-entropy that cannot overflow, and a square, of the differences of neighbors.
#[sparse_jacobian]
fn kinked<D: Device>(u: &Array<f64, D>) -> Array<f64, D> {
    (u - u.roll(0, 1))
        .map(|z: f64| z.max(0.0) + (-z.abs()).exp().ln_1p() + z.signum() * z.abs().max(0.0) * z)
        .sum()
}

fn second_derivatives_see_through_kinks<D: Device>(device: &D) -> Outcome {
    let (f, u, curvature) = (kinked::bind(), vector(device, &[0.5; 3]), 0.25 + 2.0);
    let expected =
        [[2.0, -1.0, -1.0], [-1.0, 2.0, -1.0], [-1.0, -1.0, 2.0]].map(|row| row.map(|k| k * curvature));
    assert_close(&[f.hessian(&u)?.values().to_vec()?], &[expected.concat()], 1e-14);
    assert_close(&[f.hvp(&u, &vector(device, &[1.0, 0.0, 0.0]))?.to_vec()?], &expected[..1], 1e-14);
    let pullback = f.pullback(&u, &vector(device, &[1.0, 0.0, 0.0]))?;
    assert_close(&[pullback.input().to_vec()?], &expected[..1], 1e-14);
    Ok(())
}
