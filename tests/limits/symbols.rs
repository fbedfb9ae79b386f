//! A `Symbol` can be named, so it can be made or kept outside any map.

use std::cell::Cell;
use std::cmp::Ordering;
use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use sparse_jacobian::Cpu;
use sparse_jacobian::array::{Array, Symbol};
use sparse_jacobian::prelude::*;

use crate::says;
use crate::smuggling::CAUGHT;

/// Asserts the panic for a number that has no run to report an error to.
#[track_caller]
pub fn is_stopped<R: Debug>(work: impl FnOnce() -> R) {
    let payload = catch_unwind(AssertUnwindSafe(work)).unwrap_err();
    let message = payload.downcast_ref::<&str>().unwrap();
    assert!(message.contains("cannot move to other threads"), "{message}");
}

fn ones() -> Array<f64, Cpu> {
    Array::full(&Cpu::default(), [2], 1.0)
}

fn kept() -> Symbol<f64> {
    let kept = Cell::new(None);
    _ = ones().map(|x| {
        kept.set(Some(x));
        x
    });
    kept.get().unwrap()
}

fn root_of(square: f64) -> f64 {
    f64::from_bits(Symbol::<f64>::from(square).sqrt().to_bits())
}

#[test]
fn constants_are_computed_anywhere() {
    let [two, three] = [2.0, 3.0].map(Symbol::<f64>::from);
    assert_eq!(format!("{}", two * three + [two, three].iter().sum::<Symbol<f64>>()), "11");
    assert_eq!([two < three, two > three, two == three, two.is_nan()], [true, false, false, false]);
    assert_eq!(three.partial_cmp(&two), Some(Ordering::Greater));
    assert_eq!((Symbol::<f32>::from(0.1_f32) + 0.2).to_bits(), (0.1_f32 + 0.2).to_bits());
    assert_eq!(ones().map(|x| x * (two / three)).to_vec().unwrap(), [2.0 / 3.0; 2]);

    #[sparse_jacobian]
    fn scaled(x: &[f64]) -> f64 {
        if root_of(9.0) == 3.0 { x[0] * root_of(4.0) } else { 0.0 }
    }
    assert_eq!(scaled::bind().jacobian(&[1.0]).unwrap().data(), [2.0]);
    assert_eq!(scaled::bind().gradient(&[1.0]).unwrap(), [2.0]);
}

#[test]
fn all_else_is_stopped_outside_a_run() {
    let x = kept();
    is_stopped(|| x + 1.0);
    is_stopped(|| x > 1.0);
    is_stopped(|| x.is_nan());
    is_stopped(|| x.to_bits());
    is_stopped(|| {
        let mut sum = Symbol::<f64>::from(1.0);
        sum += 1.0;
    });
}

#[test]
fn and_on_another_thread() {
    let sine = |x: Symbol<f64>| std::thread::spawn(move || x.sin()).join();
    is_stopped(|| ones().map(|x| sine(x).unwrap_or_else(|panic| resume_unwind(panic))).to_vec());
}

fn weight() -> f64 {
    f64::from(kept() > 1.0)
}

#[sparse_jacobian]
fn weighted(x: &[f64]) -> f64 {
    x[0] * weight()
}

#[test]
fn within_another_recording_it_is_an_error() {
    says(weighted::bind().jacobian(&[1.0]), CAUGHT);
    says(weighted::bind().gradient(&[1.0]), CAUGHT);
}
