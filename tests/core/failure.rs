//! After a failed evaluation a plan holds NaNs or its previous results, and can be used again.

use std::panic::{AssertUnwindSafe, catch_unwind};

use sparse_jacobian::coloring::Scheme;
use sparse_jacobian::prelude::*;
use sparse_jacobian::{Error, Options, Plan};

use crate::oracle::*;

/// Has more colors than one pass holds. It goes wrong in its last row, in the way that `x[0]` picks.
#[sparse_jacobian]
fn fragile(x: &[f64], y: &mut [f64]) -> Result<(), &'static str> {
    y[0] = x.iter().map(|v| v * v).sum();
    y[1] = x[1] * x[2];
    if x[0] < 0.0 {
        return Err("below zero");
    }
    assert!(x[0] < 100.0, "too large");
    y[2] = x[x[0] as usize];
    Ok(())
}

fn point(first: f64, others: f64) -> Vec<f64> {
    let mut x = vec![others; 40];
    x[0] = first;
    x
}

fn results(plan: &Plan<fragile>) -> Vec<f64> {
    [plan.value(), plan.jacobian().data()].concat()
}

fn survives(failure: impl Fn(&mut Plan<fragile>)) {
    for scheme in [Scheme::Columns, Scheme::Rows] {
        let f = fragile::bind().outputs(3);
        let mut plan = f.prepare_with(&point(5.5, 1.0), Options::default().scheme(scheme)).unwrap();
        let before = results(&plan);
        failure(&mut plan);
        let after = results(&plan);
        assert!(after == before || after.iter().all(|v| v.is_nan()), "a mixture: {after:?}");

        let (x, plain) = (point(5.25, 3.0), in_place(3, |x, y| fragile(x, y).unwrap()));
        plan.evaluate(&f, &x).unwrap();
        assert_eq!(plan.value(), plain(&x));
        assert_close(&dense(plan.jacobian()), &differences(&plain, &x), 1e-7);
    }
}

#[test]
fn the_functions_own_error() {
    survives(|plan| {
        let error = plan.evaluate(&fragile::bind().outputs(3), &point(-1.0, 2.0)).unwrap_err();
        assert!(matches!(error, Error::Function { message, .. } if message.contains("below zero")));
    });
}

#[test]
fn a_changed_pattern() {
    survives(|plan| {
        let error = plan.evaluate(&fragile::bind().outputs(3), &point(30.5, 2.0)).unwrap_err();
        assert!(matches!(error, Error::PatternChanged { row: 2, .. }), "{error}");
    });
}

#[test]
fn a_wrong_length() {
    survives(|plan| assert!(plan.evaluate(&fragile::bind().outputs(3), &[2.0; 39]).is_err()));
}

#[test]
fn a_panic() {
    survives(|plan| {
        let evaluate = || plan.evaluate(&fragile::bind().outputs(3), &point(200.0, 2.0));
        let payload = catch_unwind(AssertUnwindSafe(evaluate)).unwrap_err();
        assert_eq!(payload.downcast_ref::<&str>(), Some(&"too large"));
    });
}

#[test]
fn a_panic_while_preparing_leaves_the_thread_usable() {
    assert!(catch_unwind(|| fragile::bind().outputs(3).prepare(&point(200.0, 2.0))).is_err());
    assert_eq!(fragile::bind().outputs(3).jacobian(&point(5.5, 1.0)).unwrap().nnz(), 40 + 2 + 1);
}
