//! Vectors and matrices of other crates. Their twin is the same type, with active numbers for entries.

use std::marker::PhantomData;

use crate::active::{Active, Mode};
use crate::ops::Real;
use crate::support::dispatch::lookup::Peel;
use crate::support::{Done, Lift};

/// A type of another crate that is generic over its entries.
pub trait Entries {
    type Entry;
}

/// Gives each such type its twin. A row says how to build the type from converted entries.
///
/// A view that writes through must have no row: its lifted copy would take the writes.
#[cfg(any(feature = "nalgebra", feature = "ndarray"))]
macro_rules! foreign_twins {
    ($([$($generics:tt)*] $type:ty => $lifted:ty, $plain:ty $(where [$($bounds:tt)*])?:
        |$value:ident, $convert:ident| $body:expr;)*) => {$(
        impl<X: $crate::support::Entry, $($generics)*> $crate::support::Entries for $type where $($($bounds)*)? {
            type Entry = X;
        }

        impl<X: $crate::support::Entry, $($generics)*> $crate::support::Builtin for $type where $($($bounds)*)? {}

        impl<X, T, M, $($generics)*> $crate::support::Twin<M> for $type
        where
            X: $crate::support::Entry + $crate::support::Twin<M, Out = $crate::active::Active<T, M>>,
            T: $crate::ops::Real,
            M: $crate::active::Mode,
            $($($bounds)*)?
        {
            type Out = $lifted;
        }

        impl<X, T, M, $($generics)*> $crate::support::Lift<M> for $type
        where
            X: $crate::support::Entry + $crate::support::Lift<M, Lifted = $crate::active::Active<T, M>, Plain = T>,
            T: $crate::ops::Real,
            M: $crate::active::Mode,
            $($($bounds)*)?
        {
            type Lifted = $lifted;
            type Plain = $plain;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn lift(&self) -> $lifted {
                let ($value, $convert) = (self, |entry: X| entry.lift());
                $body
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn lower(&self, callee: $crate::active::Callee) -> $plain {
                let ($value, $convert) = (self, |entry: X| entry.lower(callee));
                $body
            }
        }
    )*};
}

#[cfg(any(feature = "nalgebra", feature = "ndarray"))]
pub(crate) use foreign_twins;

/// Expands to the first of two alternatives if the feature `nalgebra` or `ndarray` is on, and else to the second.
#[cfg(any(feature = "nalgebra", feature = "ndarray"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __with_matrices {
    ([$($with:tt)*] $without:tt) => { $($with)* };
}

#[cfg(not(any(feature = "nalgebra", feature = "ndarray")))]
#[doc(hidden)]
#[macro_export]
macro_rules! __with_matrices {
    ($with:tt [$($without:tt)*]) => { $($without)* };
}

/// The entry type of such a vector or matrix.
pub trait Entry: Copy + PartialEq + std::fmt::Debug + 'static {}

impl<T: Copy + PartialEq + std::fmt::Debug + 'static> Entry for T {}

/// `holder(Peel(&v)).keep().raise().once()` refers to a lifted copy of a constant vector or matrix, and else to `v`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn holder<M, T: ?Sized>(receiver: Peel<'_, T>) -> Holder<'_, M, T> {
    Holder(receiver, PhantomData)
}

pub struct Holder<'a, M, T: ?Sized>(Peel<'a, T>, PhantomData<M>);

impl<'a, M: Mode, T: Real, V: Entries<Entry = Active<T, M>>> Holder<'a, M, V> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn keep(self) -> Done<Peel<'a, V>> {
        Done(self.0)
    }
}

impl<M: Mode, V: Entries + Lift<M>> Holder<'_, M, V> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn raise(self) -> Raised<V::Lifted> {
        Raised(self.0.0.lift())
    }
}

/// A stand-in for a receiver.
pub struct Raised<V>(pub(crate) V);

impl<V> Raised<V> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn once(&self) -> Peel<'_, V> {
        Peel(&self.0)
    }
}

/// `blank::<T, _>(v).settled()` is `v`, with entries of type `T` if nothing has decided that yet.
///
/// Left open, the entries of a `let identity = Matrix3::identity()` would take the type of their first use.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn blank<T, V>(value: V) -> Blank<T, V> {
    Blank(value, PhantomData)
}

pub struct Blank<T, V>(V, PhantomData<T>);

impl<T, V: Entries<Entry = T>> Blank<T, V> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn settled(self) -> V {
        self.0
    }
}

/// The converted entries of a matrix, whose `sum` and `product` need no type to be named.
pub struct Terms<I>(pub(crate) I);

impl<T: std::iter::Sum + std::iter::Product, I: Iterator<Item = T>> Terms<I> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn sum(self) -> T {
        self.0.sum()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn product(self) -> T {
        self.0.product()
    }
}

/// `Total(items).of_numbers()` is `items`, as [`Terms`] if they are numbers.
pub struct Total<I>(pub I);

impl<T: Real, M: Mode, I: Iterator<Item = Active<T, M>>> Total<I> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn of_numbers(self) -> Terms<I> {
        Terms(self.0)
    }
}

pub mod fallbacks {
    use super::{Blank, Entries, Holder, Peel, Terms, Total};
    use crate::support::dispatch::pointer::Kept;

    pub trait OtherTotal<I> {
        fn of_numbers(self) -> I;
    }

    impl<I> OtherTotal<I> for Total<I> {
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn of_numbers(self) -> I {
            self.0
        }
    }

    pub trait HoldsNoEntries<'a, T: ?Sized>: Sized {
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn keep(self) -> Self {
            self
        }

        fn raise(self) -> Kept<'a, T>;
    }

    impl<'a, M, T: ?Sized> HoldsNoEntries<'a, T> for Holder<'a, M, T> {
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn raise(self) -> Kept<'a, T> {
            Kept(self.0.0)
        }
    }

    pub trait NotBlank<V> {
        fn settled(self) -> V;
    }

    impl<T, V> NotBlank<V> for Blank<T, V> {
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn settled(self) -> V {
            self.0
        }
    }

    /// `items.__sj_terms(lift)` consumes an iterator, and only borrows a matrix.
    pub trait IteratorTerms: Iterator + Sized {
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn __sj_terms<U, F: FnMut(Self::Item) -> U>(self, lift: F) -> std::iter::Map<Self, F> {
            self.map(lift)
        }
    }

    impl<I: Iterator> IteratorTerms for I {}

    pub trait MatrixTerms: Entries {
        fn __sj_terms<U>(&self, lift: impl FnMut(Self::Entry) -> U) -> Terms<impl Iterator<Item = U>>;
    }

    /// For a method of the user's that is named `sum` or `product`.
    pub trait OwnTerms {
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn __sj_terms<U>(&self, _: impl FnMut(u8) -> U) -> &Self {
            self
        }
    }

    impl<T: crate::support::Compound> OwnTerms for T {}

    /// The receivers that `interop` replaces, for methods with rules of their own.
    pub trait OwnMethods: Sized {
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn smooth(self) -> Self {
            self
        }

        #[cfg_attr(not(debug_assertions), inline(always))]
        fn pivoted<M>(self) -> Self {
            self
        }

        #[cfg_attr(not(debug_assertions), inline(always))]
        fn spectral(self, _with_vectors: bool) -> Self {
            self
        }
    }

    impl<T: ?Sized> OwnMethods for Peel<'_, T> {}

    /// Settles a type parameter that a fallback has no use for.
    pub trait Unused<T> {}

    impl Unused<()> for () {}

    /// The constructors that `interop` replaces for some owners.
    pub trait OwnConstructor<F>: Sized {
        fn unchanged(self) -> F;

        #[cfg_attr(not(debug_assertions), inline(always))]
        fn conversion<M, Lifted>(self) -> F
        where
            (): Unused<Lifted>,
        {
            self.unchanged()
        }

        #[cfg_attr(not(debug_assertions), inline(always))]
        fn about_axis<M>(self) -> F {
            self.unchanged()
        }

        #[cfg_attr(not(debug_assertions), inline(always))]
        fn exponential<M>(self) -> F {
            self.unchanged()
        }

        #[cfg_attr(not(debug_assertions), inline(always))]
        fn between<M>(self) -> F {
            self.unchanged()
        }
    }

    impl<Owner: ?Sized, F, Arguments> OwnConstructor<F> for crate::support::Associated<Owner, F, Arguments> {
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn unchanged(self) -> F {
            self.0
        }
    }
}
