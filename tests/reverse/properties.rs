//! On random programs, every way to a derivative agrees with differences.

use sparse_jacobian::coloring::Scheme;
use sparse_jacobian::prelude::*;
use sparse_jacobian::sprs::{CsMat, TriMat};
use sparse_jacobian::{Error, Options};

use crate::oracle::*;
use crate::programs::*;

const SCHEMES: [Scheme; 3] = [Scheme::Columns, Scheme::Rows, Scheme::Bicolor];

#[test]
fn forward_reverse_and_bicolored_jacobians_agree() {
    for_programs(|program| {
        let plans = SCHEMES.map(|scheme| {
            let options = Options::default().scheme(scheme).csc(program.inputs % 2 == 0);
            agrees_with(&options, &program.bound(P), program.plain(P), &program.points())
        });
        for plan in &plans[1..] {
            assert_eq!(plan.jacobian().indices(), plans[0].jacobian().indices());
            assert_close(&[plan.jacobian().data()], &[plans[0].jacobian().data()], 1e-13);
        }
    });
}

#[test]
fn products_are_those_of_the_differences() {
    for_programs(|program| {
        let (f, v, w) = (program.bound(P), vector(program.inputs), vector(program.outputs));
        let mut linear = f.linearize(&program.points()[2]).unwrap();
        for x in program.points() {
            linear.evaluate(&f, &x).unwrap();
            let weighted = |x: &[f64]| vec![dot(&program.plain(P)(x), &w)];
            assert_close(&[linear.value()], &[program.plain(P)(&x)], 1e-14);
            assert_close(&[linear.jvp(&v).unwrap()], &[times(&differences(&program.plain(P), &x), &v)], 1e-7);
            assert_close(&[linear.vjp(&w).unwrap()], &differences(&weighted, &x), 1e-7);
        }
    });
}

#[test]
fn hessians_are_symmetric_and_equal_differences_of_the_gradient() {
    for_programs(|program| {
        let (f, v, w) = (program.bound(P), vector(program.inputs), vector(program.outputs));
        let (start, zeros) = (&program.points()[2], vec![0.0; program.outputs]);
        let lower = Options::default().lower_triangle(true).csc(program.inputs % 2 == 0);
        let mut plans =
            [Options::default(), lower].map(|options| f.prepare_lagrangian(start, &zeros, options).unwrap());
        let mut products = f.prepare_lagrangian_hvp(start, &zeros).unwrap();
        for x in program.points() {
            plans.iter_mut().for_each(|plan| plan.evaluate_lagrangian(&f, &x, &w).unwrap());
            products.evaluate_lagrangian(&f, &x, &w).unwrap();
            let gradient = |x: &[f64]| f.vjp(x, &w).unwrap();
            let (expected, mut whole) = (differences(&gradient, &x), dense(plans[0].hessian()));
            assert_close(&whole, &expected, 1e-7);
            assert_eq!(whole, dense(plans[0].hessian().transpose_into()));
            assert_close(&[plans[0].gradient()], &[gradient(&x)], 1e-13);
            assert_close(&[products.hvp(&v).unwrap()], &[times(&expected, &v)], 1e-7);

            whole.iter_mut().enumerate().for_each(|(i, row)| row[i + 1..].fill(0.0));
            assert_eq!(dense(plans[1].hessian()), whole);
            assert!(plans[1].hessian().iter().all(|(_, (i, j))| j <= i));
        }
    });
}

#[test]
fn pullbacks_equal_differences_of_the_weighted_jacobian() {
    for_programs(|program| {
        let start = &program.points()[2];
        let mut weights = program.bound(P).jacobian(start).unwrap().to_csc();
        let mut pullback = program.bound([0.0; 2]).pullback(start, weights.view()).unwrap();
        let numbers = vector(weights.nnz());
        weights.data_mut().copy_from_slice(&numbers);
        let sum = |x: &[f64], p: &[f64]| {
            vec![dot(program.bound([p[0], p[1]]).jacobian(x).unwrap().to_csc().data(), &numbers)]
        };
        for x in &program.points()[..2] {
            pullback.evaluate(&program.bound(P), x, weights.data()).unwrap();
            assert_close(&[pullback.input()], &differences(&|x| sum(x, &P), x), 1e-7);
            assert_close(&[pullback.parameters()], &differences(&|p| sum(x, p), &P), 1e-7);
        }
    });
}

/// The matrix without the entries at these places.
fn without(matrix: &CsMat<f64>, places: &[(usize, usize)]) -> CsMat<f64> {
    let mut rest = TriMat::new(matrix.shape());
    for (&value, (i, j)) in matrix.iter().filter(|(_, place)| !places.contains(place)) {
        rest.add_triplet(i, j, value);
    }
    rest.to_csr()
}

#[test]
fn the_guard_finds_any_entry_that_a_jacobian_lacks() {
    for_programs(|program| {
        let (f, x) = (program.bound(P), &program.points()[0]);
        let whole = f.jacobian(x).unwrap();
        for (_, (i, j)) in whole.iter().filter(|(value, _)| value.abs() > 1e-9) {
            for scheme in [Scheme::Rows, Scheme::Bicolor] {
                let options = Options::default().scheme(scheme).pattern(&without(&whole, &[(i, j)]));
                let error = f.prepare_with(x, options).unwrap_err();
                assert!(
                    matches!(error, Error::PatternChanged { row, .. } if row == i),
                    "({i}, {j}): {error}"
                );
            }
        }
    });
}

#[test]
fn the_guard_finds_any_entry_that_a_hessian_lacks() {
    for_programs(|program| {
        let (f, x, w) = (program.bound(P), &program.points()[0], vector(program.outputs));
        let whole = f.prepare_lagrangian(x, &w, Options::default()).unwrap().into_hessian();
        for (_, (i, j)) in whole.iter().filter(|&(value, (i, j))| value.abs() > 1e-9 && j <= i) {
            let options = Options::default().pattern(&without(&whole, &[(i, j), (j, i)]));
            let error = f.prepare_lagrangian(x, &w, options.clone()).unwrap_err();
            assert!(
                matches!(error, Error::PatternChanged { row, .. } if row == i || row == j),
                "({i}, {j}): {error}"
            );
            if i == j {
                assert_eq!(f.prepare_lagrangian(x, &w, options.grow(true)).unwrap().into_hessian(), whole);
            }
        }
    });
}
