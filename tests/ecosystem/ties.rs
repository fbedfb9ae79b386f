//! Hessians of functions of eigenvalues and singular values, at and near ties.

use nalgebra::{Matrix3, Rotation3, Vector3};
use sparse_jacobian::{Error, Options, prelude::*};

use crate::oracle::{assert_close, dense};

/// Three energies of a deformation, from its spectrum or from invariants that need no decomposition.
#[differentiable]
fn energies(f: Matrix3<f64>, by_spectrum: bool) -> [f64; 3] {
    let c = f.transpose() * f;
    if by_spectrum {
        let (s, l) = (f.singular_values(), c.symmetric_eigenvalues());
        [
            s.norm_squared() + l.map(|l| l.powi(3)).sum(),
            (l.x * l.y + l.y * l.z + l.z * l.x).exp(),
            (s.product().powi(2) - 1.0).powi(2),
        ]
    } else {
        [
            f.norm_squared() + (c * c * c).trace(),
            (0.5 * (c.trace().powi(2) - c.norm_squared())).exp(),
            (c.determinant() - 1.0).powi(2),
        ]
    }
}

/// Two elements, and a term that couples them.
#[sparse_jacobian]
fn solid(x: &[f64], by_spectrum: bool) -> [f64; 4] {
    let a = energies(Matrix3::from_column_slice(&x[..9]), by_spectrum);
    let b = energies(Matrix3::from_column_slice(&x[9..]), by_spectrum);
    [a[0] + b[0], a[1], a[2] + b[2], a[0] * b[1]]
}

fn states() -> Vec<Matrix3<f64>> {
    let strain = Matrix3::new(0.1, 0.1, 0.0, 0.05, -0.1, 0.2, 0.0, 0.1, 0.3);
    let turn = Rotation3::new(Vector3::new(0.3, -0.5, 0.9)).into_inner();
    let stretches = [[1.2, 0.9, 0.9], [1.0, 1.0 + 1e-9, 0.5], [1.0, 0.0, 0.0], [0.0; 3]];
    let near_rest =
        [1.0, 1e-3, 1e-6, 1e-7, 3e-8, 1e-9, 1e-13, 0.0].map(|by| Matrix3::identity() + strain * by);
    let states = near_rest.into_iter().chain(stretches.map(|s| Matrix3::from_diagonal(&s.into())));
    states.flat_map(|f| [f, turn * f * turn]).collect()
}

#[test]
fn a_symmetric_function_has_its_hessian() {
    let ([f, expected], weights) = ([true, false].map(solid::bind), [1.0, 0.1, -2.0, 0.01]);
    let point = |state: Matrix3<f64>| [state.as_slice(), Matrix3::identity().as_slice()].concat();
    let mut plan = f.prepare_lagrangian(&point(Matrix3::identity()), &weights, Options::default()).unwrap();
    for x in states().into_iter().map(point) {
        plan.evaluate_lagrangian(&f, &x, &weights).unwrap_or_else(|error| panic!("{x:?}: {error}"));
        let expected = expected.prepare_lagrangian(&x, &weights, Options::default()).unwrap();
        assert_close(&dense(plan.hessian()), &dense(expected.hessian()), 1e-6);
        assert_close(&[plan.gradient().to_vec()], &[expected.gradient().to_vec()], 1e-10);
    }
}

#[sparse_jacobian]
fn weighted(x: &[f64], weights: [f64; 3]) -> f64 {
    let s = Matrix3::from_column_slice(x).singular_values();
    (0..3).map(|k| weights[k] * (s[k] - 1.0).powi(2)).sum()
}

#[sparse_jacobian]
fn stress(x: &[f64]) -> Vec<f64> {
    weighted::bind([1.0; 3]).gradient(x).unwrap()
}

#[test]
fn what_has_no_known_second_derivative_is_refused() {
    let (rest, apart) = (Matrix3::<f64>::identity(), states()[0]);
    let (rest, uneven) = (rest.as_slice(), weighted::bind([1.0, 2.0, 3.0]));
    let is_refused = |error: Option<Error>| matches!(error, Some(Error::TiedValues { location, .. }) if location.file() == file!());
    let mut plan = uneven.prepare_hessian(apart.as_slice()).unwrap();
    assert!(is_refused(plan.evaluate(&uneven, rest).err()));
    plan.evaluate(&uneven, apart.as_slice()).unwrap();
    assert_eq!(plan.into_hessian(), uneven.hessian(apart.as_slice()).unwrap());

    let even = weighted::bind([1.0; 3]);
    assert!(is_refused(stress::bind().jacobian(rest).err()));
    assert!(is_refused(even.pullback(rest, even.jacobian(rest).unwrap().view()).err()));
}
