//! faer's views and operators, and diffsol's equations.

use diffsol::{
    DenseMatrix, FaerContext, FaerSparseLU, FaerSparseMat, FaerVec, NonLinearOpJacobian, OdeBuilder,
    OdeSolverMethod, Op, Vector,
};
use faer::matrix_free::{BiLinOp, LinOp};
use faer::{Mat, Par, dyn_stack::MemStack};
use sparse_jacobian::interop::{Ode, Operator};
use sparse_jacobian::{Error, Options, prelude::*};

use crate::oracle::{assert_close, differences, in_place};

#[sparse_jacobian]
fn robertson(y: &[f64], dy: &mut [f64]) {
    dy[0] = -0.04 * y[0] + 1e4 * y[1] * y[2];
    dy[2] = 3e7 * y[1] * y[1];
    dy[1] = -dy[0] - dy[2];
}

#[sparse_jacobian]
fn wide(x: &[f64]) -> [f64; 2] {
    [x[0] * x[2], x[1].exp() - x[2]]
}

const POINT: [f64; 3] = [0.5, -0.3, 2.0];

fn rows(matrix: Mat<f64>) -> Vec<Vec<f64>> {
    matrix.row_iter().map(|row| row.iter().copied().collect()).collect()
}

#[test]
fn faer_sees_the_plans_own_memory() {
    let expected = differences(&|x| wide(x).to_vec(), &POINT);
    let by_rows = wide::bind().prepare(&POINT).unwrap();
    let view = by_rows.jacobian().as_faer_csr().unwrap();
    assert_close(&rows(view.to_dense()), &expected, 1e-9);
    assert_eq!(view.val().as_ptr(), by_rows.jacobian().data().as_ptr());

    let by_columns = wide::bind().prepare_with(&POINT, Options::default().csc(true)).unwrap();
    let view = by_columns.jacobian().as_faer_csc().unwrap();
    assert_close(&rows(view.to_dense()), &expected, 1e-9);
    assert_eq!(view.row_idx().as_ptr(), by_columns.jacobian().indices().as_ptr());
}

#[test]
fn the_wrong_storage_names_its_remedy() {
    let j = wide::bind().jacobian(&POINT).unwrap();
    assert!(j.view().as_faer_csc().unwrap_err().to_string().contains("csc(true)"));
    assert!(j.to_csc().view().as_faer_csr().unwrap_err().to_string().contains("without `Options::csc`"));
    assert!(j.slice_outer(1..).as_faer_csr().unwrap_err().to_string().contains("whole matrix"));
}

/// The operator's matrix and its transpose, from their products with the identity.
fn matrices(operator: &Operator<'_, f64>) -> [Vec<Vec<f64>>; 2] {
    let (m, n, stack) = (operator.nrows(), operator.ncols(), MemStack::new(&mut []));
    let (mut matrix, mut transpose) = (Mat::zeros(m, n), Mat::zeros(m, n));
    operator.apply(matrix.as_mut(), Mat::identity(n, n).as_ref(), Par::Seq, stack);
    operator.transpose_apply(
        transpose.as_mut().transpose_mut(),
        Mat::identity(m, m).as_ref(),
        Par::Seq,
        stack,
    );
    [rows(matrix), rows(transpose)]
}

#[sparse_jacobian]
fn height(x: &[f64]) -> f64 {
    x[0] * x[1] * x[2] + x[1].sin()
}

#[test]
fn operators_multiply_as_the_matrices_do() {
    let mut linear = wide::bind().linearize(&POINT).unwrap();
    for matrix in matrices(&Operator::jacobian(&mut linear)) {
        assert_close(&matrix, &differences(&|x| wide(x).to_vec(), &POINT), 1e-9);
    }
    let (mut curved, [a, b, c]) = (height::bind().prepare_hvp(&POINT).unwrap(), POINT);
    for matrix in matrices(&Operator::hessian(&mut curved)) {
        assert_close(&matrix, &[[0.0, c, b], [c, -b.sin(), a], [b, a, 0.0]], 1e-15);
    }
}

fn builder() -> OdeBuilder<FaerSparseMat<f64>> {
    OdeBuilder::new()
}

#[test]
fn robertsons_problem_has_its_published_solution() {
    // At t = 1e11, from the problem ROBER of the Test Set for IVP Solvers, University of Bari.
    const REFERENCE: [f64; 3] =
        [0.208_334_014_970_125_5e-7, 0.833_336_077_033_471_3e-13, 0.999_999_979_166_505];
    let ode = Ode::new(|_| robertson::bind().outputs(3), 0.0, &[1.0, 0.0, 0.0]).unwrap();
    let problem = builder().rtol(1e-10).atol([1e-20]).h0(1e-10).build_from_eqn(ode).unwrap();
    let (states, _) = problem.bdf::<FaerSparseLU<f64>>().unwrap().solve_dense(&[1e11]).unwrap();
    for (k, expected) in REFERENCE.into_iter().enumerate() {
        let found = states.get_index(k, 0);
        assert!((found / expected - 1.0).abs() < 1e-7, "y{k} is {found:e}, not {expected:e}");
    }
    assert!(problem.eqn.statistics().number_of_matrix_evals > 0);
}

/// A solver would reach the solution with a wrong Jacobian too, only later.
#[test]
fn diffsol_gets_the_right_jacobian_and_product() {
    let y = [0.7, 1e-2, 0.2];
    let expected = differences(&in_place(3, robertson), &y);
    let ode = Ode::new(|_| robertson::bind().outputs(3), 0.0, &[1.0, 0.0, 0.0]).unwrap();
    let vector = |values: &[f64]| FaerVec::from_slice(values, FaerContext::default());
    let jacobian = ode.jacobian(&vector(&y), 0.0);
    assert_close(&rows(diffsol::MatrixCommon::inner(&jacobian)[0].to_dense()), &expected, 1e-9);
    let product = ode.jac_mul(&vector(&y), 0.0, &vector(&[1.0, 0.0, 2.0])).clone_as_vec();
    assert_close(&[product], &[expected.iter().map(|row| row[0] + 2.0 * row[2]).collect::<Vec<_>>()], 1e-7);
}

#[sparse_jacobian]
fn valve(y: &[f64], t: f64) -> [f64; 2] {
    let flow = if t > 1.0 { 1e6 * (y[0] - y[1]) } else { 0.0 };
    [-y[0] - flow, flow - y[1]]
}

#[test]
fn a_pattern_that_moves_with_time_stops_the_solver() {
    let problem = builder().build_from_eqn(Ode::new(valve::bind, 0.0, &[1.0, 0.0]).unwrap()).unwrap();
    assert!(problem.bdf::<FaerSparseLU<f64>>().unwrap().solve_dense(&[2.0]).is_err());
    assert!(matches!(problem.eqn.take_error(), Some(Error::PatternChanged { .. })));

    let open = Options::default().pattern(&valve::bind(2.0).jacobian(&[1.0, 0.0]).unwrap());
    let ode = Ode::with_options(valve::bind, 0.0, &[1.0, 0.0], open).unwrap();
    let problem = builder().build_from_eqn(ode).unwrap();
    let (states, _) = problem.bdf::<FaerSparseLU<f64>>().unwrap().solve_dense(&[2.0]).unwrap();
    assert!((states.get_index(1, 0) - 0.5 * (-2.0_f64).exp()).abs() < 1e-4);
}

#[sparse_jacobian]
fn drain(y: &[f64]) -> Result<[f64; 1], &'static str> {
    if y[0] < 0.0 { Err("empty") } else { Ok([-1.0]) }
}

#[test]
fn the_functions_own_failure_is_kept() {
    let problem = builder().build_from_eqn(Ode::new(|_| drain::bind(), 0.0, &[1.0]).unwrap()).unwrap();
    assert!(problem.bdf::<FaerSparseLU<f64>>().unwrap().solve_dense(&[2.0]).is_err());
    assert!(problem.eqn.take_error().unwrap().to_string().contains("empty"));

    let error = Ode::new(|_| wide::bind(), 0.0, &POINT).unwrap_err();
    assert!(matches!(error, Error::OutputLength { expected: 3, found: 2, .. }), "{error}");
}
