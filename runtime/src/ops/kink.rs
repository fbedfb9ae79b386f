//! One-sided derivatives at the kinks of `abs`, `copysign`, `max` and `min`, for second derivatives.
//!
//! The conventional derivative 0 of `abs` at 0 would hide the curvature of `|x|²`. So second derivatives take one side
//! of the kink. All kinks take the side that one *generic direction* in input space leads to, which gives the limit of
//! the derivatives at points nearby. A *probe* is a derivative along that direction.

use super::{BinaryOp, Op, Scalar, Term, UnaryOp};

/// The component of the generic direction for this input. No small integer combination of components is zero.
pub(crate) fn probe_direction(input: usize) -> f64 {
    let mixed = (input as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let mixed = (mixed ^ mixed >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    1.0 + (mixed >> 12) as f64 / (1_u64 << 52) as f64
}

/// The argument of which `op` reads only the sign. At zero, that sign must agree with the side that kinks take.
#[inline]
pub(crate) fn sign_argument(op: Op) -> Option<usize> {
    match op {
        Op::Unary(UnaryOp::signum) => Some(0),
        Op::Binary(BinaryOp::copysign) => Some(1),
        _ => None,
    }
}

/// A number with the sign that `x` has after a small step in the generic direction, along which its derivative is
/// `probe`.
pub(crate) fn one_sided_sign<S: Scalar>(x: S, probe: S) -> S {
    let leaves_zero = Term(x).equals(0.0) * (Term(probe).less(0.0) + Term::from(0.0).less(Term(probe)));
    leaves_zero.select(|| Term(probe), || Term(x)).0
}

/// A piecewise linear operation with two pieces, chosen by the sign of a linear function of its arguments.
#[derive(Clone, Copy)]
pub(crate) struct Kink(Op);

/// A kink's operation on the side that the generic direction leads to.
pub(crate) struct KinkSide<S> {
    /// Whether the point lies on the kink, and the direction leaves it. If not, the other fields are meaningless.
    pub(crate) applies: Term<S>,
    pub(crate) partials: [Term<S>; 2],
    value: Term<S>,
}

impl Kink {
    #[inline]
    pub(crate) fn of(op: Op) -> Option<Self> {
        use BinaryOp::{copysign, max, min};
        matches!(op, Op::Unary(UnaryOp::abs) | Op::Binary(max | min | copysign)).then_some(Self(op))
    }

    /// The switching function, which is zero on the kink. Where it is positive, `a` is the result or is positive.
    #[inline]
    pub(crate) fn argument<S: Scalar>(self, [a, b]: [S; 2]) -> Term<S> {
        match self.0 {
            Op::Binary(BinaryOp::max) => Term(a) - Term(b),
            Op::Binary(BinaryOp::min) => Term(b) - Term(a),
            _ => Term(a),
        }
    }

    /// The side that the generic direction leads to. `probes` are the derivatives of the arguments along it.
    pub(crate) fn side<S: Scalar>(self, [a, b]: [S; 2], probes: [S; 2]) -> KinkSide<S> {
        let (zero, probe) = (Term::from(0.0), self.argument(probes));
        let (rises, falls) = (zero.less(probe), probe.less(0.0));
        let partials = match self.0 {
            Op::Unary(_) => [rises - falls, zero],
            Op::Binary(BinaryOp::copysign) => [(rises - falls) * Term::from(1.0).copysign(Term(b)), zero],
            _ => [rises, falls],
        };
        let value = partials[0].strong_mul(Term(a)) + partials[1].strong_mul(Term(b)) + 0.0;
        KinkSide { applies: self.argument([a, b]).equals(0.0) * (rises + falls), partials, value }
    }
}

impl<S: Scalar> KinkSide<S> {
    /// The operation's value: this side's linear function where that applies, and else `ordinary`.
    pub(crate) fn value(&self, ordinary: S) -> S {
        self.applies.select(|| self.value, || Term(ordinary)).0
    }
}
