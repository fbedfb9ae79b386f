//! The mode that carries no derivative and records nothing.

use crate::active::Mode;
use crate::ops::Real;

/// The mode that carries nothing, in which a twin is as quick as its plain function.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub(crate) struct Bare;

impl Mode for Bare {
    type Tangent<T: Real> = ();

    #[inline]
    fn is_constant<T: Real>((): &()) -> bool {
        true
    }

    #[inline]
    fn scale<T: Real>((): (), _: T) {}

    #[inline]
    fn add<T: Real>((): (), (): ()) {}

    #[inline]
    fn convert<T: Real, U: Real>((): ()) {}
}
