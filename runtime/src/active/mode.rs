//! The modes that give active numbers their meaning.

use std::fmt;
use std::panic::Location;

use super::{Active, Callee};
use crate::base::run::Stamped;
use crate::ops::{LookupArray, Op, Real};

/// What a number carries.
pub trait Tangent: Copy {
    /// That of a constant.
    const ZERO: Self;
}

impl Tangent for () {
    const ZERO: Self = ();
}

/// What a number carries beside its value, and how operations pass that on.
///
/// A twin is generic over this. Its numbers must stay on the thread that holds the recording and hears of faults.
/// The compiler sees to that, unless the feature `nalgebra` makes them `Send`. Then they are checked as they run.
pub trait Mode: Copy + Default + PartialEq + PartialOrd + fmt::Debug + 'static {
    /// What a number carries.
    type Tangent<T: Real>: Tangent + Portable;

    /// Whether arms that are not taken are run too.
    const EXPLORES: bool = false;

    /// Whether the mode runs seldom, so that its code should be quick to compile rather than to run.
    const COMPACT: bool = false;

    /// Whether operations reach the mode by name, through [`apply`](Self::apply), and not as slopes.
    const TAPES: bool = false;

    /// Whether a helper that decides on values may become a call.
    const OUTLINES: bool = false;

    /// Whether a derivative that is in range stays right when a slope on its way is not.
    const KEEPS_RANGE: bool = false;

    /// Whether a run may be [strict](crate::Options::strict).
    const CAN_BE_STRICT: bool = false;

    /// The tangent of a constant.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn zero<T: Real>() -> Self::Tangent<T> {
        Tangent::ZERO
    }

    /// The tangent of a parameter that is not seeded.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn parameter<T: Real>() -> Self::Tangent<T> {
        Self::zero()
    }

    /// The result of an operation, if the mode tapes. Arguments beyond the arity mean nothing.
    fn apply<T: Real>(_: Op, _: [Active<T, Self>; 3]) -> Active<T, Self> {
        unreachable!("only a mode that tapes is asked")
    }

    /// Hears, if the mode tapes, that a test at `site` has become a boolean.
    fn decide<T: Real>(_test: Active<T, Self>, _site: &'static Location<'static>) {}

    /// The same for the tests for less and for greater, which have become an ordering.
    fn decide_order<T: Real>(_tests: [Active<T, Self>; 2], _site: &'static Location<'static>) {}

    /// Hears, if the mode tapes, that a number's value goes to a callee with no twin.
    fn lower<T: Real>(_: &Self::Tangent<T>, _: Callee) {}

    /// Whether no derivative has reached this tangent.
    fn is_constant<T: Real>(tangent: &Self::Tangent<T>) -> bool;

    /// Whether none can, even by a parameter or from an outer function.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn is_fixed<T: Real>(tangent: &Self::Tangent<T>) -> bool {
        Self::is_constant::<T>(tangent)
    }

    /// The chain rule for one argument.
    fn scale<T: Real>(tangent: Self::Tangent<T>, partial: T) -> Self::Tangent<T>;

    /// Joins the terms of the chain rule.
    fn add<T: Real>(a: Self::Tangent<T>, b: Self::Tangent<T>) -> Self::Tangent<T>;

    /// The same tangent in another precision.
    #[track_caller]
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

    /// Hears that a sum has gone from `old` to `new`, and returns that.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn accumulate<T: Real>(_old: Active<T, Self>, new: Active<T, Self>) -> Active<T, Self> {
        new
    }

    /// Hears that a decision at `site` has read this number's value.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn observe<T: Real>(_: &Self::Tangent<T>, _site: &'static Location<'static>) {}

    /// Hears that a number is about to become an integer, which may be a length or a loop's count.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn count<T: Real>(_: Active<T, Self>) {}

    /// Whether this run is strict. If so, it notes that the operation at `site` is next.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn visit(_site: &'static Location<'static>) -> bool {
        false
    }

    /// Notes, in a strict run, that two numbers are compared at `site`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn compare<T: Real>(_: [Active<T, Self>; 2], _is_equality: bool, _site: &'static Location<'static>) {}

    /// Starts a loop, and gives what [`leave_loop`](Self::leave_loop) takes.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn enter_loop() -> usize {
        0
    }

    /// Notes, in a strict run, that a test has ended a loop. One with no entry counts from the end of the last.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn leave_loop(_entry: Option<usize>) {}

    /// Adds the curvature that ties among a matrix's `values` leave out. A tape of operations cannot hold that,
    /// so there they count as lowered to `decomposition`, and a second derivative through them fails.
    fn tie<T: Real>(_values: &mut [Active<T, Self>], ties: &[Tie<Active<T, Self>>], decomposition: Callee) {
        ties.iter().for_each(|tie| Self::lower::<T>(&tie.coupling.tangent, decomposition));
    }

    /// The highest order of derivative that is taken of this run's results, if that is known.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn order() -> Option<usize> {
        Some(1)
    }

    /// The number that lies `field` after `index` in `array`.
    fn look_up<T: Real>(index: Active<T, Self>, array: &LookupArray, field: u8) -> Active<T, Self> {
        let Active { value, tangent } = Self::read(index);
        Active { value: T::of(array.read(value.widened(), field)), tangent: Self::step::<T>(tangent) }
    }

    /// The argument of [`implicit`](crate::implicit) with no derivative. It may have any value at another point.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn detach_root<T: Real>(root: Active<T, Self>) -> Active<T, Self> {
        Active::constant(root.value)
    }

    /// The partials of each result of `function` by its arguments alone, whatever derivatives its captures carry.
    ///
    /// `point` is [detached](Self::detach_root), and `results` are those there. The partials' own derivatives mean nothing.
    fn jacobian_of<T: Real, const N: usize>(
        function: &impl Fn([Active<T, Self>; N]) -> [Active<T, Self>; N],
        point: [Active<T, Self>; N],
        results: [Active<T, Self>; N],
    ) -> [[Active<T, Self>; N]; N];

    /// Whether the values really lead to the arm that is running.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn is_taken() -> bool {
        true
    }

    /// The id under which a recording knows this tangent. Only a mode that explores has one.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn id<T: Real>(_: &mut Self::Tangent<T>) -> Option<&mut Stamped> {
        None
    }

    /// Runs `body` with the vector instructions that this mode was chosen for.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn vectorize<R>(body: impl FnOnce() -> R) -> R {
        body()
    }
}

/// Two eigenvalues or singular values that are too close to divide by their difference.
#[derive(Clone, Copy)]
pub struct Tie<N> {
    pub(crate) pair: [usize; 2],
    /// Whether it is their sum that vanishes.
    pub(crate) is_opposite: bool,
    /// The entry between them, in the basis of their vectors. Its value is zero.
    pub(crate) coupling: N,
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
