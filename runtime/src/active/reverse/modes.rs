//! The two modes that write a tape of slopes: one of first order, and one that also notes the bends.

use super::second_order::{chain_rule, product};
use super::{Link, kinks, strict, ties};
use crate::active::{Active, Callee, Mode, Tangent, Tie};
use crate::base::Site;
use crate::ops::{Op, Real, Scalar, sign_argument};

impl Tangent for Link {
    const ZERO: Self = Self::CONSTANT;
}

/// The mode that writes a tape. That of second order has to know each operation by name.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub(crate) struct Taping<const SECOND_ORDER: bool>;

impl<const SECOND_ORDER: bool> Mode for Taping<SECOND_ORDER> {
    type Tangent<T: Real> = Link;

    const TAPES: bool = SECOND_ORDER;
    const KEEPS_RANGE: bool = true;
    const CAN_BE_STRICT: bool = true;

    #[inline(always)]
    fn is_constant<T: Real>(link: &Link) -> bool {
        !link.varies()
    }

    #[inline]
    fn scale<T: Real>(link: Link, slope: T) -> Link {
        if slope.is_one() { link } else { link.times(slope.widened()) }
    }

    #[inline]
    fn add<T: Real>(a: Link, b: Link) -> Link {
        a.plus(b)
    }

    #[inline(always)]
    fn convert<T: Real, U: Real>(link: Link) -> Link {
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
            Op::SUB => (a.value - b.value, a.tangent.plus(b.tangent.with_slope(-b.tangent.slope))),
            Op::MUL if !b.tangent.varies() => (a.value * b.value, a.tangent.times(at_b)),
            Op::MUL if !a.tangent.varies() => (a.value * b.value, b.tangent.times(at_a)),
            Op::MUL => (a.value * b.value, product(a.tangent, at_a, b.tangent, at_b)),
            _ => return any(op, arguments),
        };
        Active { value, tangent }
    }
}

/// Any operation, by the table. Its partials are computed in double precision, for the range.
#[inline(never)]
fn any<T: Real, M: Mode<Tangent<T> = Link>>(op: Op, arguments: [Active<T, M>; 3]) -> Active<T, M> {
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
        Op::Unary(_) | Op::Binary(_) => {}
    }
    let carries = op.carries();
    let links = [0, 1].map(|k| if carries[k] { arguments[k].tangent } else { Link::CONSTANT });
    if !links.iter().any(|link| link.varies()) {
        return Active::constant(value);
    }
    Active { value, tangent: chain_rule(op, values.map(T::widened), links, value.widened()) }
}
