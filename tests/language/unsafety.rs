//! Nothing that is written as `unsafe` runs in an arm that is not taken.

#![allow(unsafe_op_in_unsafe_fn, clippy::missing_safety_doc, reason = "earlier editions write it so")]

use std::cell::Cell;

use sparse_jacobian::prelude::*;
use sparse_jacobian::{Cpu, Options};

use crate::oracle::*;

thread_local! {
    static MISREADS: Cell<usize> = const { Cell::new(0) };
}

/// Counts the calls that break its contract, where a real one would read out of bounds.
///
/// # Safety
///
/// `index` is below 4.
unsafe fn read(index: usize) -> f64 {
    MISREADS.set(MISREADS.get() + usize::from(index >= 4));
    index as f64 + 1.0
}

#[differentiable]
unsafe fn in_function(t: f64) -> f64 {
    if t < 4.0 { t * read(t as usize) } else { 0.0 }
}

#[differentiable]
unsafe fn after_exit(t: f64) -> f64 {
    if t >= 4.0 {
        return t;
    }
    t * read(t as usize)
}

#[differentiable]
fn in_helper(t: f64) -> f64 {
    t * unsafe { read(t as usize) }
}

#[differentiable]
fn on_constants(index: usize) -> f64 {
    unsafe { read(index) }
}

#[differentiable(slope(t) = unsafe { read(t as usize) })]
fn with_slope(t: f64) -> f64 {
    t * unsafe { read(t as usize) }
}

#[differentiable]
trait Curve {
    unsafe fn in_default(&self, t: f64) -> f64 {
        if t < 4.0 { t * read(t as usize) } else { 0.0 }
    }
}

struct Table;

#[differentiable]
impl Curve for Table {}

#[differentiable]
impl Table {
    unsafe fn in_method(&self, t: f64) -> f64 {
        match t {
            _ if t >= 4.0 => 0.0,
            _ if read(t as usize) > 0.0 => t,
            _ => -t,
        }
    }
}

#[sparse_jacobian]
fn guarded(x: &[f64], form: usize) -> Vec<f64> {
    fn nested(index: usize) -> f64 {
        unsafe { read(index) }
    }
    macro_rules! tested {
        ($t:expr) => {
            if $t < 4.0 { $t * read($t as usize) } else { 0.0 }
        };
    }
    let t = x[0];
    let closure = |t: f64| t * unsafe { read(t as usize) };
    let made_inside = unsafe { |t: f64| t * read(t as usize) };
    vec![match form {
        0 => unsafe { if t < 4.0 { t * read(t as usize) } else { 0.0 } },
        1 => unsafe { in_function(t) + after_exit(t) + Table.in_method(t) + Table.in_default(t) },
        2 => unsafe { if t < 4.0 && read(t as usize) > 0.0 { t } else { 0.0 } },
        3 => {
            if t >= 4.0 || unsafe { read(t as usize) } < 0.0 {
                0.0
            } else {
                t
            }
        }
        4 => {
            if t < 4.0 {
                in_helper(t)
            } else {
                0.0
            }
        }
        5 => {
            if t < 4.0 {
                closure(t)
            } else {
                0.0
            }
        }
        6 => {
            if t < 4.0 {
                made_inside(t)
            } else {
                0.0
            }
        }
        7 => {
            if t < 4.0 {
                t * on_constants(t as usize)
            } else {
                0.0
            }
        }
        8 => {
            if t < 4.0 {
                t * nested(t as usize)
            } else {
                0.0
            }
        }
        9 => {
            if t < 4.0 {
                with_slope(t)
            } else {
                0.0
            }
        }
        10 => unsafe { tested!(t) },
        _ => {
            let index = if t < 4.0 { t as usize } else { 0 };
            t * unsafe { read(index) }
        }
    }]
}

#[test]
fn a_test_on_values_keeps_unsafe_code_sound() {
    for form in 0..12 {
        let f = guarded::bind(form);
        for start in [[9.5], [2.5]] {
            let mut plan = f.prepare_with(&start, Options::default().grow(true)).unwrap();
            for x in [[9.5], [2.5]] {
                plan.evaluate(&f, &x).unwrap();
                assert_close(&dense(plan.jacobian()), &differences(&|x| guarded(x, form), &x), 1e-8);
            }
            _ = (
                f.compile(&Cpu::default(), &start),
                f.prepare_lagrangian(&start, &[1.0], Options::default()),
            );
        }
        assert_eq!(MISREADS.get(), 0, "form {form}");
    }
}

#[sparse_jacobian]
fn beside_unsafe(x: &[f64]) -> Vec<f64> {
    let arithmetic = unsafe { read(0) * if x[0] > 0.0 { x[1] * x[1] } else { x[0] } };
    vec![arithmetic, if x[0] > 0.0 { with_slope(x[1]) } else { x[0] }]
}

#[test]
fn the_pattern_still_covers_plain_arithmetic_and_stated_slopes() {
    agrees_or_refuses(&beside_unsafe::bind(), beside_unsafe, &[[-1.0, 2.5], [1.0, 2.5]]);
}
