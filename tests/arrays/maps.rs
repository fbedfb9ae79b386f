//! What the function of a map may be and do.

use num_complex::Complex64;
use sparse_jacobian::Device;
use sparse_jacobian::array::{Array, zip};
use sparse_jacobian::prelude::*;

use crate::oracle::{assert_close, dense, differences};
use crate::{Outcome, joined, numbers, on_each_device, vector};

on_each_device! {
    real_to_real real_to_complex complex_to_real complex_to_complex functions_and_captures many_arrays methods
}

fn reals<T: bytemuck::Pod>(elements: &[T]) -> &[f64] {
    bytemuck::cast_slice(elements)
}

/// A test of a map whose first element takes an arm that is constant, and of the gradient of its sum.
macro_rules! constant_arm {
    ($($test:ident: |$x:ident: $from:ty| -> $to:ty { $body:expr })*) => {$(
        fn $test<D: Device>(device: &D) -> Outcome {
            #[differentiable]
            fn arm($x: $from) -> $to {
                $body
            }

            #[differentiable]
            #[sparse_jacobian]
            fn mapped<D: Device>(u: &Array<$from, D>) -> Array<$to, D> {
                u.map(arm)
            }

            #[sparse_jacobian]
            fn loss<D: Device>(u: &Array<$from, D>) -> Array<f64, D> {
                (mapped(u) * Complex64::ONE).map(|z| z.re + 2.0 * z.im).sum()
            }

            let x = [-0.5, -0.25, 0.75, 0.5, 1.5, -1.25];
            let u = vector::<$from, _>(device, bytemuck::cast_slice(&x));
            let values = |x: &[f64]| Vec::from_iter(bytemuck::cast_slice(x).iter().map(|&x| arm(x)));
            let plain = |x: &[f64]| reals(&values(x)).to_vec();
            let plan = mapped::bind().compile(device, &u)?;
            assert_close(&[reals(&plan.value().to_vec()?)], &[plain(&x)], 1e-15);
            assert_close(&dense(plan.jacobian().to_sprs()?.view()), &differences(&plain, &x), 1e-9);

            let sum = |x: &[f64]| vec![values(x).into_iter().map(Complex64::from).map(|z| z.re + 2.0 * z.im).sum()];
            let gradient = loss::bind().gradient(&u)?.to_vec()?;
            assert_eq!(reals(&gradient)[0], 0.0);
            assert_close(&[reals(&gradient)], &differences(&sum, &x), 1e-9);
            Ok(())
        }
    )*};
}

constant_arm! {
    real_to_real: |x: f64| -> f64 { if x > 0.0 { x.sqrt() } else { 1.0 } }
    real_to_complex: |x: f64| -> Complex64 { if x > 0.0 { Complex64::cis(x) * x.ln() } else { Complex64::I } }
    complex_to_real: |z: Complex64| -> f64 { if z.re > 0.0 { z.norm() * z.re.sqrt() } else { 0.0 } }
    complex_to_complex: |z: Complex64| -> Complex64 { if z.re > 0.0 { z.exp() / z.conj() } else { Complex64::ONE } }
}

#[differentiable]
fn minmod(a: f64, b: f64) -> f64 {
    if a * b <= 0.0 {
        return 0.0;
    }
    if a.abs() < b.abs() { a } else { b }
}

#[differentiable]
fn assorted<D: Device>(u: &Array<f64, D>, weights: &[f64], floor: Option<f64>) -> Array<f64, D> {
    let doubled: Vec<f64> = weights.iter().map(|weight| 2.0 * weight).collect();
    let floor = floor.map(|floor| floor - 1.0).unwrap_or_default();
    let mut all: Vec<_> = (1..3).map(|power| u.map(move |x| x.powi(power))).collect();
    all.push(u.map(f64::abs));
    all.push(zip([u, &u.roll(0, 1)]).map(|[a, b]| minmod(a, b)));
    all.push(u.map(|x: f64| doubled.iter().fold(0.0, |sum, weight| sum * x + weight)));
    all.push(u.map(|x| {
        let mut y = 0.0;
        if x > floor && x < 2.5 {
            y += x;
        }
        y
    }));
    joined(&all)
}

fn functions_and_captures<D: Device>(device: &D) -> Outcome {
    let found = assorted(&vector(device, &[-1.0, 2.0, 3.0]), &[1.0, 0.5], Some(1.0)).to_vec()?;
    let expected = [[-1, 2, 3], [1, 4, 9], [1, 2, 3], [0, 0, 2], [-1, 5, 7], [0, 2, 0]];
    assert_eq!(found, Vec::from_iter(expected.into_iter().flatten().map(f64::from)));
    Ok(())
}

fn many_arrays<D: Device>(device: &D) -> Outcome {
    let reals: [_; 14] = std::array::from_fn(|k| vector(device, &[k as f64, 1.0]));
    let (z, scale) =
        (vector(device, &[Complex64::I, Complex64::ONE]).reshape([2, 1]), Array::full(device, [], 2.0));
    let found = zip((&z, &reals, (&scale, &scale)))
        .map(|(z, terms, (a, b))| z * terms.iter().sum::<sparse_jacobian::array::Symbol<f64>>() * a / b);
    let expected =
        [(0.0, 91.0), (0.0, 14.0), (91.0, 0.0), (14.0, 0.0)].map(|(re, im)| Complex64::new(re, im));
    assert_eq!(found.to_vec()?, expected);
    Ok(())
}

struct Layer<D: Device> {
    matrix: Array<f64, D>,
    leak: f64,
}

impl<D: Device> Layer<D> {
    #[sparse_jacobian]
    fn output(&self, u: &Array<f64, D>) -> Array<f64, D> {
        self.matrix.dot(u).map(|x| if x > 0.0 { x } else { self.leak * x })
    }
}

fn methods<D: Device>(device: &D) -> Outcome {
    let layer = Layer { matrix: vector(device, &[1.0, 2.0, -3.0, -4.0]).reshape([2, 2]), leak: 0.5 };
    let jacobian = layer.bind_output().jacobian(vector(device, &numbers(2, 1.0, 2.0)))?;
    assert_eq!(jacobian.values().to_vec()?, [1.0, 2.0, -1.5, -2.0]);
    Ok(())
}
