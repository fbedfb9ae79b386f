//! nalgebra's vectors and matrices inside differentiated functions, with constants on either side.

use std::panic::catch_unwind;

use nalgebra as na;
use nalgebra::{
    DMatrix, DVectorViewMut, Matrix2, Matrix3, RealField, Rotation3, SVector, Vector2, Vector3, matrix,
    vector,
};
use sparse_jacobian::{Cpu, Error, prelude::*};

use crate::oracle::{agrees, agrees_growing, assert_close, dense, differences, in_place, points};

type V3 = Vector3<f64>;

struct Cloth {
    springs: Vec<[usize; 2]>,
    anchors: Vec<V3>,
    gravity: V3,
}

#[differentiable]
fn pull(from: &V3, to: &Vector3<f64>, length: f64) -> V3 {
    let d = to - from;
    (1.0 - length / d.norm()) * d
}

#[differentiable]
impl Cloth {
    #[sparse_jacobian]
    fn forces(&self, x: &[f64], out: &mut [f64]) {
        let p: Vec<V3> = x.chunks(3).map(V3::from_column_slice).collect();
        let mut force = vec![Vector3::zeros(); p.len()];
        for (k, anchor) in self.anchors.iter().enumerate() {
            force[k] += self.gravity;
            force[k] -= pull(anchor, &p[k], 0.1);
        }
        for &[a, b] in &self.springs {
            // A slack thread pulls nothing.
            if p[a].metric_distance(&p[b]) > 1.0 {
                let f = pull(&p[a], &p[b], 1.0);
                force[a] += f;
                force[b] -= &f * 1.0;
                force[b] *= 0.5;
            }
        }
        let mut out = DVectorViewMut::from_slice(out, x.len());
        for (k, f) in force.iter().enumerate() {
            let floor = if p[k].z < 0.0 { V3::new(0.0, 0.0, p[k].z.powi(2)) } else { V3::zeros() };
            out.fixed_rows_mut::<3>(3 * k).copy_from(&(f + floor - self.gravity.cross(&p[k])));
        }
    }
}

#[test]
fn the_pattern_covers_threads_that_are_slack() {
    let cloth = Cloth {
        springs: vec![[0, 1], [1, 2], [2, 3]],
        anchors: vec![V3::new(1.0, 2.0, 3.0)],
        gravity: V3::new(0.1, 0.2, -9.8),
    };
    let mut points = points(2, 12, -2.0, 2.0);
    points.extend(crate::oracle::points(1, 12, 0.1, 0.3));
    let plain = in_place(12, |x, out| cloth.forces(x, out));
    let plan = agrees(&cloth.bind_forces().outputs(12), plain, &points);
    assert_eq!(plan.jacobian().nnz(), 9 * (4 + 2 * 3));
}

#[sparse_jacobian]
fn contacts(x: &[f64]) -> Vec<f64> {
    let mut forces = Matrix2::zeros();
    let mut slip = Vector2::new(x[0], x[1]);
    if slip.norm() > 1.0 {
        slip.scale_mut(x[2] / slip.norm());
        forces.column_mut(1).copy_from(&slip);
    } else {
        forces.set_row(0, &(slip.transpose() * x[3]));
    }
    forces.as_slice().to_vec()
}

#[test]
fn methods_that_change_a_matrix_are_merged_from_both_arms() {
    let points = [[0.1, 0.2, 0.3, 0.4], [2.0, -1.0, 0.5, 0.7]];
    assert!(agrees(&contacts::bind(), contacts, &points).value_dependent_lines().is_empty());
    let mut compiled = contacts::bind().compile(&Cpu::default(), &points[0]).unwrap();
    for x in &points {
        compiled.evaluate(&x[..]).unwrap();
        assert_close(&dense(compiled.jacobian().to_sprs().unwrap().view()), &differences(&contacts, x), 1e-8);
    }
}

#[differentiable]
#[derive(Clone, Copy)]
struct Strain {
    green: Matrix3<f64>,
    nodes: Vector3<usize>,
}

fn von_mises<T: RealField + Copy>(stress: &Matrix3<T>) -> T {
    let deviator = stress - Matrix3::identity() * (stress.trace() / na::convert(3.0));
    (deviator.norm_squared() * na::convert(1.5)).sqrt()
}

#[sparse_jacobian]
fn stresses(x: &[f64], fibre: Vector3<f64>, lame: (f64, f64)) -> Vec<f64> {
    let identity = Matrix3::identity();
    let f = Matrix3::from_fn(|i, j| x[3 * i + j]) + identity;
    let strain = Strain { green: 0.5 * (f.transpose() * f - identity), nodes: Vector3::new(0, 1, 2) };
    let mut stress = lame.0 * strain.green.trace() * identity + 2.0 * lame.1 * strain.green;
    stress += identity * lame.1 + fibre * fibre.transpose() * fibre.dot(&(f * fibre));
    stress[(0, 1)] = 0.25;
    stress.set_column(2, &fibre);
    let mut first = stress.column_mut(0);
    first += f.column(strain.nodes.y);
    let traction = stress * Vector3::z() - Vector3::x().cross(&f.column(1));
    let mut out = vec![von_mises(&stress), stress.sum(), fibre.angle(&traction), traction.abs().product()];
    out.extend(traction.component_mul(&fibre).map(f64::tanh).iter());
    out.extend_from_slice((-fibre).lerp(&traction, 0.3).scale(2.0).xy().as_slice());
    out
}

#[test]
fn constants_and_unknowns_mix_in_any_order() {
    let fibre = Vector3::new(0.6, 0.1, 0.8);
    let plain = |x: &[f64]| stresses(x, fibre, (1.5, 0.7));
    agrees(&stresses::bind(fibre, (1.5, 0.7)), plain, &points(2, 9, -0.3, 0.3));
}

#[sparse_jacobian]
fn solves(x: &[f64], mass: &Matrix2<f64>, mix: &DMatrix<f64>) -> Option<Vec<f64>> {
    let load = vector![x[0], 1.0];
    let stiffness = matrix![4.0 + x[1], x[2]; x[2], 3.0];
    let state = SVector::<f64, 3>::from_row_slice(x);
    let parts = [
        stiffness.lu().solve(&Vector2::new(1.0, 2.0))?,
        mass.cholesky()?.solve(&load),
        stiffness.try_inverse()? * mass * load,
        (mix * state).fixed_rows::<2>(0).into_owned(),
        [load, mass.diagonal()].iter().sum::<Vector2<f64>>() / stiffness.symmetric_eigenvalues().max(),
    ];
    Some(parts.iter().flat_map(|part| [part.x, part.y]).collect())
}

#[test]
fn factorizations_and_macros() {
    let (mass, mix) = (matrix![2.0, 0.5; 0.5, 1.0], DMatrix::from_fn(2, 3, |i, j| (i + 2 * j) as f64));
    let plain = |x: &[f64]| solves(x, &mass, &mix).unwrap();
    agrees_growing(&solves::bind(&mass, &mix), plain, &points(2, 3, 0.2, 1.0));
}

fn plain_length(v: &Vector3<f64>) -> f64 {
    v.norm()
}

#[sparse_jacobian]
fn drops(x: &[f64]) -> f64 {
    plain_length(&V3::from([x[0], 1.0, x[1]]))
}

#[test]
fn a_vector_never_loses_its_derivative() {
    let error = drops::bind().jacobian(&[1.0, 2.0]).unwrap_err();
    assert!(matches!(error, Error::DerivativeDropped { callee: "plain_length", .. }), "{error}");
}

fn multiply_elsewhere<T: RealField + Copy>(x: T, y: T) -> T {
    std::thread::spawn(move || x * y).join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

#[sparse_jacobian]
fn threaded(x: &[f64]) -> f64 {
    multiply_elsewhere(x[0], x[1])
}

/// nalgebra's scalars are `Send`, so this compiles.
#[test]
fn a_number_that_leaves_its_thread_gives_no_result() {
    let (f, x) = (threaded::bind(), [1.0, 2.0]);
    for outcome in [catch_unwind(|| f.gradient(&x).map(drop)), catch_unwind(|| f.jacobian(&x).map(drop))] {
        assert!(
            outcome.unwrap_err().downcast_ref::<&str>().unwrap().contains("cannot move to other threads")
        );
    }
}

#[sparse_jacobian]
fn spectra(x: &[f64], stretches: Vector3<f64>) -> Vec<f64> {
    let f = Matrix3::from_row_slice(x) + Matrix3::from_diagonal(&stretches);
    let (mut eigen, svd) = (f.symmetric_eigen(), f.svd(true, true));
    let (stretch, rotation) = f.polar();
    let mut out = vec![eigen.eigenvalues.map(f64::exp).sum(), svd.singular_values.product()];
    out.extend(rotation.iter().chain(&stretch));
    eigen.eigenvalues.apply(|value| *value = value.ln());
    out.extend(eigen.recompose().iter().chain(&(svd.u.unwrap() * svd.v_t.unwrap())));
    out
}

#[test]
fn a_diagonal_matrix_has_the_derivatives_of_its_eigenvectors() {
    let stretches = Vector3::new(1.0, 2.0, 4.0);
    let points = [vec![vec![0.0; 9]], points(1, 9, -0.3, 0.3)].concat();
    agrees(&spectra::bind(stretches), |x: &[f64]| spectra(x, stretches), &points);
}

#[sparse_jacobian]
fn at_rest(x: &[f64]) -> Vec<f64> {
    let f = Matrix3::from_row_slice(x) + Matrix3::identity();
    let mut out = f.polar().1.as_slice().to_vec();
    out.push((f.transpose() * f).symmetric_eigen().eigenvalues.map(|value| value.powi(2)).sum());
    out.push(f.svd(false, false).singular_values.product());
    out
}

#[test]
fn where_values_tie_only_their_vectors_are_refused() {
    let error = spectra::bind(Vector3::repeat(1.0)).jacobian(&[0.0; 9]).unwrap_err();
    assert!(matches!(error, Error::TiedValues { location, .. } if location.file() == file!()), "{error}");
    agrees(&at_rest::bind(), at_rest, &[[0.0; 9]]);
}

#[sparse_jacobian]
fn corotated(x: &[f64]) -> f64 {
    let f = Matrix2::from_row_slice(x);
    let (axes, turn) = (f.svd(true, true).u.unwrap(), Rotation3::new(Vector3::new(x[1], x[2], 0.0)));
    (f - f.polar().1).norm_squared() + (axes.m11 + 2.0 * axes.m21).powi(2) + turn[(0, 0)]
}

#[test]
fn second_derivatives_hold_at_a_diagonal_matrix_too() {
    for x in [[1.0, 0.0, 0.0, 2.0], [1.0, 0.3, -0.2, 2.0]] {
        let f = corotated::bind();
        assert_close(&[f.gradient(&x).unwrap()], &differences(&|x| vec![corotated(x)], &x), 1e-7);
        let expected = differences(&|x| f.gradient(x).unwrap(), &x);
        assert_close(&dense(f.hessian(&x).unwrap().view()), &expected, 1e-7);
    }
}
