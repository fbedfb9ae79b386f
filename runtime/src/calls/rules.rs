//! Chooses how a helper's argument is copied into a plan. Whatever its type is, the program builds.
//!
//! ```text
//! let kind = Lifetimes::<fn(&Spline)>::NEW.kind();                  // `OwnedKind`, or `Borrows`
//! let argument = kind.rule(&spline).numbers().cloned().lent(spline);
//! let spline: &Spline = kind.shared(arguments, 0)?;                 // in each row
//! ```

use std::marker::PhantomData;

use super::capture::{Argument, ArgumentCopy, Constant, NumbersCopy, Rebuilt};
use super::row::{RowArguments, RowMode};
use super::{BORROWS, NO_COPY, Obstacle, SHORT_SLICE};
use crate::active::{Active, Callee, Mode};
use crate::ops::Real;
use crate::support::{Lift, Operand};

/// Tells whether the type `T` in `fn(&T)` has a lifetime that is not written.
///
/// Method lookup ignores a bound such as `T: 'static`. But such a lifetime makes the pointer's type a different one.
pub struct Lifetimes<F>(PhantomData<fn(F) -> F>);

impl<F> Lifetimes<F> {
    pub const NEW: Self = Self(PhantomData);
}

pub trait OneLifetime {}

impl<T: ?Sized> OneLifetime for fn(&T) {}

impl<F: OneLifetime> Lifetimes<F> {
    pub fn kind(self) -> OwnedKind {
        OwnedKind
    }
}

/// The kind of an argument that borrows nothing.
#[derive(Clone, Copy)]
pub struct OwnedKind;

impl OwnedKind {
    pub fn rule<M, S: ?Sized>(self, _: &S) -> NoRule<M, S> {
        NoRule(PhantomData)
    }

    #[inline(always)]
    pub fn shared<'a, X: 'static>(
        self,
        row: &RowArguments<'a, impl RowMode>,
        number: usize,
    ) -> Option<&'a X> {
        Some(&row.stored(number)?.value)
    }

    #[inline(always)]
    pub fn slice<'a, X: 'static>(
        self,
        row: &RowArguments<'a, impl RowMode>,
        number: usize,
    ) -> Option<&'a [X]> {
        self.shared::<Vec<X>>(row, number).map(Vec::as_slice)
    }

    #[inline(always)]
    pub fn text<'a>(self, row: &RowArguments<'a, impl RowMode>, number: usize) -> Option<&'a str> {
        self.shared::<String>(row, number).map(String::as_str)
    }

    #[inline(always)]
    pub fn value<X: 'static>(self, row: &RowArguments<'_, impl RowMode>, number: usize) -> Option<X> {
        row.stored(number).map(|stored| (stored.copy)(&stored.value))
    }
}

/// The kind of an argument that may borrow, which is also its rule.
#[derive(Clone, Copy)]
pub struct Borrows;

impl Borrows {
    #[expect(clippy::extra_unused_type_parameters, reason = "generated code calls both kinds alike")]
    pub fn rule<M, S: ?Sized>(self, _: &S) -> Refusal {
        Refusal(BORROWS)
    }

    pub fn shared<'a, X: ?Sized, N: Mode>(self, _: &RowArguments<'a, N>, _: usize) -> Option<&'a X> {
        None
    }

    pub fn slice<'a, X, N: Mode>(self, _: &RowArguments<'a, N>, _: usize) -> Option<&'a [X]> {
        None
    }

    pub fn value<X, N: Mode>(self, _: &RowArguments<'_, N>, _: usize) -> Option<X> {
        None
    }
}

/// The kind of a slice of floats that a twin reads in place. Constants stay plain numbers.
pub struct InPlaceKind<T, M, E>(PhantomData<fn(T, M, E)>);

impl<T, M, E> Clone for InPlaceKind<T, M, E> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, M, E> Copy for InPlaceKind<T, M, E> {}

impl<T: Real, M: Mode, E: Operand<T, M>> InPlaceKind<T, M, E> {
    pub fn of(_: &[E]) -> Self {
        Self(PhantomData)
    }

    pub fn lent(self, slice: &[E]) -> Argument<'_> {
        match E::as_plain(slice) {
            Some(plain) => CopyRule::new(|plain: &[T]| Constant::floats(plain)).lent(plain),
            None => NoRule::<M, [Active<T, M>]>(PhantomData)
                .numbers()
                .lent(E::as_lifted(slice).unwrap_or_default()),
        }
    }

    #[inline(always)]
    pub fn slice<'a, N: RowMode>(self, row: &RowArguments<'a, N>, number: usize) -> Option<&'a [E::In<N>]> {
        OwnedKind.slice(row, number)
    }
}

/// A value or slice of which [`Lift`] makes an owned copy.
pub trait LiftsToCopy<M: Mode> {
    type Copy;

    fn lifted(&self) -> Self::Copy;

    /// Whether it may be a long slice of numbers that depend on the input.
    fn is_long(&self) -> bool;
}

impl<M: Mode, S: Lift<M>> LiftsToCopy<M> for S {
    type Copy = S::Lifted;

    fn lifted(&self) -> S::Lifted {
        self.lift()
    }

    fn is_long(&self) -> bool {
        [typeid::of::<Vec<Active<f64, M>>>(), typeid::of::<Vec<Active<f32, M>>>()]
            .contains(&typeid::of::<S>())
    }
}

impl<M: Mode, S: Lift<M>> LiftsToCopy<M> for [S] {
    type Copy = Vec<S::Lifted>;

    fn lifted(&self) -> Self::Copy {
        self.iter().map(S::lift).collect()
    }

    fn is_long(&self) -> bool {
        self.len() > SHORT_SLICE
            && [typeid::of::<Active<f64, M>>(), typeid::of::<Active<f32, M>>()].contains(&typeid::of::<S>())
    }
}

/// The start of the chain for an argument of the type `S`.
pub struct NoRule<M, S: ?Sized>(PhantomData<fn(M, &S)>);

impl<M: Mode, S: LiftsToCopy<M, Copy: Rebuilt<M>> + ?Sized> NoRule<M, S> {
    /// For a type that may hold active numbers.
    pub fn numbers(self) -> CopyRule<S> {
        CopyRule { snapshot: |value| Box::new(NumbersCopy::<M, _>::new(value.lifted())), is_long: S::is_long }
    }
}

impl<M, S: ToOwned<Owned: Clone + Send + Sync + 'static> + ?Sized> NoRule<M, S> {
    pub fn cloned(self) -> CopyRule<S> {
        CopyRule::new(|value| Constant::opaque(value.to_owned(), Clone::clone))
    }
}

impl<M: Mode, S: Lift<M, Plain = S> + Send + Sync + 'static> NoRule<M, S> {
    /// For a constant of a marked type, which need not be `Clone`.
    pub fn copied(self) -> CopyRule<S> {
        CopyRule::new(|value| {
            let copy = |value: &S| value.lower(Callee::named("a copy"));
            Constant::opaque(copy(value), copy)
        })
    }
}

/// How an argument of the type `S` is copied.
pub struct CopyRule<S: ?Sized> {
    snapshot: fn(&S) -> Box<dyn ArgumentCopy>,
    is_long: fn(&S) -> bool,
}

impl<S: ?Sized> CopyRule<S> {
    fn new(snapshot: fn(&S) -> Box<dyn ArgumentCopy>) -> Self {
        Self { snapshot, is_long: |_| false }
    }

    pub fn cloned(self) -> Self {
        self
    }

    pub fn copied(self) -> Self {
        self
    }

    /// For a reference, which is followed only if the helper turns out to decide.
    pub fn lent(self, value: &S) -> Argument<'_> {
        Argument::lent(value, (self.is_long)(value), Box::new(move || (self.snapshot)(value)))
    }

    /// For a value, which the helper is about to take.
    pub fn moved(self, value: &S) -> Argument<'static> {
        Argument::moved((self.snapshot)(value), (self.is_long)(value))
    }
}

/// The rule for an argument that cannot be copied.
pub struct Refusal(Obstacle);

impl Refusal {
    pub fn numbers(self) -> Self {
        self
    }

    pub fn cloned(self) -> Self {
        self
    }

    pub fn copied(self) -> Self {
        self
    }

    pub fn lent<S: ?Sized>(self, _: &S) -> Argument<'static> {
        Argument::refused(self.0)
    }

    pub fn moved<S: ?Sized>(self, value: &S) -> Argument<'static> {
        self.lent(value)
    }
}

impl<M, S: ?Sized> NoRule<M, S> {
    pub fn lent(self, value: &S) -> Argument<'static> {
        Refusal(NO_COPY).lent(value)
    }

    pub fn moved(self, value: &S) -> Argument<'static> {
        self.lent(value)
    }
}

pub mod fallbacks {
    use super::{Borrows, Lifetimes, NoRule};

    pub trait MoreLifetimes: Sized {
        fn kind(self) -> Borrows {
            Borrows
        }
    }

    impl<F> MoreLifetimes for Lifetimes<F> {}

    pub trait NextRule: Sized {
        fn numbers(self) -> Self {
            self
        }

        fn cloned(self) -> Self {
            self
        }

        fn copied(self) -> Self {
            self
        }
    }

    impl<M, S: ?Sized> NextRule for NoRule<M, S> {}
}
