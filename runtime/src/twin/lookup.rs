//! How a call finds its callee's twin, when there may be none.

use std::marker::PhantomData;
use std::rc::Rc;
use std::sync::Arc;

use num_complex::Complex;

use crate::number::{Active, ActiveComplex, Mode, Real};

// An item that has a twin exports one of these macros under its own name. A `use` of that name
// brings it along, through any path or alias, and shadows the `no_twin` that the caller has put in
// scope. Each picks one of four alternatives. The first group is for the macro of a renamed function.

#[doc(hidden)]
#[macro_export]
macro_rules! __function_twin {
    ($renamed:tt [$($function:tt)*] $type:tt $generic:tt $plain:tt $($rest:tt)*) => { $($function)* $($rest)* };
}

/// For a function with an `unsafe` block. A caller of the plain function asks it for the check to put first.
#[doc(hidden)]
#[macro_export]
macro_rules! __unsafe_function_twin {
    ([unsafe $($check:tt)*] $($others:tt)*) => { $($check)* };
    ($renamed:tt [$($function:tt)*] $type:tt $generic:tt $plain:tt $($rest:tt)*) => { $($function)* $($rest)* };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __type_twin {
    ($renamed:tt $function:tt [$($type:tt)*] $generic:tt $plain:tt $($rest:tt)*) => { $($type)* $($rest)* };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __generic_twin {
    ($renamed:tt $function:tt $type:tt [$($generic:tt)*] $plain:tt $($rest:tt)*) => { $($generic)* $($rest)* };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __no_twin {
    ($renamed:tt $function:tt $type:tt $generic:tt [$($plain:tt)*] $($rest:tt)*) => { $($plain)* $($rest)* };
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

#[diagnostic::on_unimplemented(
    message = "differentiated values cannot be passed to a method of `{Self}`",
    label = "this call goes through `dyn`",
    note = "make the function generic over a `#[differentiable]` trait, or match on an enum of the types that implement it"
)]
pub trait NotDyn<Same: ?Sized> {
    fn same(&self) -> &Same;
}

macro_rules! not_dyn {
    ($($type:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T> NotDyn<Self> for $type {
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn same(&self) -> &Self {
                self
            }
        }
    )*};
}

not_dyn!(T, [T]);

impl<'a, T: ?Sized> Peel<'a, T> {
    /// For a call whose argument is sure to carry a derivative.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn not_dyn<Same: ?Sized>(self) -> &'a Same
    where
        T: NotDyn<Same>,
    {
        self.0.same()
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
