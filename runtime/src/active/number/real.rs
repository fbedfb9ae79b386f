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

    /// The term of the chain rule for this argument.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn term(mut self, partial: Option<Partial<T>>) -> M::Tangent<T> {
        self.chain(partial);
        self.tangent
    }

    /// Turns the tangent into that term.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn chain(&mut self, partial: Option<Partial<T>>) {
        let (inverse, factor) = match partial {
            Some(partial) if M::KEEPS_RANGE => partial.multipliers(),
            Some(Partial { factor, divisor }) => (divisor.map(T::recip), factor),
            None => return self.tangent = M::step::<T>(self.tangent),
        };
        if let Some(inverse) = inverse {
            M::scale_in_place(&mut self.tangent, inverse);
        }
        M::scale_in_place(&mut self.tangent, factor);
    }

    /// Runs `body`, which turns this number into the result of an operation on it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn operate(&mut self, body: impl FnOnce(&mut Self)) {
        #[inline(never)]
        fn out_of_line<N>(number: &mut N, body: impl FnOnce(&mut N)) {
            body(number);
        }
        if M::COMPACT { out_of_line(self, body) } else { body(self) }
    }

    /// [`Mode::read`] in place.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn refresh(&mut self) {
        if M::EXPLORES {
            *self = M::read(*self);
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub(super) fn unary<R: Unary>(mut self) -> Self {
        if R::OP != Op::NEG {
            Self::is_strict_here();
        }
        if M::TAPES {
            return M::apply(R::OP, [self; 3]);
        }
        self.operate(
            #[cfg_attr(not(debug_assertions), inline(always))]
            |x| {
                x.refresh();
                let (at, value) = (x.value, R::value(x.value));
                x.value = value;
                x.chain(R::partial(at, value));
            },
        );
        self
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub(super) fn binary<R: Binary>(mut self, mut other: Self) -> Self {
        if M::CAN_BE_STRICT {
            (self, other) = Self::strict_operands(R::OP, self, other);
        }
        if M::TAPES && R::OP == Op::DIV && other.value.is_subnormal() && M::is_constant::<T>(&other.tangent) {
            // A kernel may load its constants, and then cannot tell that this one's reciprocal overflows.
            let [a, b] = [self, other].map(|x| M::apply(Op::MUL, [x, Self::constant(T::of(BOOST)), x]));
            return M::apply(Op::DIV, [a, b, b]);
        }
        if M::TAPES {
            return M::apply(R::OP, [self, other, other]);
        }
        self.operate(
            #[cfg_attr(not(debug_assertions), inline(always))]
            |a| {
                a.refresh();
                other.refresh();
                let (left, right) = (a.value, other.value);
                a.value = R::value(left, right);
                a.chain(R::left(left, right, a.value));
                other.chain(R::right(left, right, a.value));
                M::add_in_place::<T>(&mut a.tangent, &other.tangent);
            },
        );
        self
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub(super) fn with_constant_right<R: Binary>(mut self, b: T) -> Self {
        if M::TAPES {
            return self.binary::<R>(Self::constant(b));
        }
        if M::CAN_BE_STRICT {
            self = Self::strict_operands(R::OP, self, Self::constant(b)).0;
        }
        self.operate(
            #[cfg_attr(not(debug_assertions), inline(always))]
            |a| {
                a.refresh();
                let (left, value) = (a.value, R::value(a.value, b));
                a.value = value;
                a.chain(R::left(left, b, value));
            },
        );
        self
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub(crate) fn with_constant_left<R: Binary>(mut self, a: T) -> Self {
        if M::TAPES {
            return Self::constant(a).binary::<R>(self);
        }
        if M::CAN_BE_STRICT {
            self = Self::strict_operands(R::OP, Self::constant(a), self).1;
        }
        self.operate(
            #[cfg_attr(not(debug_assertions), inline(always))]
            |b| {
                b.refresh();
                let (right, value) = (b.value, R::value(a, b.value));
                b.value = value;
                b.chain(R::right(a, right, value));
            },
        );
        self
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
