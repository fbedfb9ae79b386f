//! Active numbers as a [`Scalar`], and the comparisons that they report to a mode that tapes.

use std::cmp::Ordering;
use std::panic::Location;

use crate::active::{Active, Mode};
use crate::ops::{Indexes, LookupArray, Op, Real, Scalar, Term};

impl<T: Real, M: Mode> Scalar for Active<T, M> {
    fn literal(value: f64) -> Self {
        Self::constant(T::of(value))
    }

    fn apply(op: Op, arguments: [Self; 3]) -> Self {
        if M::TAPES {
            return M::apply(op, arguments);
        }
        let arguments = arguments.map(M::read);
        let values = arguments.map(|argument| argument.value);
        let value = op.value(values);
        let terms = arguments.into_iter().zip(op.partials(values, value)).take(op.arity());
        Self {
            value,
            tangent: terms
                .fold(M::zero(), |sum, (argument, partial)| M::add::<T>(sum, argument.term(partial))),
        }
    }

    fn is_tiny(self) -> bool {
        self.peek().is_tiny()
    }
}

impl<T: Real, M: Mode> Indexes for Active<T, M> {
    fn look_up(self, array: &LookupArray, field: u8) -> Self {
        M::look_up(self, array, field)
    }
}

impl<T: Real, M: Mode> Term<Active<T, M>> {
    /// The outcome of this test, which is reported to the mode as a decision.
    #[track_caller]
    pub(crate) fn decided(self) -> bool {
        M::decide(self.0, Active::<T, M>::reported_site(Location::caller()));
        !self.0.value.is_zero()
    }

    pub(super) fn not(self) -> Self {
        self.equals(0.0)
    }

    pub(super) fn is_sign_negative(self) -> Self {
        Self::from(1.0).copysign(self).less(0.0)
    }

    /// Records a decision that holds only while this term keeps its current value.
    pub(super) fn pin(self, site: &'static Location<'static>) {
        let value = self.0.peek();
        let same =
            if value.is_nan() { self.equals(self).not() } else { self.equals(Term(Active::constant(value))) };
        M::decide(same.0, site);
        if value.is_zero() {
            M::decide(self.is_sign_negative().0, site);
        }
    }

    /// Compares by three decisions: whether neither is NaN, less, and greater. A `match` can steer the last two.
    #[track_caller]
    pub(super) fn order(self, other: Self, total: bool) -> Option<Ordering> {
        if !(self.equals(self) * other.equals(other)).decided() {
            return None;
        }
        let before = |a: Self, b: Self| match total {
            true => a.equals(b).select(|| b.is_sign_negative().less(a.is_sign_negative()), || a.less(b)),
            false => a.less(b),
        };
        let (less, greater) = (before(self, other), before(other, self));
        M::decide_order([less.0, greater.0], Active::<T, M>::reported_site(Location::caller()));
        greater.0.value.partial_cmp(&less.0.value)
    }
}
