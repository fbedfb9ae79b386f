//! Operations as data, for tapes and kernels.

use std::fmt;

pub use super::table::{BinaryOp, UnaryOp};
use super::{Partial, Real, Scalar, Term};

/// A row of the operation table, a look-up, or an operation on three numbers.
///
/// There is no boolean: a test is 1 where it holds and 0 where it does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Unary(UnaryOp),
    Binary(BinaryOp),
    /// `a * b + c`, rounded once.
    MulAdd,
    /// The second argument where the first is not zero, and else the third.
    Select,
    /// The first argument, with the second's derivative times the third added to its derivative. Lowering removes it.
    WithSlope,
    /// The number at the argument plus this offset in the [pool](super::LookupPool) of constant arrays.
    Lookup(u8),
}

impl Op {
    pub const ADD: Self = Self::Binary(BinaryOp::add);
    pub const SUB: Self = Self::Binary(BinaryOp::sub);
    pub const MUL: Self = Self::Binary(BinaryOp::mul);
    /// The strong-zero product of the chain rule: `a * b`, but +0 where that is NaN and a factor is zero.
    pub const STRONG_MUL: Self = Self::Binary(BinaryOp::strong_mul);
    pub const DIV: Self = Self::Binary(BinaryOp::div);
    pub const EQUALS: Self = Self::Binary(BinaryOp::equals);
    pub const NEG: Self = Self::Unary(UnaryOp::neg);

    #[inline]
    pub fn arity(self) -> usize {
        match self {
            Self::Unary(_) | Self::Lookup(_) => 1,
            Self::Binary(_) => 2,
            Self::MulAdd | Self::Select | Self::WithSlope => 3,
        }
    }

    /// A unique code for this operation.
    #[inline]
    pub fn number(self) -> u32 {
        match self {
            Self::MulAdd => 0,
            Self::Select => 1,
            Self::WithSlope => 2,
            Self::Unary(op) => 3 + 3 * op as u32,
            Self::Binary(op) => 4 + 3 * op as u32,
            Self::Lookup(field) => 5 + 3 * u32::from(field),
        }
    }

    /// The operation with this [`number`](Self::number).
    pub fn numbered(number: u32) -> Self {
        match number as usize {
            0 => Self::MulAdd,
            1 => Self::Select,
            2 => Self::WithSlope,
            number if number % 3 == 0 => Self::Unary(UnaryOp::ALL[number / 3 - 1]),
            number if number % 3 == 1 => Self::Binary(BinaryOp::ALL[number / 3 - 1]),
            number => Self::Lookup((number / 3 - 1) as u8),
        }
    }

    /// Whether its [value](Self::value) follows from its arguments alone.
    #[inline]
    pub fn is_foldable(self) -> bool {
        !matches!(self, Self::Lookup(_))
    }

    #[inline]
    pub fn value<T: Real>(self, [a, b, c]: [T; 3]) -> T {
        match self {
            Self::Unary(op) => op.value(a),
            Self::Binary(op) => op.value(a, b),
            Self::MulAdd => a.mul_add(b, c),
            Self::Select => a.select(|| b, || c),
            Self::WithSlope => a,
            Self::Lookup(_) => unreachable!("only the owner of the pool evaluates a look-up"),
        }
    }

    /// The partial derivative by each argument, given the result `y`. It is `None` where the table says `flat`.
    #[inline]
    pub fn partials<S: Scalar>(self, [a, b, c]: [S; 3], y: S) -> [Option<Partial<S>>; 3] {
        match self {
            Self::Unary(op) => [op.partial(a, y), None, None],
            Self::Binary(op) => {
                let [left, right] = op.partials(a, b, y);
                [left, right, None]
            }
            Self::MulAdd => [b, a, S::literal(1.0)].map(|partial| Some(partial.into())),
            Self::Select => {
                let share = |yes: f64, no: f64| Some(Term(a).select(|| yes, || no).0.into());
                [None, share(1.0, 0.0), share(0.0, 1.0)]
            }
            Self::WithSlope => [Some(S::literal(1.0).into()), Some(c.into()), None],
            Self::Lookup(_) => [None; 3],
        }
    }

    /// Whether the result may need more digits than the arguments have.
    pub fn rounds(self) -> bool {
        use BinaryOp::{at_most, copysign, equals, less, max, min};
        use UnaryOp::{abs, freeze, narrow, neg};
        !matches!(
            self,
            Self::Select
                | Self::WithSlope
                | Self::Lookup(_)
                | Self::Unary(abs | freeze | narrow | neg)
                | Self::Binary(at_most | copysign | equals | less | max | min)
        )
    }

    /// Which arguments pass their derivative on.
    #[inline]
    pub fn has_partials(self) -> [bool; 3] {
        self.partials([NoValue; 3], NoValue).map(|partial| partial.is_some())
    }
}

/// A scalar for asking only which partials exist.
#[derive(Clone, Copy)]
struct NoValue;

impl Scalar for NoValue {
    #[inline]
    fn literal(_: f64) -> Self {
        Self
    }

    #[inline]
    fn apply(_: Op, _: [Self; 3]) -> Self {
        Self
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unary(op) => write!(f, "{op:?}"),
            Self::Binary(op) => write!(f, "{op:?}"),
            Self::MulAdd => f.write_str("mul_add"),
            Self::Select => f.write_str("select"),
            Self::WithSlope => f.write_str("with_slope"),
            Self::Lookup(field) => write!(f, "lookup.{field}"),
        }
    }
}
