//! The mode that computes only values, with no derivatives.

use crate::active::{Active, Mode};
use crate::ops::{Op, Real};

/// With `AS_TAPED`, values are computed by the same operations as on a tape, so they have the same bits. Without it, a
/// twin is as fast as its plain function.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub(crate) struct ValueOnly<const AS_TAPED: bool>;

impl<const AS_TAPED: bool> Mode for ValueOnly<AS_TAPED> {
    type Tangent<T: Real> = ();

    const TAPES: bool = AS_TAPED;

    fn is_constant<T: Real>((): &()) -> bool {
        true
    }

    fn scale<T: Real>((): (), _: T) {}

    fn add<T: Real>((): (), (): ()) {}

    fn convert<T: Real, U: Real>((): ()) {}

    fn order() -> Option<usize> {
        Some(0)
    }

    fn jacobian_of<T: Real, const N: usize>(
        _: &impl Fn([Active<T, Self>; N]) -> [Active<T, Self>; N],
        _: [Active<T, Self>; N],
        _: [Active<T, Self>; N],
    ) -> [[Active<T, Self>; N]; N] {
        unreachable!("no derivative is taken")
    }

    #[inline]
    fn apply<T: Real>(op: Op, [a, b, c]: [Active<T, Self>; 3]) -> Active<T, Self> {
        #[inline(never)]
        fn out_of_line<T: Real>(op: Op, a: T, b: T, c: T) -> T {
            op.value([a, b, c])
        }
        Active::constant(match op {
            Op::ADD => a.value + b.value,
            Op::SUB => a.value - b.value,
            Op::MUL => a.value * b.value,
            _ => out_of_line(op, a.value, b.value, c.value),
        })
    }
}
