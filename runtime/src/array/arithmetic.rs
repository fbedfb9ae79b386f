//! The operators, element by element.

use std::ops::*;

use num_complex::Complex;

use super::raw::{Parts, Raw};
use super::symbol::{self, Yielded};
use super::{Array, Mix, Number};
use crate::active::{Active, ActiveComplex, Element};
use crate::backend::Device;
use crate::base::Error;
use crate::ir::Loops;
use crate::ir::Value;
use crate::ops::Op;
use crate::trace::Trace;

/// `op` on real or complex operands, by the formulas of `num_complex`.
pub(super) fn combine(graph: &mut Loops, op: Op, left: &[Value], right: &[Value]) -> Parts {
    let mut of = |op, a, b| graph.apply(op, &[a, b]);
    match (op, left, right) {
        (Op::MUL, &[a, b], &[c, d]) => {
            let [ac, bd, ad, bc] = [(a, c), (b, d), (a, d), (b, c)].map(|(x, y)| of(Op::MUL, x, y));
            vec![of(Op::SUB, ac, bd), of(Op::ADD, ad, bc)]
        }
        (Op::DIV, _, &[c, d]) => {
            let [cc, dd] = [c, d].map(|part| of(Op::MUL, part, part));
            let (norm, conjugate) = (of(Op::ADD, cc, dd), [c, of(Op::NEG, d, d)]);
            let product = combine(graph, Op::MUL, left, &conjugate);
            combine(graph, Op::DIV, &product, &[norm])
        }
        (Op::MUL | Op::DIV, _, &[real]) => left.iter().map(|&part| of(op, part, real)).collect(),
        (Op::MUL, &[real], _) => right.iter().map(|&part| of(op, real, part)).collect(),
        (_, &[a, b], &[c]) => vec![of(op, a, c), b],
        (_, &[a], &[c, d]) => vec![of(op, a, c), if op == Op::SUB { of(Op::NEG, d, d) } else { d }],
        _ => left.iter().zip(right).map(|(&a, &b)| of(op, a, b)).collect(),
    }
}

impl<D: Device> Raw<D> {
    #[track_caller]
    pub(super) fn binary(&self, op: Op, right: &Self) -> Result<Self, Error> {
        Self::elementwise(&[self, right], &mut |graph, values| Ok(combine(graph, op, &values[0], &values[1])))
    }
}

impl<T: Number, D: Device> Array<T, D> {
    /// A number, as an array with no axes on this one's device.
    fn number<E: Element>(&self, number: E) -> Raw<D> {
        Array::full(self.device(), [], number).raw
    }

    /// A symbol, as an array with no axes on this one's device.
    fn symbol<E: Element>(&self, symbol: impl Yielded<E::Real> + Copy) -> Raw<D> {
        let zero = self.number(E::default());
        zero.or_failed(symbol::mapped(&[&zero], &|_| symbol.parts()))
    }
}

/// Implements an operator for an array, or a reference to one, beside each kind of operand.
macro_rules! operator {
    ($trait:ident::$method:ident, $op:expr) => {
        operator!($trait::$method, $op, Array<T, D>);
        operator!($trait::$method, $op, &Array<T, D>);
    };
    ($trait:ident::$method:ident, $op:expr, $array:ty) => {
        operator!(@arrays $trait::$method, $op, $array: Array<U, D>, &Array<U, D>);
        operator!(@scalars $trait::$method, $op, $array, number:
            f32 => f32, f64 => f64, Complex<f32> => Complex<f32>, Complex<f64> => Complex<f64>);
        operator!(@scalars $trait::$method, $op, $array, symbol:
            Active<f32, Trace> => f32, Active<f64, Trace> => f64,
            ActiveComplex<f32, Trace> => Complex<f32>, ActiveComplex<f64, Trace> => Complex<f64>);
    };
    (@arrays $trait:ident::$method:ident, $op:expr, $array:ty: $($right:ty),*) => {$(
        impl<T: Mix<U>, U: Number, D: Device> $trait<$right> for $array {
            type Output = Array<T::Output, D>;

            #[track_caller]
            fn $method(self, right: $right) -> Self::Output {
                self.yields(self.raw.binary($op, &right.raw))
            }
        }
    )*};
    (@scalars $trait:ident::$method:ident, $op:expr, $array:ty, $wrap:ident: $($scalar:ty => $element:ty),*) => {$(
        impl<T: Mix<$element>, D: Device> $trait<$scalar> for $array {
            type Output = Array<T::Output, D>;

            fn $method(self, right: $scalar) -> Self::Output {
                self.yields(self.raw.binary($op, &self.$wrap::<$element>(right)))
            }
        }

        impl<T: Mix<$element>, D: Device> $trait<$array> for $scalar {
            type Output = Array<T::Output, D>;

            fn $method(self, right: $array) -> Self::Output {
                right.yields(right.$wrap::<$element>(self).binary($op, &right.raw))
            }
        }
    )*};
}

macro_rules! operators {
    ($($trait:ident::$method:ident, $assign:ident::$assign_method:ident, $op:expr;)*) => {$(
        operator!($trait::$method, $op);

        /// The array keeps its shape.
        impl<T: Number, D: Device, Right> $assign<Right> for Array<T, D>
        where
            Self: $trait<Right, Output = Self>,
        {
            #[track_caller]
            fn $assign_method(&mut self, right: Right) {
                self.assign(self.clone().$method(right));
            }
        }
    )*};
}

operators! {
    Add::add, AddAssign::add_assign, Op::ADD;
    Sub::sub, SubAssign::sub_assign, Op::SUB;
    Mul::mul, MulAssign::mul_assign, Op::MUL;
    Div::div, DivAssign::div_assign, Op::DIV;
}

impl<T: Number, D: Device> Neg for &Array<T, D> {
    type Output = Array<T, D>;

    fn neg(self) -> Self::Output {
        self.yields(Raw::elementwise(&[&self.raw], &mut |graph, values| {
            Ok(values[0].iter().map(|&part| graph.apply(Op::NEG, &[part])).collect())
        }))
    }
}

impl<T: Number, D: Device> Neg for Array<T, D> {
    type Output = Self;

    fn neg(self) -> Self {
        -&self
    }
}
