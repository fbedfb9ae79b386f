//! A partial derivative, as the operation table gives it.

use super::{Scalar, Term};

/// `factor / divisor`, kept apart because the quotient may be out of range where the derivative is not.
///
/// The derivative of `1 / u` underflows at `u = e^400`, but `du / u` and its product with `1 / u` do not.
#[derive(Clone, Copy)]
pub struct Partial<S> {
    pub factor: S,
    pub divisor: Option<S>,
}

/// A factor that lifts any subnormal number into the normal range.
pub(crate) const BOOST: f64 = (1_u128 << 64) as f64;

impl<S: Scalar> Partial<S> {
    /// The reciprocal of the divisor, and the factor. A derivative is multiplied by them in this order.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn multipliers(self) -> (Option<S>, S) {
        match self.divisor {
            Some(divisor) if divisor.is_tiny() => {
                (Some((Term(divisor) * BOOST).recip().0), (Term(self.factor) * BOOST).0)
            }
            divisor => (divisor.map(|divisor| Term(divisor).recip().0), self.factor),
        }
    }

    /// The chain rule: `derivative` times this partial, with strong-zero products.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn chain(self, derivative: S) -> S {
        let ((inverse, factor), derivative) = (self.multipliers(), Term(derivative));
        inverse.map_or(derivative, |inverse| derivative.strong_mul(Term(inverse))).strong_mul(Term(factor)).0
    }
}

impl<S> From<S> for Partial<S> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn from(factor: S) -> Self {
        Self { factor, divisor: None }
    }
}

impl<S: Scalar> Term<S> {
    /// The partial `self / divisor`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn over(self, divisor: Self) -> Partial<S> {
        Partial { factor: self.0, divisor: Some(divisor.0) }
    }
}
