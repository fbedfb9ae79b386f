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
