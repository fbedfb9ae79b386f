//! Holding a value constant on purpose. The twin is written by hand, as the macro would name it.

use std::marker::PhantomData;

use crate::active::{Active, ActiveComplex, Mode};
use crate::ops::Real;

/// Returns `value`, and in a differentiated function makes it count as a constant.
///
/// Use it for a lagged coefficient or a frozen limiter, or to pass a differentiated value to a
/// function with no twin when its derivative is meant to be dropped. It takes real and complex
/// numbers and arrays of them.
///
/// ```
/// use sparse_jacobian::{freeze, prelude::*};
///
/// #[sparse_jacobian]
/// fn lagged(x: &[f64]) -> f64 {
///     freeze(x[0]) * x[1]
/// }
///
/// let j = lagged::bind().jacobian(&[3.0, 5.0])?;
/// assert_eq!((j.indices(), j.data()), (&[1][..], &[3.0][..]));
/// # Ok::<(), sparse_jacobian::Error>(())
/// ```
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn freeze<T: Copy>(value: T) -> T {
    value
}

#[doc(hidden)]
#[allow(non_camel_case_types)]
pub struct freeze<M = ()> {
    mode: PhantomData<M>,
}

impl<M: Mode> freeze<M> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn __sj_twin<T: Frozen>(value: T) -> T {
        value.frozen()
    }
}

#[doc(hidden)]
pub use crate::__function_twin as freeze;

#[diagnostic::on_unimplemented(message = "`freeze` takes numbers and arrays of them, by value")]
pub trait Frozen {
    fn frozen(self) -> Self;
}

impl<T: Real, M: Mode> Frozen for Active<T, M> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn frozen(self) -> Self {
        Active::frozen(self)
    }
}

impl<T: Real, M: Mode> Frozen for ActiveComplex<T, M> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn frozen(self) -> Self {
        Self::new(self.re.frozen(), self.im.frozen())
    }
}

impl<T: Frozen, const N: usize> Frozen for [T; N] {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn frozen(self) -> Self {
        self.map(T::frozen)
    }
}
