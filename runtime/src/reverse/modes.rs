//! The two modes that write a tape of slopes: one of first order, and one that also notes the bends.

use super::partials::{Jet, PAIRS};
use super::tape::{Bend, Step, current};
use crate::number::{Active, Mode, Op, Real, Scalar};
use crate::run::{Stamped, check_thread};

/// A derivative, as a multiple of that of a slot. So an operation on one number needs no step of its own.
#[derive(Clone, Copy)]
pub(crate) struct Link {
    slot: Stamped,
    pub(super) slope: f64,
}

impl Link {
    const CONSTANT: Self = Self { slot: Stamped::common(0), slope: 1.0 };

    #[inline(always)]
    fn to(slot: u32) -> Self {
        Self { slot: Stamped::own(slot), slope: 1.0 }
    }

    /// One for the run in progress.
    #[inline]
    pub(crate) fn input(number: u32) -> Self {
        Self::to(1 + number)
    }

    /// One from another run halts this one.
    #[inline(always)]
    pub(super) fn slot(self) -> u32 {
        self.slot.checked(!self.varies())
    }

    #[inline(always)]
    fn varies(self) -> bool {
        self.slot.unchecked() != 0
    }

    #[inline(always)]
    fn times(self, slope: impl Real) -> Self {
        Self { slope: super::sweep::times(self.slope, slope.widened()), ..self }
    }

    #[inline]
    fn plus(self, other: Self) -> Self {
        match (self.varies(), other.varies()) {
            (_, false) => self,
            (false, _) => other,
            _ if self.slot == other.slot => Self { slope: self.slope + other.slope, ..self },
            _ => step(self, other),
        }
    }
}

/// A new slot for the sum of two derivatives. Even a constant one must have the stamp of this run.
#[inline]
fn step(a: Link, b: Link) -> Link {
    current(|tape| {
        // Without nalgebra these numbers are not `Send`, and the check would be wasted.
        if cfg!(feature = "nalgebra") {
            check_thread(tape.inputs > 0);
        }
        let from = [a.slot.unchecked(), b.slot.unchecked()];
        let slot = tape.write_step(Step { from, slopes: [a.slope, b.slope] });
        Link { slot: tape.audit.derive([a.slot, b.slot], slot), slope: 1.0 }
    })
}

/// Notes the term `coefficient * a * b` of `result`, whose step has read both.
#[inline]
fn bend(result: Link, [a, b]: [Link; 2], coefficient: impl Real) {
    let coefficient = a.times(coefficient).times(b.slope).slope;
    let (result, factors) = (result.slot.unchecked(), [a.slot.unchecked(), b.slot.unchecked()]);
    current(|tape| tape.write_bend(Bend { result, factors, coefficient }));
}

/// The mode that writes a tape. That of second order has to know each operation by name.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub(crate) struct Taping<const SECOND_ORDER: bool>;

impl<const SECOND_ORDER: bool> Mode for Taping<SECOND_ORDER> {
    type Tangent<T: Real> = Link;

    const TAPES: bool = SECOND_ORDER;

    #[inline(always)]
    fn zero<T: Real>() -> Link {
        Link::CONSTANT
    }

    #[inline(always)]
    fn is_constant<T: Real>(link: &Link) -> bool {
        !link.varies()
    }

    #[inline]
    fn scale<T: Real>(link: Link, slope: T) -> Link {
        if slope.is_one() { link } else { link.times(slope) }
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
    fn apply<T: Real>(op: Op, arguments: [Active<T, Self>; 3]) -> Active<T, Self> {
        let [a, b, _] = arguments;
        let (value, tangent) = match op {
            Op::ADD => (a.value + b.value, a.tangent.plus(b.tangent)),
            Op::SUB => (a.value - b.value, a.tangent.plus(Link { slope: -b.tangent.slope, ..b.tangent })),
            Op::MUL if !b.tangent.varies() => (a.value * b.value, a.tangent.times(b.value)),
            Op::MUL if !a.tangent.varies() => (a.value * b.value, b.tangent.times(a.value)),
            Op::MUL => (a.value * b.value, product(a.tangent, a.value, b.tangent, b.value)),
            _ => return any(op, arguments),
        };
        Active { value, tangent }
    }
}

#[inline(never)]
fn product<T: Real>(a: Link, at_a: T, b: Link, at_b: T) -> Link {
    let result = step(a.times(at_b), b.times(at_a));
    bend(result, [a, b], 1.0);
    result
}

/// Any operation, by the table.
#[inline(never)]
fn any<T: Real, M: Mode<Tangent<T> = Link>>(op: Op, arguments: [Active<T, M>; 3]) -> Active<T, M> {
    let ([a, b, c], values) = (arguments, arguments.map(|argument| argument.value));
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
    let slopes = Jet::slopes(op, values, links.map(Link::varies), value);
    let [left, right] = [0, 1].map(|k| match slopes[k] {
        Some(slope) if links[k].varies() => links[k].times(slope.value),
        _ => Link::to(0),
    });
    let mut result = None;
    for [first, second] in PAIRS.into_iter().filter(|&[first, _]| links[first].varies()) {
        if let Some(partial) = slopes[first].and_then(|slope| slope.partials[second]) {
            let coefficient = if first == second { partial * T::of(0.5) } else { partial };
            bend(
                *result.get_or_insert_with(|| step(left, right)),
                [links[first], links[second]],
                coefficient,
            );
        }
    }
    Active { value, tangent: result.unwrap_or_else(|| left.plus(right)) }
}
