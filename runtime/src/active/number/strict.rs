//! The reports that operations make to a [strict](crate::Options::strict) run.

use std::panic::Location;

use crate::active::{Active, Mode};
use crate::ops::{BinaryOp, Op, Real};

impl<T: Real, M: Mode> Active<T, M> {
    /// Whether the run is strict. If so, records the caller's line as that of the next operation.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub(super) fn is_strict_here() -> bool {
        M::CAN_BE_STRICT && M::visit(Location::caller())
    }

    /// The operands of `op`. In a strict run, one that has no effect here or nearby becomes a constant, so that its
    /// zero partial is not taken for a computed one.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub(super) fn strict_operands(op: Op, a: Self, b: Self) -> (Self, Self) {
        use BinaryOp::{add, div, max, min, mul, powf, sub};
        let (Op::Binary(op), true) = (op, M::CAN_BE_STRICT) else { return (a, b) };
        let is_plain = matches!(op, add | sub) || (op == mul && (a.value * b.value).is_normal());
        if is_plain || !Self::is_strict_here() {
            return (a, b);
        }
        let is_zero = |x: Self| x.value.is_zero() && M::is_constant::<T>(&x.tangent);
        let idle = match op {
            max => [a.value < b.value, b.value < a.value],
            min => [a.value > b.value, b.value > a.value],
            mul | div | powf => [is_zero(b) && op != div, is_zero(a)],
            _ => [false; 2],
        };
        let operand = |x: Self, is_idle: bool| if is_idle { Self::constant(x.value) } else { x };
        (operand(a, idle[0]), operand(b, idle[1]))
    }
}
