//! Marked traits behind `dyn`, and their impls that have no attribute.

use sparse_jacobian::prelude::*;

use crate::oracle::*;

const POINTS: [[f64; 3]; 2] = [[0.6, 1.3, 0.8], [1.9, 0.7, 1.4]];

#[differentiable]
trait Device: Send {
    fn current(&self, volts: f64) -> f64;

    fn stamp(&self, volts: &[f64], residual: &mut [f64]) {
        residual[0] += self.current(volts[0] - volts[1]);
    }
}

struct Resistor(f64);
struct Diode;
struct Unmarked;

#[differentiable]
impl Device for Resistor {
    fn current(&self, volts: f64) -> f64 {
        volts / self.0
    }
}

#[differentiable]
impl Device for Diode {
    fn current(&self, volts: f64) -> f64 {
        if volts > 0.0 { volts.exp_m1() } else { 0.0 }
    }
}

impl Device for Unmarked {
    fn current(&self, volts: f64) -> f64 {
        volts
    }
}

#[sparse_jacobian(wrt = x)]
fn circuit(x: &[f64], devices: &[Box<dyn Device>]) -> Vec<f64> {
    let mut residual = vec![0.0; devices.len()];
    for (index, device) in devices.iter().enumerate() {
        device.stamp(&x[index..], &mut residual[index..]);
        residual[index] *= device.current(x[2]);
    }
    residual
}

#[test]
fn an_object_answers_in_every_mode() {
    let devices: [Box<dyn Device>; 2] = [Box::new(Resistor(2.0)), Box::new(Diode)];
    let (f, x) = (circuit::bind(&devices), &POINTS[0]);
    agrees(&f, |x| circuit(x, &devices), &POINTS);
    let gradient = |x: &[f64]| f.vjp(x, &[1.0, 2.0]).unwrap();
    let plan = f.prepare_lagrangian(x, &[1.0, 2.0], Default::default()).unwrap();
    assert_close(&dense(plan.hessian()), &differences(&gradient, x), 1e-7);
}

#[test]
fn an_impl_with_no_attribute_drops_no_derivative() {
    let error = circuit::bind(&[Box::new(Unmarked)]).prepare(&POINTS[0]).err().unwrap();
    assert!(matches!(error, sparse_jacobian::Error::DerivativeDropped { callee: "stamp", .. }), "{error}");
}

struct Overriding;

impl Device for Overriding {
    fn current(&self, _: f64) -> f64 {
        0.0
    }

    fn stamp(&self, _: &[f64], residual: &mut [f64]) {
        residual[0] = 1.0;
    }
}

#[sparse_jacobian]
fn stamped(x: &[f64], y: &mut [f64]) {
    Overriding.stamp(&[1.0, 2.0], y);
    y[0] *= x[0];
}

#[test]
fn a_provided_method_never_stands_in_for_one_with_no_twin() {
    let error = stamped::bind().outputs(1).prepare(&[1.0]).err().unwrap();
    assert!(matches!(error, sparse_jacobian::Error::DerivativeDropped { callee: "stamp", .. }), "{error}");
}
