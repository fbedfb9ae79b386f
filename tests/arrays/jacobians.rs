//! Compiled plans: seeds, shapes, signatures and parameters.

use sparse_jacobian::Device;
use sparse_jacobian::array::{Array, SparseArray, zip};
use sparse_jacobian::prelude::*;
use sparse_jacobian::sprs::CsMat;

use crate::model::reaction_diffusion;
use crate::oracle::{assert_close, dense, differences};
use crate::{Outcome, numbers, on_each_device, vector};

on_each_device! {
    the_two_by_two_case rectangular_empty_and_wide sparse_matrix_in_place stencil_is_csr_for_cusparse
    parameters_change several_inputs_and_slices
}

#[sparse_jacobian(wrt = u, parameters(a))]
pub fn product<D: Device>(u: &Array<f32, D>, a: &Array<f32, D>) -> Array<f32, D> {
    a.dot(u)
}

fn the_two_by_two_case<D: Device>(device: &D) -> Outcome {
    let a = vector(device, &[0.1, 0.2, 0.3, 0.4]).reshape([2, 2]);
    let plan = product::bind(&a).compile(device, vector(device, &[1.0, 2.0]))?;
    assert_eq!(plan.seeds().to_vec()?, [1.0, 0.0, 0.0, 1.0]);
    let jacobian: CsMat<f32> = plan.jacobian().to_sprs()?;
    assert_eq!(jacobian, CsMat::new((2, 2), vec![0, 2, 4], vec![0, 1, 0, 1], vec![0.1, 0.2, 0.3, 0.4]));
    Ok(())
}

/// The last has more colors than lanes.
fn rectangular_empty_and_wide<D: Device>(device: &D) -> Outcome {
    for (rows, cols) in [(5, 2), (0, 3), (3, 0), (0, 0), (3, 29)] {
        // Zeros stay stored.
        let entries = Vec::from_iter((0..rows * cols).map(|k| (k % 31) as f32));
        let a = vector(device, &entries).reshape([rows, cols]);
        let plan = product::bind(&a).compile(device, Array::zeros(device, [cols]))?;
        let jacobian = plan.jacobian().to_sprs()?;
        assert_eq!((jacobian.shape(), jacobian.data()), ((rows, cols), &entries[..]));
        assert_eq!(plan.value().to_vec()?, vec![0.0; rows]);
        if rows > 0 {
            let seeds = plan.seeds().to_vec()?;
            assert_eq!(seeds, Vec::from_iter((0..cols * cols).map(|k| f32::from(k / cols == k % cols))));
        }
    }
    Ok(())
}

#[sparse_jacobian]
fn decay<D: Device>(u: &Array<f64, D>, du: &mut Array<f64, D>, matrix: &SparseArray<f64, D>, rate: f64) {
    *du += matrix.dot(u);
    du.assign_slice(0, 2.., -rate * u.slice(0, ..1).map(f64::exp));
}

fn sparse_matrix_in_place<D: Device>(device: &D) -> Outcome {
    let matrix = CsMat::new((3, 4), vec![0, 2, 3, 4], vec![0, 3, 2, 1], vec![2.0, 0.0, 5.0, 7.0]);
    let matrix = SparseArray::from_sprs(device, matrix.view())?;
    let plan = decay::bind(&matrix, 3.0).outputs(3).compile(device, vector(device, &[0.0, 1.0, 2.0, 3.0]))?;
    assert_eq!(plan.value().to_vec()?, [0.0, 10.0, -3.0]);
    let expected = CsMat::new((3, 4), vec![0, 2, 3, 4], vec![0, 3, 2, 0], vec![2.0, 0.0, 5.0, -3.0]);
    assert_eq!((plan.jacobian().to_sprs()?, plan.colors()), (expected, 2));
    Ok(())
}

#[path = "../../examples/models/brusselator.rs"]
mod loops;

/// The grid is wide enough for tiles.
fn stencil_is_csr_for_cusparse<D: Device>(device: &D) -> Outcome {
    let (n, x) = (28, loops::input(28));
    let plan = reaction_diffusion::bind(n).compile(device, vector(device, &x))?;
    let reference = loops::brusselator::bind(n).outputs(x.len()).prepare(&x)?;
    let (found, expected) = (plan.jacobian(), reference.jacobian());
    let narrowed = |indices: &[usize]| Vec::from_iter(indices.iter().map(|&index| index as i32));
    assert_eq!(found.row_offsets().to_vec()?, narrowed(expected.indptr().raw_storage()));
    assert_eq!(found.columns().to_vec()?, narrowed(expected.indices()));
    assert_close(&[found.values().to_vec()?], &[expected.data()], 1e-15);
    assert_eq!(plan.value().to_vec()?, reference.value());

    let mut of_loops = loops::brusselator::bind(n).outputs(x.len()).compile(device, &vec![0.0; x.len()])?;
    of_loops.evaluate(&vector(device, &x))?;
    assert_eq!(of_loops.value().to_vec()?, reference.value());
    Ok(())
}

#[sparse_jacobian(parameters(t, previous))]
fn step<D: Device>(u: &Array<f64, D>, t: f64, previous: &Array<f64, D>, h: f64) -> Array<f64, D> {
    let forcing = (2.0 * t).sin();
    u - previous - h * t * u.map(|x| if x > t { forcing * x * x } else { t })
}

fn step_on_host(u: &[f64], t: f64, previous: &[f64]) -> Vec<f64> {
    let rate = |x: f64| if x > t { (2.0 * t).sin() * x * x } else { t };
    u.iter().zip(previous).map(|(&u, previous)| u - previous - 0.1 * t * rate(u)).collect()
}

fn parameters_change<D: Device>(device: &D) -> Outcome {
    let (x, zeros) = ([0.5, 1.5, 2.5], Array::zeros(device, [3]));
    let u = vector(device, &x);
    let mut plan = step::bind(0.0, &zeros, 0.1).compile(device, &u)?;
    for (t, previous) in [(1.0, [1.0, 2.0, 3.0]), (2.0, [0.0, -1.0, 4.0])] {
        plan.set_parameters((t, &vector(device, &previous)))?;
        plan.evaluate(&u)?;
        let plain = |x: &[f64]| step_on_host(x, t, &previous);
        assert_close(&[plan.value().to_vec()?], &[plain(&x)], 1e-15);
        assert_close(&dense(plan.jacobian().to_sprs()?.view()), &differences(&plain, &x), 1e-9);
    }
    assert_close(&[step(&u, 1.0, &zeros, 0.1).to_vec()?], &[step_on_host(&x, 1.0, &[0.0; 3])], 1e-15);
    let found = step::bind(1.0, &zeros, 0.1).parameter_jacobian(&u)?.to_sprs()?;
    let expected = differences(&|p| step_on_host(&x, p[0], &p[1..]), &[1.0, 0.0, 0.0, 0.0]);
    assert_close(&dense(found.view()), &expected, 1e-9);
    Ok(())
}

#[sparse_jacobian(wrt = (v, u))]
fn pair<D: Device>(u: &Array<f64, D>, v: &Array<f64, D>) -> Result<Array<f64, D>, sparse_jacobian::Error> {
    let weights = Array::from_slice(u.device(), &[1.0, 2.0])?;
    Ok(zip((u, v, &weights)).map(|(u, v, weight)| weight * u * v))
}

fn several_inputs_and_slices<D: Device>(device: &D) -> Outcome {
    let (u, v) = (vector(device, &[3.0, 4.0]), vector(device, &[5.0]));
    let mut plan = pair::bind().compile(device, (v.as_slice()?, &u))?;
    assert_eq!(dense(plan.jacobian().to_sprs()?.view()), [[3.0, 5.0, 0.0], [8.0, 0.0, 10.0]]);
    let x = numbers(2, 1.0, 2.0);
    plan.evaluate((&v, vector(device, &x).as_slice()?))?;
    assert_eq!(plan.value().to_vec()?, [x[0] * 5.0, 2.0 * x[1] * 5.0]);
    Ok(())
}
