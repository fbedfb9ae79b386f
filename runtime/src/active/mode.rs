//! The trait [`Mode`], by which one twin serves dual numbers, reverse tapes and tracing.

use std::fmt;
use std::panic::Location;

use super::{Active, Callee};
use crate::base::run::Stamped;
use crate::ops::{LookupArray, Op, Real};

/// The derivative information that a number carries beside its value: partials, or a reference into a tape.
pub trait Tangent: Copy {
    /// The tangent of a constant.
    const ZERO: Self;
}

impl Tangent for () {
    const ZERO: Self = ();
}

/// What a number carries beside its value, and how operations pass that on.
///
/// A twin is generic over this. Its numbers must stay on the thread that holds the recording and collects faults. The
/// compiler ensures that, unless the feature `nalgebra` makes them `Send`. Then it is checked at run time.
pub trait Mode: Copy + Default + PartialEq + PartialOrd + fmt::Debug + 'static {
    /// What a number carries.
    type Tangent<T: Real>: Tangent + Portable;

    /// Whether the mode also runs the arms of branches that are not taken, speculatively.
    const EXPLORES: bool = false;

    /// Whether the mode runs seldom, so that its code should be quick to compile rather than to run.
    const COMPACT: bool = false;

    /// Whether the mode receives each operation as an `Op`, through [`apply`](Self::apply). Other modes receive only
    /// partials, through [`scale`](Self::scale) and [`add`](Self::add). A mode that sets this is said to *tape*.
    const TAPES: bool = false;

    /// Whether a helper that decides on values may become a call.
    const OUTLINES: bool = false;

    /// Whether a derivative that is in range stays right when an intermediate partial overflows or underflows.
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

    /// The result of an operation, if the mode tapes. Arguments beyond the arity are ignored.
    fn apply<T: Real>(_: Op, _: [Active<T, Self>; 3]) -> Active<T, Self> {
        unreachable!("only a mode that tapes is asked")
    }

    /// Records, if the mode tapes, that the test at `site` has been turned into a `bool`.
    fn decide<T: Real>(_test: Active<T, Self>, _site: &'static Location<'static>) {}

    /// Records, if the mode tapes, that the tests for less and for greater have been turned into an `Ordering`.
    fn decide_order<T: Real>(_tests: [Active<T, Self>; 2], _site: &'static Location<'static>) {}

    /// Records, if the mode tapes, that a number is *lowered*: passed as a plain float to a callee with no twin.
    fn lower<T: Real>(_: &Self::Tangent<T>, _: Callee) {}

    /// Whether no derivative has reached this tangent.
    fn is_constant<T: Real>(tangent: &Self::Tangent<T>) -> bool;

    /// Whether no derivative can reach this tangent, even from a parameter or an outer function.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn is_fixed<T: Real>(tangent: &Self::Tangent<T>) -> bool {
        Self::is_constant::<T>(tangent)
    }

    /// The chain rule for one argument.
    fn scale<T: Real>(tangent: Self::Tangent<T>, partial: T) -> Self::Tangent<T>;

    /// The sum of two terms of the chain rule.
    fn add<T: Real>(a: Self::Tangent<T>, b: Self::Tangent<T>) -> Self::Tangent<T>;

    /// [`scale`](Self::scale) in place. Each copy of a wide tangent in a twin slows its build down.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn scale_in_place<T: Real>(tangent: &mut Self::Tangent<T>, partial: T) {
        *tangent = Self::scale(*tangent, partial);
    }

    /// [`add`](Self::add) in place.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn add_in_place<T: Real>(sum: &mut Self::Tangent<T>, term: &Self::Tangent<T>) {
        *sum = Self::add::<T>(*sum, *term);
    }

    /// The same tangent in another precision.
    #[track_caller]
    fn convert<T: Real, U: Real>(tangent: Self::Tangent<T>) -> Self::Tangent<U>;

    /// The chain rule for an argument in which the result is piecewise constant.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn step<T: Real>(_: Self::Tangent<T>) -> Self::Tangent<T> {
        Self::zero()
    }

    /// The number as the running arm sees it, without the assignments of other arms that ran speculatively.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read<T: Real>(number: Active<T, Self>) -> Active<T, Self> {
        number
    }

    /// What a variable holds once the running arm has assigned `new` to it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn overwrite<T: Real>(_old: Active<T, Self>, new: Active<T, Self>) -> Active<T, Self> {
        new
    }

    /// Called when a running sum goes from `old` to `new`. Returns the new sum.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn accumulate<T: Real>(_old: Active<T, Self>, new: Active<T, Self>) -> Active<T, Self> {
        new
    }

    /// Records that a decision at `site` has read this number's value.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn observe<T: Real>(_: &Self::Tangent<T>, _site: &'static Location<'static>) {}

    /// Called before a number becomes an integer, which may be a length or a loop's count.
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

    /// Called at the start of a loop. Returns the argument for [`leave_loop`](Self::leave_loop).
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn enter_loop() -> usize {
        0
    }

    /// Notes, in a strict run, that a test has ended a loop. With no `entry`, the loop starts where the last one ended.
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

    /// The root given to [`implicit`](crate::implicit), with its derivative removed. A recording must not take it for a
    /// constant, since it may have any value at another point.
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

    /// Whether the running arm is really taken, and not run speculatively.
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
    /// Whether their sum vanishes, and not their difference.
    pub(crate) is_opposite: bool,
    /// The entry between them, in the basis of their vectors. Its value is zero.
    pub(crate) coupling: N,
}

/// The thread bounds of a tangent: none without the feature `nalgebra`.
#[cfg(not(feature = "nalgebra"))]
pub trait Portable {}

#[cfg(not(feature = "nalgebra"))]
impl<T> Portable for T {}

/// The thread bounds of a tangent: nalgebra needs `Send` and `Sync` scalars.
#[cfg(feature = "nalgebra")]
pub trait Portable: Send + Sync {}

#[cfg(feature = "nalgebra")]
impl<T: Send + Sync> Portable for T {}
