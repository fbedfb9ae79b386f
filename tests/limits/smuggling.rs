//! A number that generic code keeps from one run is caught in another.

use std::any::Any;
use std::cell::RefCell;

use num_traits::Float;
use sparse_jacobian::prelude::*;
use sparse_jacobian::{Cpu, Error};

use crate::says;

thread_local! {
    /// A number of each type.
    pub static KEPT: RefCell<Vec<Box<dyn Any>>> = const { RefCell::new(Vec::new()) };
}

/// The first number of its type that this was given.
pub fn first_ever<F: Float + 'static>(number: F) -> F {
    KEPT.with_borrow_mut(|kept| {
        kept.iter().find_map(|kept| kept.downcast_ref().copied()).unwrap_or_else(|| {
            kept.push(Box::new(number));
            number
        })
    })
}

/// Each lets the kept number reach the result in another way.
#[sparse_jacobian]
fn keeps(x: &[f64], way: usize) -> f64 {
    let kept = first_ever(x[0] * x[1]);
    match way {
        0 => kept,
        1 => kept.sin(),
        2 => kept + x[0],
        // In a later run, the two have the same id.
        3 => kept * (x[0] * x[1]),
        _ => {
            let mut y = x[0];
            if x[1] > 0.0 {
                y = kept;
            }
            y
        }
    }
}

pub const CAUGHT: &str = "from another run of a function";
const X: [f64; 2] = [2.0, 3.0];

#[test]
fn every_kind_of_recording_catches_a_number_from_an_earlier_one() {
    for f in (0..5).map(keeps::bind) {
        let calls: [&dyn Fn() -> Result<(), Error>; 4] = [
            &|| f.prepare(&X).map(drop),
            &|| f.compile(&Cpu::default(), &X).map(drop),
            &|| f.gradient(&X).map(drop),
            &|| f.hessian(&X).map(drop),
        ];
        for call in calls {
            KEPT.take();
            call().unwrap();
            says(call(), CAUGHT);
        }
    }
}

#[test]
fn a_plan_catches_one_from_its_last_evaluation_and_stays_usable() {
    let f = keeps::bind(2);
    let mut linear = f.linearize(&X).unwrap();
    says(linear.evaluate(&f, &X), CAUGHT);
    assert!(linear.gradient().unwrap().iter().all(|slope| slope.is_nan()));
    KEPT.take();
    linear.evaluate(&f, &X).unwrap();
    assert_eq!(linear.gradient().unwrap(), [4.0, 2.0]);
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "only a debug build marks duals")]
fn so_does_a_plan_on_duals() {
    let f = keeps::bind(2);
    let mut plan = f.prepare(&X).unwrap();
    says(plan.evaluate(&f, &X), CAUGHT);
    KEPT.take();
    plan.evaluate(&f, &X).unwrap();
    assert_eq!(plan.jacobian().data(), [4.0, 2.0]);
}

#[sparse_jacobian]
fn keeps_and_nests(x: &[f64]) -> Result<f64, Error> {
    let kept = first_ever(x[0]);
    Ok(kept + keeps::bind(2).gradient(x)?[0])
}

#[test]
fn a_nested_function_cannot_use_the_numbers_of_the_outer_one() {
    says(keeps_and_nests::bind().compile(&Cpu::default(), &X), "ForeignValue");
}

#[sparse_jacobian]
fn keeps_a_constant(x: &[f64]) -> f64 {
    fn weighted<F: Float + 'static>(x: F) -> F {
        x * first_ever(F::one() + F::one().sqrt())
    }
    weighted(x[0]) * x[1]
}

#[test]
fn constants_may_be_kept() {
    let f = keeps_a_constant::bind();
    for _ in 0..2 {
        assert_eq!(f.jacobian(&X).unwrap().data(), [6.0, 4.0]);
        assert_eq!(f.gradient(&X).unwrap(), [6.0, 4.0]);
        assert_eq!(f.hessian(&X).unwrap().data(), [2.0, 2.0]);
        assert_eq!(f.compile(&Cpu::default(), &X).unwrap().value().to_vec().unwrap(), [12.0]);
    }
}

/// Only nalgebra's bounds let a number leave its thread.
#[cfg(feature = "nalgebra")]
#[test]
fn a_run_on_another_thread_catches_one_too() {
    fn shared<F: Float + Send + 'static>(number: F) -> F {
        static SHARED: std::sync::Mutex<Option<Box<dyn Any + Send>>> = std::sync::Mutex::new(None);
        let earlier = SHARED.lock().unwrap().replace(Box::new(number));
        earlier.and_then(|earlier| earlier.downcast_ref().copied()).unwrap_or(number)
    }

    #[sparse_jacobian]
    fn shares(x: &[f64]) -> f64 {
        shared(x[0]) * x[1]
    }

    let gradient = || std::thread::spawn(|| shares::bind().gradient(&X)).join().unwrap();
    assert_eq!(gradient().unwrap(), [3.0, 2.0]);
    says(gradient(), CAUGHT);
}
