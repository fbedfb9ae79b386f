//! The mode that only computes values, by the same operations as a tape.

use crate::active::{Active, Mode};
use crate::ops::{Op, Real};

#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub(crate) struct Values;

impl Mode for Values {
    type Tangent<T: Real> = ();

    const TAPES: bool = true;

    fn is_constant<T: Real>((): &()) -> bool {
        true
    }

    fn scale<T: Real>((): (), _: T) {}

    fn add<T: Real>((): (), (): ()) {}

    fn convert<T: Real, U: Real>((): ()) {}

    #[inline(never)]
    fn apply<T: Real>(op: Op, [a, b, c]: [Active<T, Self>; 3]) -> Active<T, Self> {
        Active::constant(op.value([a.value, b.value, c.value]))
    }
}
