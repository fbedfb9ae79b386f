//! The number that stands for a float in a twin, and the modes that give it meaning.

use std::fmt;
use std::panic::Location;

use super::table::{Binary, Unary};
use super::{Callee, Real};

/// What a number carries beside its value, and how operations pass that on.
///
/// A twin is generic over this. Twins cannot tell that a mode is `Send`, so their numbers stay on
/// the thread that holds the recording and hears of faults.
pub trait Mode: Copy + Default + PartialEq + PartialOrd + fmt::Debug + 'static {
    /// What a number carries.
    type Tangent<T: Real>: Copy + Portable;

    /// Whether arms that are not taken are run too.
    const EXPLORES: bool = false;

    /// Whether the mode runs seldom, so that its code should be quick to compile rather than to run.
    const COMPACT: bool = false;

    /// The tangent of a constant.
    fn zero<T: Real>() -> Self::Tangent<T>;

    /// Whether no derivative has reached this tangent.
    fn is_constant<T: Real>(tangent: &Self::Tangent<T>) -> bool;

    /// The chain rule for one argument.
    fn scale<T: Real>(tangent: Self::Tangent<T>, slope: T) -> Self::Tangent<T>;

    /// Joins the terms of the chain rule.
    fn add<T: Real>(a: Self::Tangent<T>, b: Self::Tangent<T>) -> Self::Tangent<T>;

    /// The same tangent in another precision.
    fn convert<T: Real, U: Real>(tangent: Self::Tangent<T>) -> Self::Tangent<U>;

    /// The chain rule for an argument on which the result depends only in steps.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn step<T: Real>(_: Self::Tangent<T>) -> Self::Tangent<T> {
        Self::zero()
    }

    /// The number as the arm that is running sees it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read<T: Real>(number: Active<T, Self>) -> Active<T, Self> {
        number
    }

    /// What a variable holds once the running arm has assigned `new` to it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn overwrite<T: Real>(_old: Active<T, Self>, new: Active<T, Self>) -> Active<T, Self> {
        new
    }

    /// Hears that a decision at `site` has read this number's value.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn observe<T: Real>(_: &Self::Tangent<T>, _site: &'static Location<'static>) {}

    /// Hears that a number is about to become an integer, which may be a length or a loop's count.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn count<T: Real>(_: Active<T, Self>) {}

    /// Whether the values really lead to the arm that is running.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn is_taken() -> bool {
        true
    }

    /// The id under which a recording knows this tangent. Only a mode that explores has one.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn id<T: Real>(_: &mut Self::Tangent<T>) -> Option<&mut u32> {
        None
    }

    /// Runs `body` with the vector instructions that this mode was chosen for.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn vectorize<R>(body: impl FnOnce() -> R) -> R {
        body()
    }
}

/// What twins know of a tangent and threads: nothing, unless nalgebra asks for `Send` and `Sync` scalars.
#[cfg(not(feature = "nalgebra"))]
pub trait Portable {}

#[cfg(not(feature = "nalgebra"))]
impl<T> Portable for T {}

/// nalgebra asks this of its scalars.
#[cfg(feature = "nalgebra")]
pub trait Portable: Send + Sync {}

#[cfg(feature = "nalgebra")]
impl<T: Send + Sync> Portable for T {}

/// A float with whatever the mode `M` carries along.
#[derive(Clone, Copy)]
pub struct Active<T: Real, M: Mode> {
    pub(crate) value: T,
    pub(crate) tangent: M::Tangent<T>,
}

impl<T: Real, M: Mode> Active<T, M> {
    /// A number with no derivative.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn constant(value: T) -> Self {
        Self { value, tangent: M::zero() }
    }

    /// A result whose slopes with respect to its arguments were worked out elsewhere.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn with_slopes<const N: usize>(value: T, terms: [(Self, T); N]) -> Self {
        let mut tangent = M::zero();
        for (k, (argument, slope)) in terms.into_iter().enumerate() {
            let term = M::scale(M::read(argument).tangent, slope);
            tangent = if k == 0 { term } else { M::add(tangent, term) };
        }
        Self { value, tangent }
    }

    /// The value, for a caller that accounts for the derivative itself.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn peek(self) -> T {
        M::read(self).value
    }

    /// The value, for a decision.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub(crate) fn observed(&self) -> T {
        let number = M::read(*self);
        M::observe::<T>(&number.tangent, Location::caller());
        number.value
    }

    /// The value, to be turned into an integer.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub(crate) fn counted(&self) -> T {
        M::count(M::read(*self));
        self.observed()
    }

    /// The value, for a callee that has no twin. Losing a derivative that way fails the evaluation.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn lowered(&self, callee: Callee) -> T {
        let number = M::read(*self);
        if !M::is_constant::<T>(&number.tangent) && M::is_taken() {
            callee.drops_a_derivative();
        }
        M::observe::<T>(&number.tangent, callee.site());
        number.value
    }

    /// The same value, held constant.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn frozen(self) -> Self {
        let number = M::read(self);
        Self { value: number.value, tangent: M::step::<T>(number.tangent) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn converted<U: Real>(self) -> Active<U, M> {
        let number = M::read(self);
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
    fn term(self, slope: Option<T>) -> M::Tangent<T> {
        match slope {
            Some(slope) => M::scale(self.tangent, slope),
            None => M::step::<T>(self.tangent),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn unary<R: Unary>(self) -> Self {
        Self::operation(
            #[cfg_attr(not(debug_assertions), inline(always))]
            move || {
                let x = M::read(self);
                let value = R::value(x.value);
                Self { value, tangent: x.term(R::slope(x.value, value)) }
            },
        )
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn binary<R: Binary>(self, other: Self) -> Self {
        Self::operation(
            #[cfg_attr(not(debug_assertions), inline(always))]
            move || {
                let (a, b) = (M::read(self), M::read(other));
                let value = R::value(a.value, b.value);
                let left = a.term(R::left(a.value, b.value, value));
                let right = b.term(R::right(a.value, b.value, value));
                Self { value, tangent: M::add::<T>(left, right) }
            },
        )
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn with_constant_right<R: Binary>(self, b: T) -> Self {
        Self::operation(
            #[cfg_attr(not(debug_assertions), inline(always))]
            move || {
                let a = M::read(self);
                let value = R::value(a.value, b);
                Self { value, tangent: a.term(R::left(a.value, b, value)) }
            },
        )
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn with_constant_left<R: Binary>(self, a: T) -> Self {
        Self::operation(
            #[cfg_attr(not(debug_assertions), inline(always))]
            move || {
                let b = M::read(self);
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
