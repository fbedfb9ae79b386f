//! Puts the formulas of the elementary functions inline, by running them on a number that records instructions.

use std::cell::RefCell;
use std::ops::{Add, Div, Mul, Sub};

use smallvec::smallvec;

use super::instruction::VectorOp;
use super::select::Selector;
use crate::backend::cpu::math::{Lane, LaneResult, exp, ln, sin_cos};
use crate::backend::cpu::steps::{Action, ValueList};
use crate::ir::Value;
use crate::ops::{Op, UnaryOp};

pub(super) fn has_formula(action: Action) -> bool {
    use UnaryOp::{cos, exp, ln, sin};
    matches!(action, Action::SinCos | Action::Apply(Op::Unary(exp | ln | sin | cos)))
}

/// The results of `action` on the double `argument`, if it has a formula.
pub(super) fn inline(selector: &mut Selector<'_>, action: Action, argument: Value) -> Option<ValueList> {
    let selector = RefCell::new(selector);
    let x = Spelled::Value(argument, &selector);
    let results: smallvec::SmallVec<[LaneResult<_>; 2]> = match action {
        Action::Apply(Op::Unary(UnaryOp::exp)) => smallvec![exp::<f64, _>(x)],
        Action::Apply(Op::Unary(UnaryOp::ln)) => smallvec![ln::<f64, _>(x)],
        Action::Apply(Op::Unary(UnaryOp::sin)) => smallvec![sin_cos::<f64, _>(x).0],
        Action::Apply(Op::Unary(UnaryOp::cos)) => smallvec![sin_cos::<f64, _>(x).1],
        Action::SinCos => <[_; 2]>::from(sin_cos::<f64, _>(x)).into(),
        _ => return None,
    };
    let selector = &mut *selector.borrow_mut();
    let deferred = results[0].deferred.value(selector);
    selector.defer(deferred);
    Some(results.iter().map(|result| result.value.value(selector)).collect())
}

#[derive(Clone, Copy)]
enum Spelled<'a, 'b, 'c> {
    Constant(f64),
    Value(Value, &'a RefCell<&'b mut Selector<'c>>),
}

impl Spelled<'_, '_, '_> {
    fn value(self, selector: &mut Selector<'_>) -> Value {
        match self {
            Self::Constant(number) => selector.constant(number),
            Self::Value(value, _) => value,
        }
    }

    fn of<const N: usize>(op: VectorOp, arguments: [Self; N]) -> Self {
        let shared = |each: &Self| if let &Self::Value(_, selector) = each { Some(selector) } else { None };
        let shared = arguments.iter().find_map(shared).expect("a formula folds its constants");
        let selector = &mut *shared.borrow_mut();
        let arguments = arguments.map(|argument| argument.value(selector));
        Self::Value(selector.compute(op, &arguments), shared)
    }
}

impl From<f64> for Spelled<'_, '_, '_> {
    fn from(number: f64) -> Self {
        Self::Constant(number)
    }
}

macro_rules! operators {
    ($($name:ident::$method:ident),*) => {$(
        impl $name for Spelled<'_, '_, '_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self::of(VectorOp::$name, [self, other])
            }
        }
    )*};
}

operators!(Add::add, Sub::sub, Mul::mul, Div::div);

impl Lane for Spelled<'_, '_, '_> {
    type Test = Self;

    fn fma(self, factor: impl Into<Self>, term: impl Into<Self>) -> Self {
        Self::of(VectorOp::MulAdd, [self, factor.into(), term.into()])
    }

    fn is_below(self, other: Self) -> Self {
        Self::of(VectorOp::Less, [self, other])
    }

    fn equals(self, other: Self) -> Self {
        Self::of(VectorOp::Equal, [self, other])
    }

    fn has_sign_bit(self) -> Self {
        Self::of(VectorOp::SignMask, [self])
    }

    fn both(a: Self, b: Self) -> Self {
        Self::of(VectorOp::And, [a, b])
    }

    fn unless(test: Self, exception: Self) -> Self {
        Self::of(VectorOp::AndNot, [exception, test])
    }

    fn select(test: Self, yes: Self, no: Self) -> Self {
        Self::of(VectorOp::Blend, [test, no, yes])
    }

    fn and(self, bits: u64) -> Self {
        Self::of(VectorOp::And, [self, f64::from_bits(bits).into()])
    }

    fn xor(self, other: Self) -> Self {
        Self::of(VectorOp::Xor, [self, other])
    }

    fn plus_bits(self, bits: u64) -> Self {
        Self::of(VectorOp::AddIntegers, [self, f64::from_bits(bits).into()])
    }

    fn shifted_left(self, bits: u8) -> Self {
        Self::of(VectorOp::ShiftLeft(bits), [self])
    }

    fn shifted_right(self, bits: u8) -> Self {
        Self::of(VectorOp::ShiftRight(bits), [self])
    }
}
