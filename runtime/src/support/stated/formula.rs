//! What a formula computes with. The macro writes one for a stated slope, and for the body of its function.
//!
//! A formula repeats plain code on active numbers, and gives `None` where it meets a part that it cannot follow.

use std::marker::PhantomData;

use crate::active::{Active, Mode};
use crate::ops::{Real, Term};
use crate::support::convert::value::LiftThrough;
use crate::support::{Done, type_of};

/// The argument of a formula's closure. A test is a number that is 1 or 0.
#[derive(Clone, Copy)]
pub struct Formula<T: Real, M: Mode, const N: usize>([Active<T, M>; N]);

impl<T: Real, M: Mode, const N: usize> Formula<T, M, N> {
    pub(super) fn new(arguments: [Active<T, M>; N]) -> Self {
        Self(arguments)
    }

    pub fn arguments(self) -> [Active<T, M>; N] {
        self.0
    }

    /// `leaf(&v).own().raise()` is `v` as an active number, if it is one, or a float, or refers to either.
    pub fn leaf<V: ?Sized, Depth>(self, value: &V) -> FormulaLeaf<'_, T, M, V, Depth> {
        FormulaLeaf(value, PhantomData)
    }

    pub fn unknown(self) -> Option<Active<T, M>> {
        None
    }

    pub fn zero(self) -> T {
        T::zero()
    }

    /// `twin`, unless that is only the `plain` function itself.
    pub fn replacing<Plain, Twin>(self, plain: Plain, twin: Twin) -> Option<Twin> {
        (type_of(&plain) != type_of(&twin)).then_some(twin)
    }

    pub fn truth(self, holds: bool) -> Active<T, M> {
        Active::constant(if holds { T::one() } else { T::zero() })
    }

    pub fn less(self, a: Active<T, M>, b: Active<T, M>) -> Active<T, M> {
        Term(a).less(Term(b)).0
    }

    pub fn at_most(self, a: Active<T, M>, b: Active<T, M>) -> Active<T, M> {
        Term(a).at_most(Term(b)).0
    }

    pub fn equals(self, a: Active<T, M>, b: Active<T, M>) -> Active<T, M> {
        Term(a).equals(Term(b)).0
    }

    pub fn not(self, test: Active<T, M>) -> Active<T, M> {
        Term(test).equals(0.0).0
    }

    /// What `arm` gives for the outcome of `test`. A tape selects between both if they may run, and else fixes the test.
    #[track_caller]
    pub fn choose(
        self,
        test: Active<T, M>,
        may_run_both: bool,
        arm: impl Fn(bool) -> Option<Active<T, M>>,
    ) -> Option<Active<T, M>> {
        if M::EXPLORES && may_run_both {
            let (yes, no) = (arm(true)?, arm(false)?);
            return Some(Term(test).select(|| Term(yes), || Term(no)).0);
        }
        let taken = arm(!test.observed().is_zero())?;
        // A pattern has to cover the other arm, which may depend on any argument.
        let cover = |number: Active<T, M>, argument| number.with_slope(argument, Active::default());
        Some(if M::EXPLORES { self.0.into_iter().fold(taken, cover) } else { taken })
    }
}

/// A value that a formula reads, on its way to becoming an active number. `Depth` is inferred.
pub struct FormulaLeaf<'a, T, M, V: ?Sized, Depth>(&'a V, PhantomData<(T, M, Depth)>);

impl<T: Real, M: Mode> FormulaLeaf<'_, T, M, T, ()> {
    /// A float, or a value whose type is still to be inferred.
    pub fn own(self) -> Done<Option<Active<T, M>>> {
        Done(Some(Active::constant(*self.0)))
    }
}

impl<T: Real, M: Mode, V: LiftThrough<M, Depth, Lifted = Active<T, M>>, Depth>
    FormulaLeaf<'_, T, M, V, Depth>
{
    pub fn raise(self) -> Option<Active<T, M>> {
        Some(self.0.lifted())
    }
}

/// `Viewed(view).or_absent(a)` is the view of a method's twin, or `a` if that view is only the receiver itself.
pub struct Viewed<V>(pub V);

impl<R: ?Sized> Viewed<&R> {
    pub fn or_absent<Absent>(self, absent: Absent) -> Absent {
        absent
    }
}

pub mod fallbacks {
    use super::{Active, FormulaLeaf, Mode, Real, Viewed};
    use crate::support::convert::value::fallbacks::{NotKept, NotRaised};

    impl<T, M, V: ?Sized, Depth> NotKept for FormulaLeaf<'_, T, M, V, Depth> {}

    impl<T: Real, M: Mode, V: ?Sized> NotRaised for FormulaLeaf<'_, T, M, V, ()> {
        type Out = Option<Active<T, M>>;

        fn raise(self) -> Self::Out {
            None
        }
    }

    pub trait HasView<V> {
        fn or_absent<Absent>(self, absent: Absent) -> V;
    }

    impl<V> HasView<V> for Viewed<V> {
        fn or_absent<Absent>(self, _: Absent) -> V {
            self.0
        }
    }
}
