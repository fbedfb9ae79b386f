//! The operators of a twin type whose `impl` stands where that type has no name.

use crate::active::{Callee, Mode};
use crate::support::{Lacking, refuse};

/// The method `Name` of one of the standard library's traits, for a plain type's twin. `Key` is `(M, Arguments)`.
pub trait Operator<Name, Key: Keyed> {
    type Out;
    fn call(arguments: Key::Arguments) -> Self::Out;
}

pub trait Keyed {
    type Arguments;
}

impl<M, Arguments> Keyed for (M, Arguments) {
    type Arguments = Arguments;
}

/// A type for each method that [`Operator`] stands for.
#[allow(non_camel_case_types)]
pub mod names {
    macro_rules! names {
        ($($name:ident)*) => { $(pub struct $name;)* };
    }

    names!(add sub mul div rem bitand bitor bitxor shl shr neg from deref deref_mut index index_mut);
    names!(add_assign sub_assign mul_assign div_assign rem_assign);
}

/// What `Twin` dereferences to: what the user's `Deref` gives if there is one, and else [`Lacking`].
pub trait Through<const OWN: bool, M, Twin> {
    type Target: ?Sized;
    #[track_caller]
    fn deref<'a>(twin: &'a Twin, name: &'static str) -> &'a Self::Target;
}

pub trait ThroughMut<const OWN: bool, M, Twin>: Through<OWN, M, Twin> {
    #[track_caller]
    fn deref_mut<'a>(twin: &'a mut Twin, name: &'static str) -> &'a mut Self::Target;
}

impl<Plain, M: Mode, Twin> Through<false, M, Twin> for Plain {
    type Target = Lacking<Plain, M>;

    fn deref<'a>(_: &'a Twin, name: &'static str) -> &'a Self::Target {
        refuse::<M, _>(Callee::named(name))
    }
}

impl<Plain, M: Mode, Twin> ThroughMut<false, M, Twin> for Plain {
    fn deref_mut<'a>(_: &'a mut Twin, name: &'static str) -> &'a mut Self::Target {
        refuse::<M, _>(Callee::named(name))
    }
}

impl<Plain, M, Twin, Target: ?Sized + 'static> Through<true, M, Twin> for Plain
where
    Plain: for<'a> Operator<names::deref, (M, (&'a Twin,)), Out = &'a Target>,
{
    type Target = Target;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deref<'a>(twin: &'a Twin, _: &'static str) -> &'a Target {
        Plain::call((twin,))
    }
}

impl<Plain, M, Twin, Target: ?Sized + 'static> ThroughMut<true, M, Twin> for Plain
where
    Plain: Through<true, M, Twin, Target = Target>,
    Plain: for<'a> Operator<names::deref_mut, (M, (&'a mut Twin,)), Out = &'a mut Target>,
{
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deref_mut<'a>(twin: &'a mut Twin, _: &'static str) -> &'a mut Target {
        Plain::call((twin,))
    }
}

/// Implements the standard library's operators for a twin type, wherever its plain type has the [`Operator`].
#[doc(hidden)]
#[macro_export]
macro_rules! __forward_operators {
    ($header:tt $twin:ty) => {
        $crate::__forward_operators!(@arithmetic $header $twin:
            Add add AddAssign add_assign, Sub sub SubAssign sub_assign, Mul mul MulAssign mul_assign,
            Div div DivAssign div_assign, Rem rem RemAssign rem_assign);
        $crate::__forward_operators!(@bits $header $twin: BitAnd bitand, BitOr bitor, BitXor bitxor, Shl shl, Shr shr);
        $crate::__forward_operators!(@others $header $twin);
    };
    (@arithmetic $header:tt $twin:ty: $($trait:ident $method:ident $assign:ident $assign_method:ident),*) => {$(
        $crate::__forward_operators!(@binary $header [] [__SjR] $trait $method $twin, __SjR);
        $crate::__forward_operators!(@binary $header ['__sj,] [__SjR] $trait $method &'__sj $twin, __SjR);
        $crate::__forward_operators!(@binary $header [] [__SjR: __sj::Real] $trait $method __sj::Active<__SjR, __SjM>, $twin);
        $crate::__forward_operators!(@binary $header ['__sj,] [__SjR: __sj::Real] $trait $method __sj::Active<__SjR, __SjM>, &'__sj $twin);
        $crate::__forward_operators!(@assign $header $assign $assign_method $twin);
    )*};
    (@bits $header:tt $twin:ty: $($trait:ident $method:ident),*) => {$(
        $crate::__forward_operators!(@binary $header [] [__SjR] $trait $method $twin, __SjR);
    )*};
    (@binary [[$($generics:tt)*] $plain:ty, $($bounds:tt)*] [$($lifetime:tt)*] [$($more:tt)*] $trait:ident $method:ident $left:ty, $right:ty) => {
        #[diagnostic::do_not_recommend]
        impl<$($lifetime)* $($generics)* $($more)*> ::core::ops::$trait<$right> for $left
        where
            $plain: __sj::Operator<__sj::names::$method, (__SjM, ($left, $right))>,
            $($bounds)*
        {
            type Output = <$plain as __sj::Operator<__sj::names::$method, (__SjM, ($left, $right))>>::Out;

            #[inline(always)]
            fn $method(self, right: $right) -> Self::Output {
                <$plain as __sj::Operator<__sj::names::$method, (__SjM, ($left, $right))>>::call((self, right))
            }
        }
    };
    (@assign [[$($generics:tt)*] $plain:ty, $($bounds:tt)*] $trait:ident $method:ident $twin:ty) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)* __SjR> ::core::ops::$trait<__SjR> for $twin
        where
            $plain: for<'__sj> __sj::Operator<__sj::names::$method, (__SjM, (&'__sj mut $twin, __SjR)), Out = ()>,
            $($bounds)*
        {
            #[inline(always)]
            fn $method(&mut self, right: __SjR) {
                <$plain as __sj::Operator<__sj::names::$method, (__SjM, (&mut $twin, __SjR))>>::call((self, right))
            }
        }
    };
    (@others [[$($generics:tt)*] $plain:ty, $($bounds:tt)*] $twin:ty) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)* __SjR> ::core::convert::From<__SjR> for $twin
        where
            $plain: __sj::Operator<__sj::names::from, (__SjM, (__SjR,)), Out = $twin>,
            $($bounds)*
        {
            #[inline(always)]
            fn from(value: __SjR) -> Self {
                <$plain as __sj::Operator<__sj::names::from, (__SjM, (__SjR,))>>::call((value,))
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($generics)* __SjR, __SjO: ?::core::marker::Sized + 'static> ::core::ops::Index<__SjR> for $twin
        where
            $plain: for<'__sj> __sj::Operator<__sj::names::index, (__SjM, (&'__sj $twin, __SjR)), Out = &'__sj __SjO>,
            $($bounds)*
        {
            type Output = __SjO;

            #[inline(always)]
            fn index(&self, index: __SjR) -> &__SjO {
                <$plain as __sj::Operator<__sj::names::index, (__SjM, (&$twin, __SjR))>>::call((self, index))
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($generics)* __SjR, __SjO: ?::core::marker::Sized + 'static> ::core::ops::IndexMut<__SjR> for $twin
        where
            $twin: ::core::ops::Index<__SjR, Output = __SjO>,
            $plain: for<'__sj> __sj::Operator<__sj::names::index_mut, (__SjM, (&'__sj mut $twin, __SjR)), Out = &'__sj mut __SjO>,
            $($bounds)*
        {
            #[inline(always)]
            fn index_mut(&mut self, index: __SjR) -> &mut __SjO {
                <$plain as __sj::Operator<__sj::names::index_mut, (__SjM, (&mut $twin, __SjR))>>::call((self, index))
            }
        }
    };
}
