//! Functions with no twin, values held constant, and stated slopes.

use sparse_jacobian::prelude::*;
use sparse_jacobian::{Error, Options, freeze};

use crate::columns;
use crate::oracle::*;

fn cube(v: f64) -> f64 {
    v * v * v
}

fn total(values: &[f64]) -> f64 {
    values.iter().sum()
}

struct Table(f64);

impl Table {
    fn at(&self, v: f64) -> f64 {
        self.0 * v
    }
}

const CUBE_LINE: u32 = line!() + 8;

/// Only the element that `pick` names tells whether a derivative reaches the callee.
#[sparse_jacobian]
fn calls(x: &[f64], table: &Table, callee: u8, pick: usize) -> f64 {
    let mixed = [2.0, x[1]];
    x[0] * match callee {
        // The line of this call is `CUBE_LINE`.
        0 => cube(mixed[pick]),
        1 => total(&mixed[..=pick]),
        _ => table.at(mixed[pick]),
    }
}

#[test]
fn a_constant_passes_as_a_plain_number() {
    for (callee, slope) in [(0, 8.0), (1, 2.0), (2, 10.0)] {
        let j = calls::bind(&Table(5.0), callee, 0).jacobian(&[1.0, 3.0]).unwrap();
        assert_eq!((j.indices(), j.data()), (&[0][..], &[slope][..]));
    }
}

#[test]
fn a_derivative_is_an_error_that_names_the_call() {
    for (index, name) in [(0, "cube"), (1, "total"), (2, "at")] {
        let error = calls::bind(&Table(5.0), index, 1).prepare(&[1.0, 3.0]).unwrap_err();
        let Error::DerivativeDropped { callee, location, .. } = error else { panic!("{error}") };
        assert_eq!((callee, location.file(), location.line()), (name, file!(), CUBE_LINE + u32::from(index)));
        assert!(error.to_string().contains(&format!("`{name}` at {location}")), "{error}");
    }
}

#[test]
fn evaluation_drops_no_derivative_either() {
    for guard in [true, false] {
        let options = Options::default().guard(guard);
        let mut plan = calls::bind(&Table(5.0), 0, 0).prepare_with(&[1.0, 3.0], options).unwrap();
        let outcome = plan.evaluate(&calls::bind(&Table(5.0), 0, 1), &[1.0, 3.0]);
        assert!(
            matches!(outcome, Err(Error::DerivativeDropped { callee: "cube", .. })),
            "{guard}: {outcome:?}"
        );
        plan.evaluate(&calls::bind(&Table(5.0), 1, 0), &[1.0, 3.0]).unwrap();
        assert_eq!(plan.jacobian().data(), [2.0]);
    }
}

fn through_a_float<T: num_traits::Float>(v: T) -> T {
    T::from(v.to_f64().unwrap().sin()).unwrap()
}

#[sparse_jacobian]
fn converts(x: &[f64]) -> f64 {
    through_a_float(x[0])
}

#[test]
fn generic_code_cannot_drop_a_derivative_by_conversion() {
    assert!(matches!(
        converts::bind().prepare(&[1.0]),
        Err(Error::DerivativeDropped { callee: "to_f64", .. })
    ));
}

#[sparse_jacobian]
fn lagged(x: &[f64]) -> [f64; 4] {
    let [a, b] = freeze([x[0], x[1]]);
    [freeze(x[0]) * x[1], cube(freeze(x[0])) * x[0], a * b, cube(x[1].floor()) * x[0]]
}

#[test]
fn a_frozen_value_or_a_step_is_a_constant() {
    let f = lagged::bind();
    let mut plan = f.prepare(&[1.0, 1.0]).unwrap();
    plan.evaluate(&f, &[2.0, 3.5]).unwrap();
    assert_eq!(plan.value(), lagged(&[2.0, 3.5]));
    assert_eq!(columns(plan.jacobian()), [&[1][..], &[0], &[], &[0]]);
    assert_eq!(plan.jacobian().data(), [2.0, 8.0, 27.0]);
}

#[differentiable(slope(v) = 3.0 * v * v)]
fn opaque_cube(v: f64) -> f64 {
    cube(f64::from_bits(v.to_bits()))
}

#[differentiable(slope(a) = f64::from(n) * a.powi(n - 1) * b, slope(b) = a.powi(n))]
fn monomial(a: f64, n: i32, b: f64) -> f64 {
    a.powi(n) * b
}

/// The stated slope is not the body's, which shows which of them is used.
#[differentiable(slope(v) = 1.0)]
fn straight_through(v: f64) -> f64 {
    v.round()
}

#[differentiable]
impl Table {
    #[differentiable(slope(v) = self.0 * v.cos())]
    fn wave(&self, v: f64) -> f64 {
        self.at(v.sin())
    }
}

#[sparse_jacobian]
fn stated(x: &[f64], table: &Table) -> Vec<f64> {
    let either = if x[0] > 0.0 { opaque_cube(x[1]) } else { opaque_cube(2.0) };
    vec![opaque_cube(x[0] * x[1]), monomial(x[0], 3, x[1]), monomial(2.0, 2, x[1]), table.wave(x[0]), either]
}

#[sparse_jacobian]
fn quantized(x: &[f64]) -> f64 {
    straight_through(2.0 * x[0])
}

#[test]
fn stated_slopes_enter_the_chain_rule() {
    let plan = agrees(&stated::bind(&Table(5.0)), |x| stated(x, &Table(5.0)), &[[0.7, 1.2], [-0.4, 0.3]]);
    assert_eq!(columns(plan.jacobian()), [&[0, 1][..], &[0, 1], &[1], &[0], &[1]]);

    let plan = quantized::bind().prepare(&[1.4]).unwrap();
    assert_eq!((plan.value(), plan.jacobian().data()), (&[3.0][..], &[2.0][..]));
}
