//! `prepare` chooses between columns, rows and both.

use num_complex::Complex64;
use sparse_jacobian::coloring::Scheme;
use sparse_jacobian::prelude::*;
use sparse_jacobian::{Error, Options};

use crate::allocations::allocations;
use crate::oracle::*;
use crate::programs::{dot, vector};

#[differentiable(slope(x) = std::hint::black_box(x).exp())]
fn opaque_exp(x: f64) -> f64 {
    x.exp()
}

/// The last row reads the first `width` unknowns, and with `border` every other row reads the last.
#[sparse_jacobian]
fn bordered(x: &[f64], y: &mut [f64], width: usize, border: bool) {
    let n = x.len() - 1;
    for i in 0..n {
        y[i] = if border { x[n] * x[i].exp() } else { x[i].sqrt() };
    }
    y[n] = x[..width].iter().map(|x| if *x > 1.0 { x * x } else { 0.5 * x }).sum();
}

#[test]
fn the_cheapest_scheme_is_chosen() {
    let points = points(2, 101, 0.5, 1.5);
    for (width, border, colors, mode) in
        [(3, true, 4, "forward"), (100, false, 2, "a tape"), (100, true, 3, "a tape")]
    {
        let f = bordered::bind(width, border).outputs(101);
        let mut plan = agrees(&f, in_place(101, |x, y| bordered(x, y, width, border)), &points);
        assert!(plan.colors() <= colors && plan.to_string().contains(&format!("mode     {mode}")), "{plan}");
        assert!(plan.svg().starts_with("<svg"));
        assert_eq!(allocations(|| plan.evaluate(&f, &points[0]).unwrap()), 0);
    }
}

#[test]
fn options_fix_the_scheme() {
    let (f, x) = (bordered::bind(100, true).outputs(101), [1.0; 101]);
    let colors = |scheme| f.prepare_with(&x, Options::default().scheme(scheme)).map(|plan| plan.colors());
    assert_eq!([Scheme::Columns, Scheme::Rows, Scheme::Bicolor].map(colors), [Ok(101), Ok(101), Ok(3)]);
    assert!(matches!(colors(Scheme::Star), Err(Error::OptionConflict { option: "scheme", .. })));
    let error = f.prepare_with(&x, Options::default().lower_triangle(true)).unwrap_err();
    assert!(matches!(error, Error::OptionConflict { option: "lower_triangle", .. }));
}

#[test]
fn a_dense_row_that_gets_longer_is_refused_or_grows() {
    let (short, long, x) =
        (bordered::bind(90, true).outputs(101), bordered::bind(91, true).outputs(101), [2.0; 101]);
    let mut plan = short.prepare(&x).unwrap();
    assert!(matches!(plan.evaluate(&long, &x), Err(Error::PatternChanged { row: 100, .. })));
    assert!(plan.jacobian().data().iter().all(|entry| entry.is_nan()));
    plan.evaluate(&short, &x).unwrap();
    assert_eq!(plan.jacobian().get(100, 89), Some(&4.0));

    let mut plan = short.prepare_with(&x, Options::default().grow(true)).unwrap();
    plan.evaluate(&long, &x).unwrap();
    assert_eq!(plan.jacobian().get(100, 90), Some(&4.0));
}

#[test]
fn an_infinite_slope_spoils_no_other_entry() {
    let mut x = [1.0; 101];
    x[7] = 0.0;
    let f = bordered::bind(100, false).outputs(101);
    let [by_rows, by_columns] = [Scheme::Rows, Scheme::Columns]
        .map(|scheme| f.prepare_with(&x, Options::default().scheme(scheme)).unwrap());
    assert_eq!(by_rows.jacobian(), by_columns.jacobian());
    assert_eq!(by_rows.jacobian().get(7, 7), Some(&f64::INFINITY));
}

#[test]
fn a_pullback_through_a_dense_row_and_column() {
    let (f, x) = (bordered::bind(60, true).outputs(61), &points(1, 61, 0.5, 1.5)[0]);
    let mut weights = f.jacobian(x).unwrap();
    let numbers = vector(weights.nnz());
    weights.data_mut().copy_from_slice(&numbers);
    let sum = |x: &[f64]| vec![dot(f.jacobian(x).unwrap().data(), &numbers)];
    assert_close(&[f.pullback(x, weights.view()).unwrap().input()], &differences(&sum, x), 1e-7);
}

#[sparse_jacobian]
fn stated(x: &[f64]) -> f64 {
    x.iter().map(|&x| opaque_exp(x)).sum()
}

#[test]
fn an_opaque_slope_serves_the_first_order_only() {
    let f = stated::bind();
    assert_eq!(f.gradient(&[0.0; 3]).unwrap(), [1.0; 3]);
    assert_eq!(f.jacobian(&[0.0; 99]).unwrap().data(), [1.0; 99]);
    let Err(Error::NoSecondDerivative { location, .. }) = f.hessian(&[0.0; 3]) else { panic!("no error") };
    assert_eq!(location.file(), file!());
}

#[sparse_jacobian(holomorphic)]
fn products(z: &[Complex64]) -> [Complex64; 2] {
    [z[0] * z[1], z[1].exp()]
}

#[test]
fn holomorphic_jacobians_by_rows_and_their_pullback() {
    let (f, z) = (products::bind(), [Complex64::new(1.0, 2.0), Complex64::new(0.0, 0.5)]);
    let plan = f.prepare_with(&z, Options::default().scheme(Scheme::Rows)).unwrap();
    assert_eq!(plan.jacobian().data(), [z[1], z[0], z[1].exp()]);

    let sum = |x: &[f64]| {
        let (a, b) = (Complex64::new(x[0], x[1]), Complex64::new(x[2], x[3]));
        vec![
            [b, a, b.exp()]
                .iter()
                .zip(plan.jacobian().data())
                .map(|(entry, weight)| (entry * weight.conj()).re)
                .sum(),
        ]
    };
    assert_close(
        &[f.pullback(&z, plan.jacobian()).unwrap().input()],
        &differences(&sum, &[1.0, 2.0, 0.0, 0.5]),
        1e-8,
    );
}
