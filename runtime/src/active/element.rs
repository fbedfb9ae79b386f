//! The numbers that functions take and return, and how their twins are made of active reals.

#![allow(missing_docs, reason = "all but `Element` is for generated code")]

use std::fmt::Debug;

use bytemuck::Pod;
use num_complex::Complex;

use super::{Active, ActiveComplex, Mode};
use crate::ops::Real;

/// A number that a function takes or returns: `f32`, `f64`, or a `Complex` of either.
pub trait Element: Parts {}

/// The methods of [`Element`], hidden from users.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a number that can be differentiated",
    note = "inputs and outputs are `f64`, `f32`, or `num_complex::Complex` of either"
)]
pub trait Parts: Sealed + Pod + Debug + Default + Send + Sync {
    type Real: Real;
    type Lifted<M: Mode>: Copy + Numbers<Self::Real, M> + 'static;
    /// How many reals make one.
    const PARTS: usize = size_of::<Self>() / size_of::<Self::Real>();

    /// The twin with these parts. A real number takes the first.
    fn from_parts<M: Mode>(parts: [Active<Self::Real, M>; 2]) -> Self::Lifted<M>;
}

/// Seals [`Parts`]. Generated code can name that trait but not this one, so the casts below know every element type.
pub trait Sealed {}

impl<T: Parts> Element for T {}

macro_rules! elements {
    ($($real:ty),*) => {$(
        impl Sealed for $real {}
        impl Sealed for Complex<$real> {}

        impl Parts for $real {
            type Real = $real;
            type Lifted<M: Mode> = Active<$real, M>;

            fn from_parts<M: Mode>([re, _]: [Active<$real, M>; 2]) -> Self::Lifted<M> {
                re
            }
        }

        impl Parts for Complex<$real> {
            type Real = $real;
            type Lifted<M: Mode> = ActiveComplex<$real, M>;

            fn from_parts<M: Mode>([re, im]: [Active<$real, M>; 2]) -> Self::Lifted<M> {
                ActiveComplex::new(re, im)
            }
        }
    )*};
}

elements!(f32, f64);

/// How many twins of `E` these reals make.
#[inline]
fn count<E: Element, M: Mode>(reals: &[Active<E::Real, M>]) -> usize {
    const {
        assert!(size_of::<E::Lifted<M>>() == E::PARTS * size_of::<Active<E::Real, M>>());
        assert!(align_of::<E::Lifted<M>>() == align_of::<Active<E::Real, M>>());
    }
    reals.len() / E::PARTS
}

#[inline]
pub(crate) fn as_elements<E: Element, M: Mode>(reals: &[Active<E::Real, M>]) -> &[E::Lifted<M>] {
    // SAFETY: `Parts` is sealed, so a twin is an `Active` or a `repr(C)` pair of them. `count` checks the layout.
    unsafe { std::slice::from_raw_parts(reals.as_ptr().cast(), count::<E, M>(reals)) }
}

#[inline]
pub(crate) fn as_elements_mut<E: Element, M: Mode>(reals: &mut [Active<E::Real, M>]) -> &mut [E::Lifted<M>] {
    let count = count::<E, M>(reals);
    // SAFETY: as for `as_elements`.
    unsafe { std::slice::from_raw_parts_mut(reals.as_mut_ptr().cast(), count) }
}

/// The twin of an input or a parameter, which can be flattened into active reals.
#[diagnostic::on_unimplemented(
    message = "a struct with differentiated values in it cannot be bound as a parameter",
    note = "for a nested derivative, list numbers, arrays or slices in `parameters(..)`"
)]
pub trait Numbers<T: Real, M: Mode> {
    fn append_to(&self, numbers: &mut Vec<Active<T, M>>);
}

macro_rules! numbers {
    ($([$($generics:tt)*] $type:ty: |$this:ident, $numbers:ident| $body:expr;)*) => {$(
        impl<T: Real, M: Mode, $($generics)*> Numbers<T, M> for $type {
            fn append_to(&self, $numbers: &mut Vec<Active<T, M>>) {
                let $this = self;
                $body;
            }
        }
    )*};
}

numbers! {
    [] Active<T, M>: |number, numbers| numbers.push(*number);
    [] ActiveComplex<T, M>: |z, numbers| numbers.extend([z.re, z.im]);
    [E: Numbers<T, M>] [E]: |items, numbers| items.iter().for_each(|item| item.append_to(numbers));
    [E: Numbers<T, M>, const N: usize] [E; N]: |items, numbers| items[..].append_to(numbers);
    [E: Numbers<T, M>] Vec<E>: |items, numbers| items[..].append_to(numbers);
    [E: Numbers<T, M> + ?Sized] &E: |target, numbers| E::append_to(target, numbers);
}
