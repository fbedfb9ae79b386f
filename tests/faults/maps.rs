//! The function of a map runs on made-up values, and its symbols belong to that one run.

use std::cell::Cell;
use std::ops::Mul;

use sparse_jacobian::array::{Array, Symbol};
use sparse_jacobian::prelude::*;
use sparse_jacobian::{Cpu, Error};

type Vector = Array<f64, Cpu>;

fn vector(elements: &[f64]) -> Vector {
    Array::from_slice(&Cpu::default(), elements).unwrap()
}

/// Each case is sound for numbers above 1, and panics for smaller ones.
#[sparse_jacobian(parameters(t))]
fn picky(u: &Array<f64, Cpu>, t: f64, case: usize) -> Array<f64, Cpu> {
    match case {
        0 => u.map(|x| {
            assert!(x > 1.0);
            x.ln()
        }),
        1 => u.map(|x| x * [1.0, 2.0][(x as usize).wrapping_sub(1)]),
        2 => u.map(|x| if x > 1.0 { x } else { panic!("too small") }),
        _ => {
            assert!(t > 1.0);
            u * t
        }
    }
}

#[test]
fn a_panic_that_made_up_values_cause_is_an_error() {
    for case in 0..4 {
        let outcome = picky::bind(2.0, case).jacobian(vector(&[1.5, 2.5]));
        let is_named =
            matches!(outcome, Err(Error::NotElementwise { location, .. }) if location.file() == file!());
        assert!(is_named, "case {case}: {outcome:?}");
    }
}

#[sparse_jacobian(parameters(t))]
fn smuggler(u: &Array<f64, Cpu>, t: f64, case: usize) -> Array<f64, Cpu> {
    smuggle(u, t, case)
}

/// Each case but the last uses a symbol of one map elsewhere.
fn smuggle<T: Copy>(u: &Vector, t: T, case: usize) -> Vector
where
    Symbol<f64>: Mul<T, Output = Symbol<f64>>,
{
    let (kept, other) = (Cell::new(None), vector(&[10.0, 20.0]));
    let first = u.map(|x| {
        kept.set(Some([x, x.sin()]));
        x * t
    });
    let [leaf, result] = kept.get().unwrap();
    match case {
        0 => other.map(|y| y * t + leaf),
        1 => other.map(|y| y.sin() * t + result),
        2 => other.map(|_| leaf),
        3 => other * leaf,
        4 => other * result,
        5 => {
            let inner = Cell::new(None);
            _ = u.map(|x| {
                inner.set(Some(other.map(|y| y * t + x)));
                x * t
            });
            inner.take().unwrap()
        }
        _ => first,
    }
}

#[test]
fn a_symbol_is_no_use_outside_its_map() {
    let u = vector(&[1.0, 2.0]);
    for case in 0..7 {
        // Maps that use a parameter are traced together.
        let [alone, together] = [
            smuggle(&u, 1.0, case).to_vec(),
            smuggler::bind(1.0, case).jacobian(&u).and_then(|j| j.values().to_vec()),
        ];
        for outcome in [alone, together] {
            let is_refused = matches!(outcome, Err(Error::ForeignValue { .. }));
            assert!(if case < 6 { is_refused } else { outcome.is_ok() }, "case {case}: {outcome:?}");
        }
    }
}

#[test]
fn a_map_may_compute_a_constant_with_another() {
    let table = vector(&[1.0, 2.0]);
    let scaled = table.map(|x| x * table.map(|y| y * y).sum().to_vec().unwrap()[0]);
    assert_eq!(scaled.to_vec().unwrap(), [5.0, 10.0]);
}
