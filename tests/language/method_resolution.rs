//! A call in a twin must reach the method that it reaches in the plain function.

use sparse_jacobian::prelude::*;

use crate::oracle::*;

const POINTS: [[f64; 3]; 2] = [[0.6, 1.3, 0.8], [1.9, 0.7, 1.4]];

#[differentiable]
trait Tilted {
    fn at(&self, t: f64) -> f64;
}

#[differentiable]
struct Ramp(f64);

#[differentiable]
impl Ramp {
    fn at(&self, t: f64) -> f64 {
        self.0 * t
    }
}

#[differentiable]
impl Tilted for Ramp {
    fn at(&self, t: f64) -> f64 {
        self.0 + t * t
    }
}

#[sparse_jacobian]
fn hidden(x: &[f64]) -> Vec<f64> {
    let (ramp, fixed) = (Ramp(x[0]), Ramp(2.0));
    vec![ramp.at(x[1]), Tilted::at(&ramp, x[1]), fixed.at(x[2]), Tilted::at(&fixed, x[2])]
}

#[test]
fn an_inherent_method_hides_that_of_a_trait() {
    agrees(&hidden::bind(), hidden, &POINTS);
}

#[differentiable]
trait Sampled<Out> {
    fn sample(&self, t: f64) -> Out;
}

#[differentiable]
impl Sampled<f64> for Ramp {
    fn sample(&self, t: f64) -> f64 {
        self.0 * t
    }
}

#[differentiable]
impl Sampled<(f64, f64)> for Ramp {
    fn sample(&self, t: f64) -> (f64, f64) {
        (self.0 + t, t * t)
    }
}

#[sparse_jacobian]
fn sampled(x: &[f64]) -> Vec<f64> {
    let one: f64 = Ramp(x[0]).sample(x[1]);
    let (sum, square): (f64, f64) = Ramp(2.0).sample(x[2]);
    vec![one, sum * square]
}

#[test]
fn the_result_may_choose_among_the_impls_of_a_trait() {
    agrees(&sampled::bind(), sampled, &POINTS);
}

#[differentiable]
trait Profile {
    fn height(&self, t: f64) -> f64;

    fn middle(&self, a: f64, b: f64) -> f64 {
        self.height(0.5 * (a + b))
    }
}

#[differentiable]
struct Dome(f64);

#[differentiable]
impl Profile for Dome {
    fn height(&self, t: f64) -> f64 {
        self.0 * t * t
    }

    fn middle(&self, a: f64, b: f64) -> f64 {
        a + b
    }
}

#[differentiable]
impl<P: Profile> Profile for Box<P> {
    fn height(&self, t: f64) -> f64 {
        (**self).height(t)
    }
}

#[differentiable]
struct Step(f64);

#[differentiable]
impl Profile for Step {
    fn height(&self, t: f64) -> f64 {
        t
    }
}

impl Step {
    fn height(&self, t: f64) -> f64 {
        100.0 * self.0 * t
    }
}

mod elsewhere {
    use super::Step;

    #[sparse_jacobian::differentiable]
    impl Step {
        pub fn middle(&self, a: f64, b: f64) -> f64 {
            self.0 * a * b
        }
    }
}

#[sparse_jacobian]
fn shadowed(x: &[f64], form: usize) -> Vec<f64> {
    let boxed = Box::new(Dome(2.0));
    vec![match form {
        0 => Step(2.0).height(x[0]),
        1 => Step(x[1]).height(x[0]),
        2 => Step(x[1]).middle(x[0], 1.0),
        _ => boxed.middle(x[0], x[1]) + Step(2.0).middle(x[0], x[2]),
    }]
}

#[test]
fn a_call_reaches_the_method_that_the_plain_code_does_or_fails() {
    for form in 0..3 {
        let error = shadowed::bind(form).prepare(&POINTS[0]).err().unwrap();
        assert!(matches!(error, sparse_jacobian::Error::DerivativeDropped { .. }), "{error}");
    }
    agrees(&shadowed::bind(3), |x| shadowed(x, 3), &POINTS);
}
