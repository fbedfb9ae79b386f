//! One compiled plan follows nalgebra's pivots and iterations to distant points.

use nalgebra::{DMatrix, DVector, Matrix2, Matrix3, Matrix5, Vector3};
use sparse_jacobian::prelude::*;
use sparse_jacobian::{Cpu, Error, Options};

use crate::oracle::{Real, assert_close, dense, differences, points};

/// Returns the summary of the plan.
#[track_caller]
fn is_followed<S: Real<Real = f64>>(
    f: &impl Function<S>,
    plain: fn(&[f64]) -> Vec<f64>,
    n: usize,
) -> Result<String, Error> {
    let at = points(5, n, -1.0, 1.0);
    let weights = points(1, plain(&at[0]).len(), -1.0, 1.0).remove(0);
    let mut plan = f.compile(&Cpu::default(), &at[0])?;
    let mut second = f.compile_lagrangian(&Cpu::default(), &at[0], &weights, Options::default())?;
    for x in &at {
        second.evaluate_lagrangian(x, &weights)?;
        let plan = std::cell::RefCell::new(&mut plan);
        let jacobian = |x: &[f64]| {
            let mut plan = plan.borrow_mut();
            plan.evaluate(x).unwrap();
            assert_close(&[plan.value().as_slice()], &[plain(x)], 1e-11);
            dense(plan.jacobian().to_sprs().unwrap().view())
        };
        assert_close(&jacobian(x), &differences(&plain, x), 1e-6);
        let weighed = |rows: Vec<Vec<f64>>| {
            (0..n).map(|k| rows.iter().zip(&weights).map(|(row, w)| row[k] * w).sum()).collect()
        };
        assert_close(
            &dense(second.hessian().to_sprs()?.view()),
            &differences(&|x| weighed(jacobian(x)), x),
            1e-5,
        );
    }
    Ok(plan.to_string())
}

#[sparse_jacobian]
fn pivots(x: &[f64]) -> Vec<f64> {
    let (a, b) = (Matrix3::from_column_slice(&x[..9]), Vector3::from_column_slice(&x[9..]));
    let lu = a.lu();
    let solved = lu.solve(&b).unwrap() + lu.solve(&Vector3::new(1.0, 2.0, 3.0)).unwrap() * lu.determinant();
    let large = Matrix5::from_fn(|i, j| x[(2 * i + j * j) % 12] + if i == (j + 1) % 5 { 1.0 } else { 0.0 });
    let small = DMatrix::from_column_slice(2, 2, &x[3..7]);
    let least = small.col_piv_qr().solve(&DVector::from_column_slice(&x[..2])).unwrap();
    vec![solved.x, solved.y * solved.z, large.determinant(), large.try_inverse().unwrap()[(1, 3)], least[0]]
}

#[test]
fn pivots_in_the_marked_function_become_calls() -> Result<(), Error> {
    let summary = is_followed(&pivots::bind(), pivots, 12)?;
    assert!(summary.contains(&format!("call     `solve` at {}", file!())), "{summary}");
    Ok(())
}

#[differentiable]
fn stretch_energy(f: Matrix2<f64>) -> f64 {
    (f.transpose() * f).symmetric_eigenvalues().iter().map(|value| value * value * value).sum()
}

#[sparse_jacobian]
fn spectra(x: &[f64]) -> Vec<f64> {
    let a = Matrix3::from_column_slice(x);
    let eigen = (a + a.transpose()).symmetric_eigen();
    let exponential = eigen.eigenvectors
        * Matrix3::from_diagonal(&eigen.eigenvalues.map(|value| value.exp()))
        * eigen.eigenvectors.transpose();
    vec![
        exponential[(0, 1)],
        a.singular_values()[0],
        a.polar().1[(2, 0)],
        stretch_energy(Matrix2::from_column_slice(&x[..4])),
    ]
}

#[test]
fn spectra_become_calls_by_themselves_or_with_their_helper() -> Result<(), Error> {
    let summary = is_followed(&spectra::bind(), spectra, 9)?;
    assert!(
        ["`symmetric_eigen`", "`svd`", "`stretch_energy`"].iter().all(|name| summary.contains(name)),
        "{summary}"
    );
    Ok(())
}

#[sparse_jacobian]
fn energy(x: &[f64]) -> f64 {
    stretch_energy(Matrix2::from_column_slice(x))
}

#[test]
fn a_helper_that_treats_tied_values_alike_has_its_hessian() -> Result<(), Error> {
    let cubed =
        |x: &[f64]| Matrix2::from_column_slice(x).tr_mul(&Matrix2::from_column_slice(x)).pow(3).trace();
    let (mut plan, rest) =
        (energy::bind().compile_hessian(&Cpu::default(), &[1.0, 0.2, 0.4, 2.0])?, [1.0, 0.0, 0.0, 1.0]);
    plan.evaluate(&rest)?;
    let expected = differences(&|x| differences(&|x| vec![cubed(x)], x).remove(0), &rest);
    assert_close(&dense(plan.hessian().to_sprs()?.view()), &expected, 1e-4);
    Ok(())
}
