//! Marked traits, on constants and on values that hold unknowns.

use sparse_jacobian::prelude::*;

use crate::oracle::*;

const POINTS: [[f64; 3]; 2] = [[0.6, 1.3, 0.8], [1.9, 0.7, 1.4]];

mod curves {
    #[sparse_jacobian::differentiable]
    pub trait Curve: Sized + std::fmt::Debug {
        const DEGREE: usize;

        fn at(&self, t: f64) -> f64;
        fn scaled(&self, by: f64) -> Self;
        fn shift(&mut self, by: f64);

        fn start(&self) -> f64 {
            self.at(0.0)
        }

        fn halves(&self, by: f64) -> (Self, Self) {
            (self.scaled(by), self.scaled(1.0 - by))
        }

        fn ground(&mut self) {
            self.shift(-self.start());
        }
    }

    #[sparse_jacobian::differentiable]
    pub trait Smooth: Curve {
        type Slope: Curve;

        fn slope(&self) -> Self::Slope;

        fn steepness(&self, t: f64) -> f64 {
            let slope = self.slope();
            slope.at(t).hypot(slope.start()) + self.at(t)
        }
    }

    #[sparse_jacobian::differentiable]
    pub trait Square {
        fn squared(self) -> Self;
    }

    #[sparse_jacobian::differentiable]
    impl Square for f64 {
        fn squared(self) -> f64 {
            self * self
        }
    }
}

use curves::{Curve, Smooth, Square};

#[differentiable]
#[derive(Clone, Copy, Debug)]
struct Line {
    offset: f64,
    rise: f64,
}

#[differentiable]
impl Line {
    /// It hides the trait's.
    fn start(&self) -> f64 {
        self.offset + 10.0 * self.rise
    }
}

#[differentiable]
impl Curve for Line {
    const DEGREE: usize = 1;

    fn at(&self, t: f64) -> f64 {
        self.offset + self.rise * t
    }

    fn scaled(&self, by: f64) -> Line {
        Line { offset: by * self.offset, rise: by * self.rise }
    }

    fn shift(&mut self, by: f64) {
        self.offset += by;
    }
}

#[differentiable]
impl Smooth for Line {
    type Slope = Line;

    fn slope(&self) -> Line {
        Line { offset: self.rise.squared(), rise: 0.0 }
    }
}

#[differentiable]
fn spread<C: Curve>(curve: &C, t: f64) -> f64 {
    curve.at(t) - curve.start() * C::DEGREE as f64
}

#[differentiable]
fn doubled(curve: impl Smooth, t: f64) -> f64 {
    curve.scaled(2.0 * t).steepness(t)
}

#[sparse_jacobian]
fn curved(x: &[f64]) -> Vec<f64> {
    let (line, fixed) = (Line { offset: x[0], rise: x[1] }, Line { offset: 1.0, rise: 2.0 });
    let mut moved = line.scaled(x[2]);
    moved.ground();
    vec![
        line.start() + line.steepness(x[2]),
        line.halves(x[2]).1.at(1.0) + moved.at(x[0]),
        fixed.scaled(x[0]).at(x[1]) + fixed.halves(x[2]).0.rise,
        spread(&line, x[2]) + spread(&fixed, x[0]),
        doubled(line, x[2]) + x[1].squared(),
    ]
}

#[test]
fn a_twin_type_has_provided_methods_and_meets_bounds() {
    agrees(&curved::bind(), curved, &POINTS);
}

#[differentiable]
trait Dynamics<State> {
    type Power;

    fn rate(&self, time: f64, state: &State, out: &mut State);
    fn power(&self, state: &State) -> Self::Power;
}

struct Drag(f64);

#[differentiable]
impl Dynamics<[f64; 2]> for Drag {
    type Power = f64;

    fn rate(&self, time: f64, state: &[f64; 2], out: &mut [f64; 2]) {
        *out = [state[1], time - self.0 * state[1] * state[0]];
    }

    fn power(&self, state: &[f64; 2]) -> Self::Power {
        self.0 * state[1].powi(3)
    }
}

#[differentiable]
fn stepped<D: Dynamics<[f64; 2], Power = f64>>(dynamics: &D, state: [f64; 2], step: f64) -> f64 {
    let mut rate = [0.0; 2];
    dynamics.rate(step, &state, &mut rate);
    state[0] + step * rate[1] + dynamics.power(&state)
}

#[differentiable]
trait Pairing<Other = Self> {
    fn paired(&self, other: &Other) -> Self;
}

#[differentiable]
impl Pairing for Line {
    fn paired(&self, other: &Self) -> Self {
        self.scaled(other.rise)
    }
}

#[differentiable]
impl Pairing<f64> for Line {
    fn paired(&self, other: &f64) -> Self {
        self.scaled(*other)
    }
}

#[sparse_jacobian]
fn generic(x: &[f64]) -> Vec<f64> {
    let line = Line { offset: x[0], rise: x[1] };
    vec![
        stepped(&Drag(0.3), [x[0], x[1]], x[2]),
        Drag(2.0).power(&[x[0], x[2]]),
        line.paired(&line).paired(&x[2]).offset,
    ]
}

#[test]
fn a_trait_may_have_parameters_and_associated_types() {
    agrees(&generic::bind(), generic, &POINTS);
}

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

trait System<State> {
    fn system(&self, state: &State, out: &mut State);
}

#[differentiable]
impl System<[f64; 1]> for Drag {
    fn system(&self, state: &[f64; 1], out: &mut [f64; 1]) {
        out[0] = self.0 * state[0].sin();
    }
}

#[differentiable]
struct Feet(f64);

#[differentiable]
struct Metres(f64);

#[differentiable]
impl From<Feet> for Metres {
    fn from(feet: Feet) -> Self {
        Self(0.3048 * feet.0)
    }
}

#[differentiable]
impl<T: Into<Metres>> std::ops::BitXor<T> for Metres {
    type Output = f64;

    #[allow(clippy::suspicious_arithmetic_impl, reason = "it is a wedge product")]
    fn bitxor(self, other: T) -> f64 {
        self.0 * other.into().0
    }
}

#[sparse_jacobian]
fn foreign(x: &[f64]) -> Vec<f64> {
    let mut out = [0.0];
    Drag(2.0).system(&[x[2]], &mut out);
    vec![out[0], Metres(x[0]) ^ Feet(x[1]), Metres(2.0) ^ Metres(x[2])]
}

#[test]
fn the_trait_of_another_crate_needs_no_attribute() {
    agrees(&foreign::bind(), foreign, &POINTS);
}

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
trait Yearly {
    type Amount: Copy;

    fn interest(&self, amount: &Self::Amount, rate: f64) -> Self::Amount;
}

#[differentiable]
trait Monthly {
    type Amount: Copy;

    fn interest(&self, amount: &Self::Amount, rate: f64) -> Self::Amount;
}

#[differentiable]
struct Bank(f64);

#[differentiable]
impl Yearly for Bank {
    type Amount = Line;

    fn interest(&self, amount: &Line, rate: f64) -> Line {
        amount.scaled(self.0 * rate)
    }
}

#[differentiable]
impl Monthly for Bank {
    type Amount = Line;

    fn interest(&self, amount: &Line, rate: f64) -> Line {
        amount.scaled(self.0 * rate / 12.0)
    }
}

#[sparse_jacobian]
fn banked(x: &[f64]) -> Vec<f64> {
    let (bank, amount) = (Bank(x[0]), Line { offset: x[1], rise: 1.0 });
    vec![Yearly::interest(&bank, &amount, x[2]).offset, Monthly::interest(&bank, &amount, x[2]).offset]
}

#[test]
fn two_traits_may_share_the_name_of_a_method() {
    agrees(&banked::bind(), banked, &POINTS);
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
