//! How a call finds its callee's twin, when there may be none.

use std::any::TypeId;
use std::marker::PhantomData;
use std::rc::Rc;
use std::sync::Arc;

use num_complex::Complex;

use crate::active::{Active, ActiveComplex, Callee, Mode};
use crate::ops::Real;

// An item that has a twin exports a macro under its own name. A `use` of that name brings it along,
// through any path or alias, and shadows the `no_twin` that the caller has put in scope. Each picks
// one of four alternatives. The first group is a question that only some kinds of item answer.

/// For a function that has a type of its own name, with the twin in it.
#[doc(hidden)]
#[macro_export]
macro_rules! __function_twin {
    ($question:tt [$($function:tt)*] $type:tt $generic:tt $plain:tt $($rest:tt)*) => { $($function)* $($rest)* };
}

/// For any other function. Its macro passes first its [`Key`], and whether it has an `unsafe` block.
#[doc(hidden)]
#[macro_export]
macro_rules! __keyed_twin {
    ($key:tt true [unsafe $($check:tt)*] $($others:tt)*) => { $($check)* };
    ($key:tt $unsafe:tt [twin [$($path:tt)*] $($entry:tt)*] $($others:tt)*) => {
        <__sj::TwinsOf<$key, _, __SjM>> $($entry)*
    };
    ($key:tt $unsafe:tt $question:tt [$($function:tt)*] $type:tt $generic:tt $plain:tt $($rest:tt)*) => {
        $($function)* $($rest)*
    };
}

/// Like `__keyed_twin`, for a function that is not generic, and so can be told from one that shadows it.
#[doc(hidden)]
#[macro_export]
macro_rules! __checked_twin {
    ($key:tt $unsafe:tt [concrete $($answer:tt)*] $($others:tt)*) => { $($answer)* };
    ($key:tt $unsafe:tt [twin [$($path:tt)*] $($entry:tt)*] $($others:tt)*) => {
        ({
            let (marked, name) = (<__sj::TwinsOf<$key, _, __SjM>>::__sj_plain(), ::core::stringify!($($path)*));
            __sj::require_same::<__SjM, _>(&$($path)*, marked, __sj::Callee::named(name));
            <__sj::TwinsOf<$key, _, __SjM>> $($entry)*
        })
    };
    ($($other:tt)*) => { __sj::keyed_twin! { $($other)* } };
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn type_of<F>(_: &F) -> TypeId {
    typeid::of::<F>()
}

/// Fails the evaluation unless `called` is the marked function. A function with no attribute shadows a marked one that
/// a glob has imported, but does not shadow that one's macro.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn require_same<M: Mode, F>(called: &F, marked: TypeId, callee: Callee) {
    if type_of(called) != marked {
        crate::support::refuse::<M, ()>(callee);
    }
}

/// Stands for one function in all crates, so that its twin needs no name that a module could have too.
pub struct Key<const KEY: u64>;

/// Maps a [`Key`] to the type that holds its twin. `Local` is inferred, and lets another crate implement this.
pub trait Locate<Local> {
    type Twins<M>;
}

pub type TwinsOf<const KEY: u64, Local, M> = <Key<KEY> as Locate<Local>>::Twins<M>;

/// For a call of a macro that has no twin.
#[doc(hidden)]
#[macro_export]
macro_rules! __no_macro_twin {
    ([$($plain:tt)*] $($arguments:tt)*) => { $($plain)* };
}

/// For an `impl` of a trait that has no attribute.
#[doc(hidden)]
#[macro_export]
macro_rules! __no_trait_twin {
    ([impl [$($implement:tt)*] $($item:tt)*]) => { $($implement)*! { [] $($item)* } };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __type_twin {
    ($question:tt $function:tt [$($type:tt)*] $generic:tt $plain:tt $($rest:tt)*) => { $($type)* $($rest)* };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __generic_twin {
    ($question:tt $function:tt $type:tt [$($generic:tt)*] $plain:tt $($rest:tt)*) => { $($generic)* $($rest)* };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __no_twin {
    ($question:tt $function:tt $type:tt $generic:tt [$($plain:tt)*] $($rest:tt)*) => { $($plain)* $($rest)* };
}

/// An associated function of `Owner`, or its twin. `Arguments` is inferred.
pub struct Associated<Owner: ?Sized, F, Arguments>(pub F, PhantomData<Arguments>, PhantomData<Owner>);

impl<Owner: ?Sized, F, Arguments> Associated<Owner, F, Arguments> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn new(function: F) -> Self {
        Self(function, PhantomData, PhantomData)
    }
}

pub trait Makes<Arguments, Owner> {}

macro_rules! makes {
    ($(($($argument:ident)*))*) => {$(
        impl<F: FnOnce($($argument),*) -> Owner, Owner, $($argument),*> Makes<($($argument,)*), Owner> for F {}
    )*};
}

makes!((A) (A B) (A B C) (A B C D) (A B C D E) (A B C D E G) (A B C D E G H) (A B C D E G H I) (A B C D E G H I J));
makes!((A B C D E G H I J K L N) (A B C D E G H I J K L N O P Q R));

impl<Owner, F: Makes<Arguments, Owner>, Arguments> Associated<Owner, F, Arguments> {
    /// Lets a constructor's result settle the owner's type parameters.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn inferred(self) -> Self {
        self
    }
}

impl<T: Real, F, Arguments> Associated<Complex<T>, F, Arguments> {
    /// The twin of `Complex::new`, under whatever alias.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn constructor<M: Mode>(self) -> impl Fn(Active<T, M>, Active<T, M>) -> ActiveComplex<T, M> {
        ActiveComplex::new
    }
}

/// `Peel(&v).once().0` refers to what `v` points to, or else to `v`.
pub struct Peel<'a, T: ?Sized>(pub &'a T);

macro_rules! pointers {
    ($($pointer:ty),*) => {$(
        impl<'a, T: ?Sized> Peel<'a, $pointer> {
            #[cfg_attr(not(debug_assertions), inline(always))]
            pub fn once(self) -> Peel<'a, T> {
                Peel(&**self.0)
            }
        }
    )*};
}

pointers!(&mut T, Box<T>, Rc<T>, Arc<T>);

impl<'a, T: ?Sized> Peel<'_, &'a T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn once(self) -> Peel<'a, T> {
        Peel(*self.0)
    }
}

pub mod fallbacks {
    use super::{Associated, Peel};

    pub trait MakesNoOwner: Sized {
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn inferred(self) -> Self {
            self
        }
    }

    impl<Owner: ?Sized, F> MakesNoOwner for Associated<Owner, F, ()> {}

    pub trait NotComplex<F> {
        fn constructor<M>(self) -> F;
    }

    impl<Owner: ?Sized, F, Arguments> NotComplex<F> for Associated<Owner, F, Arguments> {
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn constructor<M>(self) -> F {
            self.0
        }
    }

    pub trait NoPointer: Sized {
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn once(self) -> Self {
            self
        }
    }

    impl<T: ?Sized> NoPointer for Peel<'_, T> {}
}
