//! The arguments listed in `parameters(..)`: constants that a mode may seed or trace like inputs.
//!
//! A parameter is a list of *items*, perhaps of one. An item is a number or an array of numbers, whose twin is read
//! in place, or a marked struct (`named.rs`), whose twin is a copy.

#![allow(missing_docs, reason = "all but `Parameters` is for generated code")]

use num_complex::{Complex32, Complex64};

use super::fingerprint::Fingerprint;
use crate::active::{Active, Mode, Parts};
use crate::ops::Real;
use crate::plan::Inputs;
use crate::support::{Duplicate, Lift, Named};

/// A number, or an array of such, whose twin is so many active numbers in a row.
pub trait Fixed<T: Real>: bytemuck::Pod {
    type Lifted<M: Mode>: Copy + Lift<M, Lifted = Self::Lifted<M>> + 'static;
}

impl<T: Real, E: Fixed<T>, const N: usize> Fixed<T> for [E; N] {
    type Lifted<M: Mode> = [E::Lifted<M>; N];
}

/// `numbers` as the twins of items.
fn items<T: Real, E: Fixed<T>, M: Mode>(numbers: &[Active<T, M>]) -> &[E::Lifted<M>] {
    const {
        assert!(
            size_of::<E>() > 0,
            "a parameter cannot be made of empty arrays, as it has no numbers to count them by; \
             take it out of `parameters(..)`"
        );
        assert!(align_of::<E::Lifted<M>>() == align_of::<Active<T, M>>());
    }
    let count = size_of_val(numbers) / size_of::<E::Lifted<M>>();
    assert_eq!(size_of_val(numbers), count * size_of::<E::Lifted<M>>());
    // SAFETY: the twin of a `Fixed` is `Active`s in arrays and `repr(C)` pairs, and the sizes agree.
    unsafe { std::slice::from_raw_parts(numbers.as_ptr().cast(), count) }
}

#[diagnostic::on_unimplemented(
    message = "a parameter of a function of `{T}` cannot be made of `{Self}`",
    note = "use numbers in the input's precision, arrays of those, or a struct marked `#[differentiable]`"
)]
pub trait ParameterItem<T>: Sized {
    /// Lends the reals of `items`, end to end.
    fn with_reals<R>(items: &[Self], read: impl FnOnce(&[T]) -> R) -> R;

    /// The fingerprint of everything in `items` but their numbers.
    fn layout(_items: &[Self]) -> Option<Fingerprint> {
        None
    }
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a parameter, as it cannot be copied with differentiated values in it",
    note = "a struct of parameters has no lifetime, and each of its fields is marked `#[differentiable]` or is `Clone`"
)]
pub trait TwinItem<T: Real, M: Mode>: Sized {
    type Twin: Duplicate<M>;
    /// Holds the twins while the function runs, unless they are read in place.
    type Copies: Default;

    /// The twins of `items`, given a number for each real.
    fn twins<'a>(
        items: &[Self],
        numbers: &'a [Active<T, M>],
        copies: &'a mut Self::Copies,
    ) -> &'a [Self::Twin];
}

/// One argument listed in `parameters(..)`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a parameter of a function of `{T}`",
    note = "a parameter is a number in the input's precision, a struct marked `#[differentiable]`, \
            or an array or slice of those or of arrays of numbers"
)]
pub trait Parameter<T: Real> {
    type Item: ParameterItem<T>;
    /// The same type with items of the type `L`.
    type Passed<'a, L: 'a>;

    fn items(&self) -> &[Self::Item];

    fn passed<M: Mode, L: Duplicate<M>>(twins: &[L]) -> Self::Passed<'_, L>;

    fn lend(&self, read: &mut dyn FnMut(&[T])) {
        Self::Item::with_reals(self.items(), read);
    }

    fn layout(&self) -> Option<Fingerprint> {
        Self::Item::layout(self.items())
    }
}

macro_rules! fixed_items {
    ($([$($generics:tt)*] $real:ty, $type:ty;)*) => {$(
        impl<$($generics)*> ParameterItem<$real> for $type {
            fn with_reals<R>(items: &[Self], read: impl FnOnce(&[$real]) -> R) -> R {
                read(bytemuck::cast_slice(items))
            }
        }

        impl<M: Mode, $($generics)*> TwinItem<$real, M> for $type {
            type Twin = <Self as Fixed<$real>>::Lifted<M>;
            type Copies = ();

            fn twins<'a>(_: &[Self], numbers: &'a [Active<$real, M>], (): &mut ()) -> &'a [Self::Twin] {
                items::<$real, Self, M>(numbers)
            }
        }
    )*};
}

macro_rules! parameters {
    ($([$($generics:tt)*] $real:ty, $type:ty: $item:ty => $passed:ty, |$this:ident| $items:expr, |$twins:ident| $pass:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Parameter<$real> for $type {
            type Item = $item;
            type Passed<'a, L: 'a> = $passed;

            fn items(&self) -> &[$item] {
                let $this = self;
                $items
            }

            fn passed<M: Mode, L: Duplicate<M>>($twins: &[L]) -> Self::Passed<'_, L> {
                $pass
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Listed<$real> for $type {
            fn list(&self, each: &mut dyn FnMut(&[$real])) {
                Parameter::<$real>::lend(self, each);
            }

            fn layouts(&self, each: &mut dyn FnMut(Option<Fingerprint>)) {
                each(Parameter::<$real>::layout(self));
            }
        }
    )*};
}

macro_rules! numbers {
    ($($real:ty: $($number:ty),*;)*) => {$($(
        impl Fixed<$real> for $number {
            type Lifted<M: Mode> = <Self as Parts>::Lifted<M>;
        }

        fixed_items! { [] $real, $number; }
        parameters! { [] $real, $number: Self => L, |number| std::slice::from_ref(number), |twins| twins[0].duplicate(); }
    )*)*};
}

numbers! { f32: f32, Complex32; f64: f64, Complex64; }
fixed_items! { [T: Real, E: Fixed<T>, const N: usize] T, [E; N]; }

parameters! {
    [T: Real, S: Named] T, &S: S => &'a L, |one| std::slice::from_ref(*one), |twins| &twins[0];
    [T: Real, E: ParameterItem<T>] T, &[E]: E => &'a [L], |items| items, |twins| twins;
    [T: Real, E: ParameterItem<T>] T, &Vec<E>: E => &'a [L], |items| items, |twins| twins;
    [T: Real, E: ParameterItem<T>, const N: usize] T, &[E; N]: E => &'a [L; N],
        |items| *items, |twins| twins.try_into().expect("there are `N`");
    [T: Real, E: ParameterItem<T>, const N: usize] T, [E; N]: E => [L; N],
        |items| items, |twins| std::array::from_fn(|k| twins[k].duplicate());
}

/// The values for the arguments listed in `parameters(..)`: one bare, or a tuple in the order of that list.
///
/// Each is a number, a `#[differentiable]` struct, or an array or slice of those or of arrays of numbers. In place of
/// a struct, a slice of [its numbers](crate::ParameterSet) will do. Inner arrays cannot be empty:
///
/// ```compile_fail,E0080
/// use sparse_jacobian::prelude::*;
///
/// #[sparse_jacobian(parameters(rows))]
/// fn scaled(x: &[f64], rows: &[[f64; 0]]) -> f64 {
///     x[0] * rows.len() as f64
/// }
///
/// let _ = scaled::bind(&[[]; 3]).gradient(&[1.0]);
/// ```
pub trait Parameters<T: Real>: Listed<T> {}

impl<T: Real, P: Listed<T>> Parameters<T> for P {}

/// The methods of [`Parameters`], hidden from users.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a list of parameters of a function of `{T}`",
    note = "pass a number, an array, a slice or a marked struct, or a tuple of these in the order of `parameters(..)`"
)]
pub trait Listed<T> {
    /// Hands the reals of each parameter to `each`.
    fn list(&self, each: &mut dyn FnMut(&[T]));

    /// Hands the layout of each to `each`, unless they are all only numbers.
    fn layouts(&self, _each: &mut dyn FnMut(Option<Fingerprint>)) {}
}

macro_rules! tuple {
    ($($item:ident $index:tt),*) => {
        impl<T: Real, $($item: Parameter<T>),*> Listed<T> for ($($item,)*) {
            fn list(&self, _each: &mut dyn FnMut(&[T])) {
                $(self.$index.lend(_each);)*
            }

            fn layouts(&self, _each: &mut dyn FnMut(Option<Fingerprint>)) {
                $(_each(self.$index.layout());)*
            }
        }
    };
}

crate::support::tuple_types!(tuple);

/// What a bound function holds for a parameter.
#[derive(Clone, Copy)]
pub enum Given<P> {
    Value(P),
    /// A twin has bound the parameter, which is no struct, to this many active numbers. They are passed with the
    /// inputs.
    Seeded(usize),
}

impl<P> Given<P> {
    pub fn items<T: Real>(&self) -> &[P::Item]
    where
        P: Parameter<T>,
    {
        if let Self::Value(value) = self { value.items() } else { &[] }
    }
}

impl<'a, T: Real, M: Mode> Inputs<'a, T, M> {
    /// The twin's argument for the next parameter. Unless it was seeded, its numbers are made in `spare`.
    #[inline]
    pub fn parameter<'s, P: Parameter<T, Item: TwinItem<T, M>>>(
        &mut self,
        given: &Given<P>,
        spare: &'s mut Vec<Active<T, M>>,
        copies: &'s mut <P::Item as TwinItem<T, M>>::Copies,
    ) -> P::Passed<'s, <P::Item as TwinItem<T, M>>::Twin>
    where
        'a: 's,
    {
        let numbers = P::Item::with_reals(given.items(), |reals| {
            let length = if let &Given::Seeded(length) = given { length } else { reals.len() };
            self.parameters.split_off(..length).unwrap_or_else(|| unseeded(reals.iter(), spare))
        });
        P::passed::<M, _>(P::Item::twins(given.items(), numbers, copies))
    }

    /// The numbers for all the parameters. Unless they were seeded, they are made of `values` in `spare`.
    pub(super) fn seeded_or<'s, 'v>(
        &self,
        values: impl Iterator<Item = &'v T>,
        spare: &'s mut Vec<Active<T, M>>,
    ) -> &'s [Active<T, M>]
    where
        'a: 's,
    {
        if self.parameters.is_empty() { unseeded(values, spare) } else { self.parameters }
    }
}

#[inline]
fn unseeded<'s, 'v, T: Real, M: Mode>(
    values: impl Iterator<Item = &'v T>,
    spare: &'s mut Vec<Active<T, M>>,
) -> &'s [Active<T, M>] {
    spare.clear();
    spare.extend(values.map(|&value| Active { value, tangent: M::parameter() }));
    spare
}
