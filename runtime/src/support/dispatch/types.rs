//! Maps a type that the macro knows only by name to its twin.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::marker::PhantomData;
use std::ops::{Range, RangeInclusive};

use num_complex::Complex;

use crate::active::{Active, ActiveComplex, Mode};
use crate::ops::Real;

/// A type that differentiated values can pass through.
#[diagnostic::on_unimplemented(
    message = "differentiated values cannot pass through `{Self}`",
    note = "put `#[differentiable]` on its definition"
)]
pub trait Twin<M: Mode> {
    /// The type with each float replaced by an active number.
    type Out: ?Sized;
}

macro_rules! twins {
    ($([$($generics:tt)*] $plain:ty => $twin:ty;)*) => {$(
        impl<$($generics)* M: Mode> Twin<M> for $plain {
            type Out = $twin;
        }
    )*};
}

twins! {
    [] f64 => Active<f64, M>;
    [] f32 => Active<f32, M>;
    [T: Real,] Complex<T> => ActiveComplex<T, M>;
    [T: Real,] Active<T, M> => Self;
    [T: Real,] ActiveComplex<T, M> => Self;
    ['a, T: Twin<M, Out: 'a> + ?Sized,] &'a T => &'a T::Out;
    ['a, T: Twin<M, Out: 'a> + ?Sized,] &'a mut T => &'a mut T::Out;
    [T: Twin<M, Out: Sized>,] [T] => [T::Out];
    [T: Twin<M, Out: Sized>, const N: usize,] [T; N] => [T::Out; N];
    [T: Twin<M, Out: Sized>,] Vec<T> => Vec<T::Out>;
    [T: Twin<M, Out: Sized>,] VecDeque<T> => VecDeque<T::Out>;
    [T: Twin<M, Out: Sized>,] Option<T> => Option<T::Out>;
    [T: Twin<M, Out: Sized>,] Range<T> => Range<T::Out>;
    [T: Twin<M, Out: Sized>,] RangeInclusive<T> => RangeInclusive<T::Out>;
    [T: Twin<M, Out: Sized>, E,] Result<T, E> => Result<T::Out, E>;
    [K, T: Twin<M, Out: Sized>,] HashMap<K, T> => HashMap<K, T::Out>;
    [K, T: Twin<M, Out: Sized>,] BTreeMap<K, T> => BTreeMap<K, T::Out>;
}

/// Hands the types that hold no float to the macro `$with`.
macro_rules! discrete_types {
    ($with:ident) => {
        $with!(usize u8 u16 u32 u64 u128 isize i8 i16 i32 i64 i128 bool char);
    };
}

/// Hands the shapes of tuples to the macro `$with`.
macro_rules! tuple_types {
    ($with:ident) => {
        $with!();
        $with!(A 0);
        $with!(A 0, B 1);
        $with!(A 0, B 1, C 2);
        $with!(A 0, B 1, C 2, D 3);
        $with!(A 0, B 1, C 2, D 3, E 4);
        $with!(A 0, B 1, C 2, D 3, E 4, F 5);
        $with!(A 0, B 1, C 2, D 3, E 4, F 5, G 6);
        $with!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7);
        $with!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8);
        $with!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9);
    };
}

pub(crate) use {discrete_types, tuple_types};

macro_rules! discrete {
    ($($type:ty)*) => { twins! { $([] $type => $type;)* } };
}

macro_rules! tuple {
    ($($item:ident $index:tt),*) => {
        twins! { [$($item: Twin<M, Out: Sized>,)*] ($($item,)*) => ($($item::Out,)*); }
    };
}

discrete_types!(discrete);
discrete!(str String);
tuple_types!(tuple);

/// `Has::<T>::TWIN` tells whether `T` is a [`Twin`].
pub struct Has<T: ?Sized>(PhantomData<T>);

impl<T: Twin<crate::trace::Record> + ?Sized> Has<T> {
    pub const TWIN: bool = true;
}

pub mod fallbacks {
    pub trait HasNoTwin {
        const TWIN: bool = false;
        const MARKED: bool = false;
    }

    impl<T: ?Sized> HasNoTwin for super::Has<T> {}
}

pub trait TwinIf<const TWIN: bool, M> {
    type Out: ?Sized;
}

impl<T: Twin<M> + ?Sized, M: Mode> TwinIf<true, M> for T {
    type Out = T::Out;
}

impl<T: ?Sized, M> TwinIf<false, M> for T {
    type Out = T;
}

/// The twin of `T` if it has one, and else `T`.
pub type TwinOf<T, const TWIN: bool, M> = <T as TwinIf<TWIN, M>>::Out;

/// The twin of `T`, which has one.
pub type Twinned<M, T> = TwinOf<T, true, M>;

/// Turns any type into a path, as struct literals and patterns need.
pub type Id<T> = T;
