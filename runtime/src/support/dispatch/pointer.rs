//! Goes through a receiver's `Box`, `Rc` or `Arc`, unless that implements the method's trait itself.
//!
//! A call is `Peel(&v).referent().pointer(find).pointee().once()`. Only the type that `find` returns counts.

use std::marker::PhantomData;
use std::ops::Deref;
use std::rc::Rc;
use std::sync::Arc;

use crate::support::{Guarded, Peel};

/// A smart pointer, with the `View` that a call on it has found.
pub struct Pointer<'a, P, View>(&'a P, PhantomData<View>);

/// A receiver that is not peeled any further.
pub struct Kept<'a, T: ?Sized>(pub(crate) &'a T);

impl<'a, T: ?Sized> Kept<'a, T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn pointee(self) -> Self {
        self
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn once(self) -> Peel<'a, T> {
        Peel(self.0)
    }
}

impl<'a, T: ?Sized> Peel<'_, &'a T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn referent(self) -> Peel<'a, T> {
        Peel(*self.0)
    }
}

impl<'a, T: ?Sized> Peel<'a, &mut T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn referent(self) -> Peel<'a, T> {
        Peel(&**self.0)
    }
}

macro_rules! pointers {
    ($($pointer:ident),*) => {$(
        impl<'a, T: ?Sized> Peel<'a, $pointer<T>> {
            #[cfg_attr(not(debug_assertions), inline(always))]
            pub fn pointer<View>(self, _: impl FnOnce(&'a $pointer<T>) -> View) -> Pointer<'a, $pointer<T>, View> {
                Pointer(self.0, PhantomData)
            }
        }
    )*};
}

pointers!(Box, Rc, Arc);

impl<'a, P, View: Guarded> Pointer<'a, P, View> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn pointee(self) -> Kept<'a, P> {
        Kept(self.0)
    }
}

pub mod fallbacks {
    use super::{Deref, Kept, Peel, Pointer};

    pub trait NoSmartPointer<'a, T: ?Sized>: Sized {
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn referent(self) -> Self {
            self
        }

        fn pointer<View>(self, find: impl FnOnce(&'a ()) -> View) -> Kept<'a, T>;
    }

    impl<'a, T: ?Sized> NoSmartPointer<'a, T> for Peel<'a, T> {
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn pointer<View>(self, _: impl FnOnce(&'a ()) -> View) -> Kept<'a, T> {
            Kept(self.0)
        }
    }

    pub trait HasNoView<'a, P: Deref> {
        fn pointee(self) -> Peel<'a, P::Target>;
    }

    impl<'a, P: Deref, View> HasNoView<'a, P> for Pointer<'a, P, View> {
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn pointee(self) -> Peel<'a, P::Target> {
            Peel(&**self.0)
        }
    }
}
