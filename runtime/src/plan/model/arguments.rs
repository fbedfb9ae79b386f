//! What generated code hands to a twin, and takes from it.

#![allow(missing_docs, reason = "it is hidden from users")]

use crate::active::{Active, Element, Mode, Parts, as_elements, as_elements_mut};
use crate::base::Error;
use crate::ops::Real;
use crate::support::{Lift, lift_slice_into};
use std::fmt::Debug;

/// The seeded inputs, to be taken one slice after the other.
pub struct Inputs<'a, T: Real, M: Mode> {
    pub(super) numbers: &'a [Active<T, M>],
    /// A number for each real of the parameters, or none if these are not seeded.
    pub(super) parameters: &'a [Active<T, M>],
    /// The remaining inputs' numbers and lengths, in elements.
    pub(super) lengths: std::iter::Enumerate<std::slice::Iter<'a, usize>>,
}

impl<'a, T: Real, M: Mode> Inputs<'a, T, M> {
    pub(crate) fn new(numbers: &'a [Active<T, M>], lengths: &'a [usize]) -> Self {
        Self { numbers, parameters: &[], lengths: lengths.iter().enumerate() }
    }

    pub(crate) fn with_parameters(self, parameters: &'a [Active<T, M>]) -> Self {
        Self { parameters, ..self }
    }

    /// The same numbers, cut into inputs of other lengths.
    pub(crate) fn with_lengths(self, lengths: &'a [usize]) -> Self {
        Self { lengths: lengths.iter().enumerate(), ..self }
    }

    fn take<E: Element<Real = T>>(&mut self) -> (usize, &'a [E::Lifted<M>]) {
        let (input, &length) = self.lengths.next().unwrap_or((0, &0));
        let (own, rest) = self.numbers.split_at(length * E::PARTS);
        self.numbers = rest;
        (input, as_elements::<E, M>(own))
    }

    #[inline]
    pub fn slice<E: Element<Real = T>>(&mut self) -> &'a [E::Lifted<M>] {
        self.take::<E>().1
    }

    #[inline]
    pub fn array<E: Element<Real = T>, const N: usize>(&mut self) -> Result<&'a [E::Lifted<M>; N], Error> {
        let (input, slice) = self.take::<E>();
        slice.try_into().map_err(|_| Error::InputLength { input, expected: N, found: slice.len() })
    }

    #[inline]
    pub fn vector<E: Element<Real = T>, V: FromSlice<&'a [E::Lifted<M>]>>(&mut self) -> Result<V, Error> {
        let (input, slice) = self.take::<E>();
        V::from_slice(slice).map_err(|expected| Error::InputLength { input, expected, found: slice.len() })
    }
}

/// A vector of another crate, as an input or an output.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an input or an output",
    note = "turn on the feature `nalgebra` or `ndarray` of sparse-jacobian, or take a slice"
)]
pub trait FromSlice<S>: Sized {
    /// Fails with the length that the vector must have.
    fn from_slice(slice: S) -> Result<Self, usize>;
}

/// Where a twin's results go. They start as zeros.
pub struct Outputs<'a, T: Real, M: Mode> {
    pub(super) numbers: &'a mut Vec<Active<T, M>>,
    /// Whether the number of outputs is still unknown.
    pub(super) open: bool,
}

impl<'a, T: Real, M: Mode> Outputs<'a, T, M> {
    #[inline]
    pub fn slice<E: Element<Real = T>>(self) -> &'a mut [E::Lifted<M>] {
        as_elements_mut::<E, M>(self.numbers)
    }

    #[inline]
    pub fn array<E: Element<Real = T>, const N: usize>(self) -> Result<&'a mut [E::Lifted<M>; N], Error> {
        let slice = self.slice::<E>();
        let found = slice.len();
        slice.try_into().map_err(|_| Error::OutputLength { expected: N, found })
    }

    /// A view that writes through.
    #[inline]
    pub fn vector<E: Element<Real = T>, V: FromSlice<&'a mut [E::Lifted<M>]>>(self) -> Result<V, Error> {
        let slice = self.slice::<E>();
        let found = slice.len();
        V::from_slice(slice).map_err(|expected| Error::OutputLength { expected, found })
    }

    /// A vector of its own, to be written back.
    #[inline]
    pub fn copy<E: Element<Real = T>, V: for<'b> FromSlice<&'b [E::Lifted<M>]>>(
        &mut self,
    ) -> Result<V, Error> {
        let slice = Outputs { numbers: self.numbers, open: self.open }.slice::<E>();
        V::from_slice(slice).map_err(|expected| Error::OutputLength { expected, found: slice.len() })
    }

    /// Takes what an out-of-place twin has returned.
    pub fn write<R: Returned<Element = E>, E: Element<Real = T>>(
        self,
        values: &R::Lifted<M>,
    ) -> Result<(), Error> {
        let values = R::elements(values);
        let values = values.as_ref();
        if self.open {
            self.numbers.resize(values.len() * E::PARTS, Active::default());
        }
        let place = self.slice::<E>();
        if place.len() != values.len() {
            return Err(Error::OutputLength { expected: place.len(), found: values.len() });
        }
        place.copy_from_slice(values);
        Ok(())
    }
}

/// What an out-of-place function returns.
#[diagnostic::on_unimplemented(
    message = "a function marked `#[sparse_jacobian]` cannot return `{Self}`",
    note = "return a number, a `Vec` or an array of numbers, or write to a `&mut` slice"
)]
pub trait Returned {
    type Element: Element;
    type Lifted<M: Mode>;
    fn elements<M: Mode>(values: &Self::Lifted<M>) -> impl AsRef<[<Self::Element as Parts>::Lifted<M>]>;
}

macro_rules! returned {
    ($([$($generics:tt)*] $type:ty => $lifted:ty, $elements:expr;)*) => {$(
        impl<E: Element, $($generics)*> Returned for $type {
            type Element = E;
            type Lifted<M: Mode> = $lifted;

            fn elements<M: Mode>(values: &$lifted) -> impl AsRef<[E::Lifted<M>]> {
                $elements(values)
            }
        }
    )*};
}

returned! {
    [] E => E::Lifted<M>, std::slice::from_ref;
    [] Vec<E> => Vec<E::Lifted<M>>, Vec::as_slice;
    [const N: usize] [E; N] => [E::Lifted<M>; N], <[_; N]>::as_slice;
}

/// The twin's lifted copy of a `&mut` argument.
pub struct Scratch<T>(Option<T>);

impl<T> Default for Scratch<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T> Scratch<T> {
    /// The copy, holding what the bound argument holds.
    pub fn of<const TWIN: bool, M: Mode, P: crate::support::Field<TWIN, M, Lifted = T>>(
        &mut self,
        bound: &P,
    ) -> &mut T {
        if let Some(copy) = &mut self.0 {
            bound.lift_into(copy);
        }
        self.0.get_or_insert_with(|| bound.lift())
    }
}

impl<T> Scratch<Vec<T>> {
    /// Like [`Scratch::of`], for a slice.
    pub fn of_slice<M: Mode, P: Lift<M, Lifted = T>>(&mut self, bound: &[P]) -> &mut [T] {
        let copy = self.0.get_or_insert_default();
        lift_slice_into(bound, copy);
        copy
    }
}

/// Wraps an error that the user's function has returned.
#[cold]
pub fn failed(error: impl Debug) -> Error {
    Error::Function { message: format!("{error:?}") }
}

/// A constant that the function takes by value.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is taken by value but is not `Clone`, so the function could run only once",
    note = "take it by reference, or derive `Clone` for it"
)]
pub trait ByValue: Clone {}

#[diagnostic::do_not_recommend]
impl<T: Clone> ByValue for T {}

#[inline(always)]
pub fn by_value<T: ByValue>(constant: &T) -> T {
    constant.clone()
}
