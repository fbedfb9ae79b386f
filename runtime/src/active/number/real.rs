//! The number that stands for a float in a twin.

use std::fmt;
use std::panic::Location;

use crate::active::{Callee, Mode, Tangent};
use crate::ops::table::{Binary, Unary};
use crate::ops::{BOOST, Op, Partial, Real, Term, table};

/// A float with whatever the mode `M` carries along.
#[derive(Clone, Copy)]
pub struct Active<T: Real, M: Mode> {
    pub(crate) value: T,
    pub(crate) tangent: M::Tangent<T>,
}

impl<T: Real, M: Mode> Active<T, M> {
    /// A number with no derivative.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn constant(value: T) -> Self {
        Self { value, tangent: Tangent::ZERO }
    }

    /// A result whose partials with respect to its arguments were worked out elsewhere, in a mode that does not tape.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub(crate) fn with_slopes<const N: usize>(value: T, terms: [(Self, T); N]) -> Self {
        assert!(!M::TAPES, "a tape needs each operation by name");
        Self::is_strict_here();
        let mut tangent = M::zero();
        for (k, (argument, partial)) in terms.into_iter().enumerate() {
            let term = M::scale(M::read(argument).tangent, partial);
            tangent = if k == 0 { term } else { M::add(tangent, term) };
        }
        Self { value, tangent }
    }

    /// The same value, with the derivative of `argument` times `slope` added to its derivative. The derivative of
    /// `slope` matters only at second order.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub(crate) fn with_slope(self, argument: Self, slope: Self) -> Self {
        Self::is_strict_here();
        if M::TAPES {
            return M::apply(Op::WithSlope, [self, argument, slope]);
        }
        let (own, term) = (M::read(self), M::scale(M::read(argument).tangent, slope.peek()));
        Self { tangent: M::add::<T>(own.tangent, term), ..own }
    }

    /// The value, for a caller that accounts for the derivative itself.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn peek(self) -> T {
        M::read(self).value
    }

    /// The value, for a decision.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub(crate) fn observed(&self) -> T {
        self.observed_at(Location::caller())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn observed_at(&self, site: &'static Location<'static>) -> T {
        let (number, site) = (M::read(*self), Self::reported_site(site));
        if M::TAPES {
            Term(number).pin(site);
        } else {
            M::observe::<T>(&number.tangent, site);
        }
        number.value
    }

    /// The line that a recording names for a decision at `site`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn reported_site(site: &'static Location<'static>) -> &'static Location<'static> {
        if M::EXPLORES { crate::active::caller::users_line(site) } else { site }
    }

    /// The value, to be turned into an integer.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub(crate) fn counted(&self) -> T {
        M::count(M::read(*self));
        // Adding zero turns -0 into +0, so that a tape need not pin the sign of a zero.
        if M::TAPES { (self.trunc() + T::zero()).observed() } else { self.observed() }
    }

    /// The value, for a callee that has no twin. Losing a derivative that way fails the evaluation.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn lowered(&self, callee: Callee) -> T {
        let number = M::read(*self);
        if !M::is_constant::<T>(&number.tangent) && M::is_taken() {
            callee.drops_a_derivative();
        }
        if M::TAPES {
            M::lower::<T>(&number.tangent, callee);
        }
        number.observed_at(callee.site())
    }

    /// Notes that plain code has computed with the value and supplied the derivative. A tape is then valid only at this
    /// value.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn passed_to_opaque(&self, callee: Callee) {
        if M::TAPES && M::EXPLORES {
            if M::is_taken() {
                M::lower::<T>(&M::read(*self).tangent, callee);
            }
            self.observed_at(callee.site());
        }
    }

    /// The same value, held constant.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn frozen(self) -> Self {
        self.unary::<table::freeze>()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub(crate) fn converted<U: Real>(self) -> Active<U, M> {
        let narrows = M::TAPES && size_of::<U>() < size_of::<T>();
        let number = if narrows { self.unary::<table::narrow>() } else { M::read(self) };
        Active { value: U::of(number.value.widened()), tangent: M::convert::<T, U>(number.tangent) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn operation(body: impl FnOnce() -> Self) -> Self {
        #[inline(never)]
        fn out_of_line<R>(body: impl FnOnce() -> R) -> R {
            body()
        }
        if M::COMPACT { out_of_line(body) } else { body() }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn term(self, partial: Option<Partial<T>>) -> M::Tangent<T> {
        let (inverse, factor) = match partial {
            Some(partial) if M::KEEPS_RANGE => partial.multipliers(),
            Some(Partial { factor, divisor }) => (divisor.map(T::recip), factor),
            None => return M::step::<T>(self.tangent),
        };
        match inverse {
            Some(inverse) => M::scale(M::scale(self.tangent, inverse), factor),
            None => M::scale(self.tangent, factor),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub(super) fn unary<R: Unary>(self) -> Self {
        if R::OP != Op::NEG {
            Self::is_strict_here();
        }
        if M::TAPES {
            return M::apply(R::OP, [self; 3]);
        }
        Self::operation(
            #[cfg_attr(not(debug_assertions), inline(always))]
            move || {
                let x = M::read(self);
                let value = R::value(x.value);
                Self { value, tangent: x.term(R::partial(x.value, value)) }
            },
        )
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub(super) fn binary<R: Binary>(self, other: Self) -> Self {
        let (a, b) = Self::strict_operands(R::OP, self, other);
        if M::TAPES && R::OP == Op::DIV && b.value.is_subnormal() && M::is_constant::<T>(&b.tangent) {
            // A kernel may load its constants, and then cannot tell that this one's reciprocal overflows.
            let [a, b] = [a, b].map(|x| M::apply(Op::MUL, [x, Self::constant(T::of(BOOST)), x]));
            return M::apply(Op::DIV, [a, b, b]);
        }
        if M::TAPES {
            return M::apply(R::OP, [a, b, b]);
        }
        Self::operation(
            #[cfg_attr(not(debug_assertions), inline(always))]
            move || {
                let (a, b) = (M::read(a), M::read(b));
                let value = R::value(a.value, b.value);
                let left = a.term(R::left(a.value, b.value, value));
                let right = b.term(R::right(a.value, b.value, value));
                Self { value, tangent: M::add::<T>(left, right) }
            },
        )
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub(super) fn with_constant_right<R: Binary>(self, b: T) -> Self {
        if M::TAPES {
            return self.binary::<R>(Self::constant(b));
        }
        let (a, _) = Self::strict_operands(R::OP, self, Self::constant(b));
        Self::operation(
            #[cfg_attr(not(debug_assertions), inline(always))]
            move || {
                let a = M::read(a);
                let value = R::value(a.value, b);
                Self { value, tangent: a.term(R::left(a.value, b, value)) }
            },
        )
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub(crate) fn with_constant_left<R: Binary>(self, a: T) -> Self {
        if M::TAPES {
            return Self::constant(a).binary::<R>(self);
        }
        let (_, b) = Self::strict_operands(R::OP, Self::constant(a), self);
        Self::operation(
            #[cfg_attr(not(debug_assertions), inline(always))]
            move || {
                let b = M::read(b);
                let value = R::value(a, b.value);
                Self { value, tangent: b.term(R::right(a, b.value, value)) }
            },
        )
    }
}

impl<T: Real, M: Mode> Default for Active<T, M> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn default() -> Self {
        Self::constant(T::zero())
    }
}

macro_rules! formats_as_its_value {
    ($($format:ident),*) => {$(
        impl<T: Real, M: Mode> fmt::$format for Active<T, M> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::$format::fmt(&self.peek(), f)
            }
        }
    )*};
}

formats_as_its_value!(Debug, Display, LowerExp, UpperExp);
