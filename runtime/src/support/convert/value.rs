//! Conversions that the value's own type decides.

use std::marker::PhantomData;
use std::ops::{Range, RangeInclusive};

use crate::active::{Active, ActiveComplex, Mode};
use crate::ops::Real;
use crate::support::dispatch::types::discrete_types;
use crate::support::{Done, Lift};

/// `value(v).keep().raise()` is `v` with every float lifted, or `v` itself if its type has no twin.
///
/// Wherever values meet, as the arms of an `if` or the items of an array do, each goes through
/// this. That is what gives every binding one type.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn value<M, T>(value: T) -> ValueToLift<M, T> {
    ValueToLift(value, PhantomData)
}

pub struct ValueToLift<M, T>(T, PhantomData<M>);

impl<M: Mode, T: Lift<M, Lifted = T>> ValueToLift<M, T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn keep(self) -> Done<T> {
        Done(self.0)
    }
}

impl<M: Mode, T: Lift<M>> ValueToLift<M, T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn raise(self) -> T::Lifted {
        self.0.lift()
    }
}

/// A liftable value behind any number of references. `Depth` is inferred, and keeps the rules apart.
pub trait LiftThrough<M, Depth> {
    type Lifted;
    fn lifted(&self) -> Self::Lifted;
}

impl<M: Mode, T: Lift<M>> LiftThrough<M, ()> for T {
    type Lifted = T::Lifted;
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn lifted(&self) -> T::Lifted {
        self.lift()
    }
}

impl<M, T: LiftThrough<M, Depth>, Depth> LiftThrough<M, (Depth,)> for &T {
    type Lifted = T::Lifted;
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn lifted(&self) -> T::Lifted {
        T::lifted(self)
    }
}

impl<M, T: LiftThrough<M, Depth>, Depth> LiftThrough<M, (Depth,)> for &mut T {
    type Lifted = T::Lifted;
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn lifted(&self) -> T::Lifted {
        T::lifted(self)
    }
}

/// `receiver(&v).raise()` is a lifted copy of `v` to call a numeric method on, or else `&v`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn receiver<M, T: ?Sized, Depth>(value: &T) -> Receiver<'_, M, T, Depth> {
    Receiver(value, PhantomData)
}

pub struct Receiver<'a, M, T: ?Sized, Depth>(&'a T, PhantomData<(M, Depth)>);

/// A type with no numeric method that changes it, so that a copy can stand in as the receiver.
pub trait Builtin {}

impl<T: Discrete> Builtin for T {}
impl<T: Real, M: Mode> Builtin for Active<T, M> {}
impl<T: Real, M: Mode> Builtin for ActiveComplex<T, M> {}
impl<T, const N: usize> Builtin for [T; N] {}
impl<T> Builtin for Vec<T> {}
impl<T> Builtin for Option<T> {}
impl<T> Builtin for Range<T> {}
impl<T> Builtin for RangeInclusive<T> {}
impl<A, B> Builtin for (A, B) {}

impl<M, T: LiftThrough<M, Depth, Lifted: Builtin>, Depth> Receiver<'_, M, T, Depth> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn raise(self) -> T::Lifted {
        self.0.lifted()
    }
}

/// `item(v).raise()` is like [`value`], but also reads a number through references.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn item<M, T, Depth>(value: T) -> Item<M, T, Depth> {
    Item(value, PhantomData)
}

pub struct Item<M, T, Depth>(T, PhantomData<(M, Depth)>);

impl<M, T: LiftThrough<M, Depth>, Depth> Item<M, T, Depth> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn raise(self) -> T::Lifted {
        self.0.lifted()
    }
}

/// `cast(v).keep().own().raise()` is something that `as` accepts, and what it takes to finish the cast.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn cast<M, T>(value: T) -> Cast<M, T> {
    Cast(value, PhantomData)
}

pub struct Cast<M, T>(T, PhantomData<M>);

pub trait Discrete {}

macro_rules! discrete {
    ($($type:ty)*) => {$(
        impl Discrete for $type {}

        impl<M: Mode> CastTarget<M> for $type {
            type Out = Self;
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn cast_from<T: Real>(self, source: Active<T, M>) -> Self {
                source.counted();
                self
            }
        }
    )*};
}

discrete_types!(discrete);

impl<M, T: Discrete> Cast<M, T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn keep(self) -> Done<(T, Same)> {
        Done((self.0, Same))
    }
}

impl<M: Mode, T: Real, V: Lift<M, Lifted = Active<T, M>, Plain = T>> Cast<M, V> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn raise(self) -> (T, Active<T, M>) {
        let number = self.0.lift();
        (number.peek(), number)
    }
}

impl<M, T: crate::support::Compound> Cast<M, T> {
    /// For `f64::from` of one of the user's types. The plain conversion gets a stand-in.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn own(self) -> Done<(f32, Self)> {
        Done((0.0, self))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn finish_cast<U: Real>(self, _: U) -> Active<U, M>
    where
        M: Mode,
        Active<U, M>: From<T>,
    {
        self.0.into()
    }
}

/// The source of a cast that was no float.
pub struct Same;

impl Same {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn finish_cast<U>(self, result: U) -> U {
        result
    }
}

impl<T: Real, M: Mode> Active<T, M> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub fn finish_cast<U: CastTarget<M>>(self, result: U) -> U::Out {
        result.cast_from(self)
    }
}

/// A cast to a float keeps the derivative. One to an integer is a decision on the value.
pub trait CastTarget<M: Mode> {
    type Out;
    #[track_caller]
    fn cast_from<T: Real>(self, source: Active<T, M>) -> Self::Out;
}

impl<U: Real, M: Mode> CastTarget<M> for U {
    type Out = Active<U, M>;
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    fn cast_from<T: Real>(self, source: Active<T, M>) -> Active<U, M> {
        source.converted()
    }
}

pub mod fallbacks {
    use super::{Cast, Item, Receiver, Same, ValueToLift};

    pub trait NotKept: Sized {
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn keep(self) -> Self {
            self
        }

        #[cfg_attr(not(debug_assertions), inline(always))]
        fn own(self) -> Self {
            self
        }
    }

    impl<M, T> NotKept for ValueToLift<M, T> {}
    impl<M, T> NotKept for Cast<M, T> {}

    pub trait NotRaised {
        type Out;
        fn raise(self) -> Self::Out;
    }

    impl<M, T> NotRaised for ValueToLift<M, T> {
        type Out = T;
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn raise(self) -> T {
            self.0
        }
    }

    impl<M, T> NotRaised for Item<M, T, ()> {
        type Out = T;
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn raise(self) -> T {
            self.0
        }
    }

    impl<M, T> NotRaised for Cast<M, T> {
        type Out = (T, Same);
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn raise(self) -> (T, Same) {
            (self.0, Same)
        }
    }

    impl<'a, M, T: ?Sized> NotRaised for Receiver<'a, M, T, ()> {
        type Out = &'a T;
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn raise(self) -> &'a T {
            self.0
        }
    }
}
