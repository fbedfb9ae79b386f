//! Converted copies of what a reference points to. A variable of the twin holds one while it is in use.

use std::borrow::Borrow;

use crate::active::{Callee, Mode};
use crate::support::Lift;

/// A copy, or a reference that needed none.
pub enum Held<'a, A: ?Sized, Copy> {
    Borrowed(&'a A),
    Copied(Copy),
}

macro_rules! links {
    ($($link:ident)*) => {
        impl<A: ?Sized, Copy> Held<'_, A, Copy> {$(
            #[cfg_attr(not(debug_assertions), inline(always))]
            pub fn $link(self) -> Self {
                self
            }
        )*}
    };
}

links!(lifted coerced converted or_refuse);

impl<A: ?Sized, Copy: Borrow<A>> Held<'_, A, Copy> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn lend(&self) -> &A {
        match self {
            Held::Borrowed(reference) => reference,
            Held::Copied(copy) => copy.borrow(),
        }
    }
}

/// Anything that is read as a slice.
pub trait Items {
    type Item;
    fn items(&self) -> &[Self::Item];
}

macro_rules! items {
    ($([$($generics:tt)*] $type:ty;)*) => {$(
        impl<T, $($generics)*> Items for $type {
            type Item = T;
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn items(&self) -> &[T] {
                self
            }
        }
    )*};
}

items! { [] [T]; [] Vec<T>; [const N: usize] [T; N]; [] &[T]; [] &mut [T]; [] &Vec<T>; }

pub type HeldSlice<'a, T> = Held<'a, [T], Vec<T>>;

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn lift_slice<M: Mode, T: Lift<M>>(items: &[T]) -> HeldSlice<'_, T::Lifted> {
    T::as_lifted(items).map_or_else(|| Held::Copied(items.iter().map(T::lift).collect()), Held::Borrowed)
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn lower_slice<M: Mode, T: Lift<M>>(items: &[T], callee: Callee) -> HeldSlice<'_, T::Plain> {
    let copy = || Held::Copied(items.iter().map(|item| item.lower(callee)).collect());
    T::as_plain(items).map_or_else(copy, Held::Borrowed)
}

pub struct HeldOption<'a, T>(pub Option<HeldSlice<'a, T>>);

/// An optional copy, for an optional reference to anything but a slice.
pub struct HeldCopy<T>(pub Option<T>);

impl<T> HeldCopy<T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn lend(&self) -> Option<&T> {
        self.0.as_ref()
    }
}

impl<T> HeldOption<'_, T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn lend(&self) -> Option<&[T]> {
        self.0.as_ref().map(Held::lend)
    }
}

macro_rules! outlives_its_statement {
    ($([$($generics:tt)*] $type:ty;)*) => {$(
        impl<$($generics)*> $type {
            #[cfg_attr(not(debug_assertions), inline(always))]
            pub fn hold(self, holder: &mut Option<Self>) -> &Self {
                holder.insert(self)
            }
        }
    )*};
}

outlives_its_statement! { [A: ?Sized, Copy] Held<'_, A, Copy>; [T] HeldOption<'_, T>; [T] HeldCopy<T>; }

/// `joined(v).copied().hold(..).lend()` lifts what the constant `v` refers to, where it is merged with an active
/// reference.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn joined<M, V>(value: V) -> Joined<M, V> {
    Joined(value, std::marker::PhantomData)
}

pub struct Joined<M, V>(V, std::marker::PhantomData<M>);

macro_rules! joins {
    ($($type:ty => $held:ty: |$value:ident| $body:expr;)*) => {$(
        impl<'a, M: Mode, T: Lift<M>> Joined<M, $type> {
            #[cfg_attr(not(debug_assertions), inline(always))]
            pub fn copied(self) -> $held {
                let $value = self.0;
                $body
            }
        }
    )*};
}

joins! {
    &'a T => Held<'a, T::Lifted, T::Lifted>: |value| Held::Copied(value.lift());
    &'a [T] => HeldSlice<'a, T::Lifted>: |items| lift_slice(items);
    Option<&'a [T]> => HeldOption<'a, T::Lifted>: |items| HeldOption(items.map(lift_slice));
}

pub mod fallbacks {
    use super::Joined;
    use crate::support::Done;

    pub trait NoReference<V> {
        fn copied(self) -> Done<V>;
    }

    impl<M, V> NoReference<V> for Joined<M, V> {
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn copied(self) -> Done<V> {
            Done(self.0)
        }
    }
}
