//! The two modes that record a tape of partials: one of first order, and one that also records second partials.

use super::second_order::{chain_rule, product, with_slope};
use super::{SlotTangent, inner, kinks, strict, ties};
use crate::active::{Active, Callee, Mode, Tangent, Tie};
use crate::base::Site;
use crate::ops::{Op, Real, Scalar, sign_argument};

impl Tangent for SlotTangent {
    const ZERO: Self = Self::CONSTANT;
}

/// The mode that records a [`LinearTape`](super::LinearTape). For second order it needs each operation as an [`Op`].
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Linearize<const SECOND_ORDER: bool>;

impl<const SECOND_ORDER: bool> Mode for Linearize<SECOND_ORDER> {
    type Tangent<T: Real> = SlotTangent;

    const TAPES: bool = SECOND_ORDER;
    const KEEPS_RANGE: bool = true;
    const CAN_BE_STRICT: bool = true;

    /// Out of line, the twin gets a codegen unit of its own, and is compiled beside those of the other modes.
    #[inline(never)]
    fn vectorize<R>(body: impl FnOnce() -> R) -> R {
        body()
    }

    #[inline(always)]
    fn is_constant<T: Real>(link: &SlotTangent) -> bool {
        !link.varies()
    }

    #[inline]
    fn scale<T: Real>(link: SlotTangent, scale: T) -> SlotTangent {
        if scale.is_one() { link } else { link.scaled(scale.widened()) }
    }

    #[inline]
    fn add<T: Real>(a: SlotTangent, b: SlotTangent) -> SlotTangent {
        a.plus(b)
    }

    #[inline(always)]
    fn convert<T: Real, U: Real>(link: SlotTangent) -> SlotTangent {
        link
    }

    #[inline]
    fn visit(site: Site) -> bool {
        strict::visit(site)
    }

    #[inline]
    fn compare<T: Real>(sides: [Active<T, Self>; 2], is_equality: bool, site: Site) {
        strict::note_comparison(sides.map(|side| (side.value.widened(), side.tangent)), is_equality, site);
    }

    #[inline]
    fn enter_loop() -> usize {
        strict::comparisons_so_far()
    }

    #[inline]
    fn leave_loop(entry: Option<usize>) {
        strict::note_exit(entry);
    }

    #[inline(always)]
    fn order() -> Option<usize> {
        Some(1 + usize::from(SECOND_ORDER))
    }

    #[inline]
    fn detach_root<T: Real>(root: Active<T, Self>) -> Active<T, Self> {
        strict::note_root(root.tangent);
        Active::constant(root.value)
    }

    fn jacobian_of<T: Real, const N: usize>(
        function: &impl Fn([Active<T, Self>; N]) -> [Active<T, Self>; N],
        point: [Active<T, Self>; N],
        _: [Active<T, Self>; N],
    ) -> [[Active<T, Self>; N]; N] {
        inner::jacobian_of(function, point)
    }

    fn tie<T: Real>(values: &mut [Active<T, Self>], ties: &[Tie<Active<T, Self>>], decomposition: Callee) {
        if SECOND_ORDER {
            ties::write(values, ties, decomposition.site());
        }
    }

    #[inline]
    fn apply<T: Real>(op: Op, arguments: [Active<T, Self>; 3]) -> Active<T, Self> {
        let [a, b, _] = arguments;
        let (at_a, at_b) = (a.value.widened(), b.value.widened());
        let (value, tangent) = match op {
            Op::ADD => (a.value + b.value, a.tangent.plus(b.tangent)),
            Op::SUB => (a.value - b.value, a.tangent.plus(b.tangent.with_scale(-b.tangent.scale))),
            Op::MUL if !b.tangent.varies() => (a.value * b.value, a.tangent.scaled(at_b)),
            Op::MUL if !a.tangent.varies() => (a.value * b.value, b.tangent.scaled(at_a)),
            Op::MUL => (a.value * b.value, product(a.tangent, at_a, b.tangent, at_b)),
            _ => return any(op, arguments),
        };
        Active { value, tangent }
    }
}

/// Records any operation by its row of the table. Partials are computed in double precision, for its wider range.
#[inline(never)]
fn any<T: Real, M: Mode<Tangent<T> = SlotTangent>>(op: Op, arguments: [Active<T, M>; 3]) -> Active<T, M> {
    let ([a, b, c], mut values) = (arguments, arguments.map(|argument| argument.value));
    if let Some(k) = sign_argument(op).filter(|&k| values[k].is_zero() && arguments[k].tangent.varies())
        && kinks::turns_sign(arguments[k].tangent, values[k].is_sign_negative())
    {
        values[k] = -values[k];
    }
    let value = op.value(values);
    match op {
        Op::Select => return if a.value.is_zero() { c } else { b },
        Op::MulAdd => return Active { value, ..Scalar::apply(Op::ADD, [a * b, c, c]) },
        Op::WithSlope => {
            return Active { value, tangent: with_slope(a.tangent, b.tangent, c.value.widened(), c.tangent) };
        }
        Op::Unary(_) | Op::Binary(_) | Op::Lookup(_) => {}
    }
    let has_partials = op.has_partials();
    let links = [0, 1].map(|k| if has_partials[k] { arguments[k].tangent } else { SlotTangent::CONSTANT });
    if !links.iter().any(|link| link.varies()) {
        return Active::constant(value);
    }
    Active { value, tangent: chain_rule(op, values.map(T::widened), links, value.widened()) }
}
