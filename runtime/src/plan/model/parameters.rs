//! The arguments listed in `parameters(..)`: constants that a mode may follow.

#![allow(missing_docs, reason = "all but `Parameters` is for generated code")]

use crate::active::{Active, Mode, Parts};
use crate::ops::Real;
use crate::plan::Inputs;

/// A number, or an array of such, whose twin is so many active numbers in a row.
pub trait Fixed<T: Real>: bytemuck::Pod {
    type Lifted<M: Mode>: Copy + 'static;
}

macro_rules! numbers {
    ($($real:ty: $($number:ty),*;)*) => {$($(
        impl Fixed<$real> for $number {
            type Lifted<M: Mode> = <Self as Parts>::Lifted<M>;
        }

        impl Parameter<$real> for $number {
            type Lifted<'a, M: Mode> = <Self as Parts>::Lifted<M>;

            fn reals(&self) -> &[$real] {
                bytemuck::cast_slice(std::slice::from_ref(self))
            }

            fn lifted<'a, M: Mode>(numbers: &'a [Active<$real, M>]) -> Self::Lifted<'a, M> {
                items::<$real, Self, M>(numbers)[0]
            }
        }
    )*)*};
}

numbers! { f32: f32, num_complex::Complex32; f64: f64, num_complex::Complex64; }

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

/// One argument.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a parameter of a function of `{T}`",
    note = "a parameter is a number, or an array or slice of numbers or arrays, in the input's precision"
)]
pub trait Parameter<T: Real> {
    type Lifted<'a, M: Mode>;

    fn reals(&self) -> &[T];

    /// The twin's argument, given a number for each real.
    fn lifted<'a, M: Mode>(numbers: &'a [Active<T, M>]) -> Self::Lifted<'a, M>;
}

macro_rules! sequences {
    ($([$($generics:tt)*] $type:ty => $lifted:ty: |$this:ident, $numbers:ident| $body:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Real, E: Fixed<T>, $($generics)*> Parameter<T> for $type {
            type Lifted<'a, M: Mode> = $lifted;

            fn reals(&self) -> &[T] {
                bytemuck::cast_slice(&self[..])
            }

            #[allow(clippy::needless_lifetimes, reason = "most of the rows name it")]
            fn lifted<'a, M: Mode>($numbers: &'a [Active<T, M>]) -> $lifted {
                let $this = items::<T, E, M>($numbers);
                $body
            }
        }
    )*};
}

sequences! {
    [] &[E] => &'a [E::Lifted<M>]: |items, numbers| items;
    [] &Vec<E> => &'a [E::Lifted<M>]: |items, numbers| items;
    [const N: usize] &[E; N] => &'a [E::Lifted<M>; N]: |items, numbers| items.try_into().expect("there are `N`");
    [const N: usize] [E; N] => [E::Lifted<M>; N]: |items, numbers| std::array::from_fn(|k| items[k]);
}

/// The values for the arguments listed in `parameters(..)`: one bare, or a tuple in the order of that list.
///
/// Each is a number, or an array or slice of numbers or of arrays. Those inner arrays cannot be empty:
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

/// The sealed side of [`Parameters`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a list of parameters of a function of `{T}`",
    note = "pass a number, an array or a slice, or a tuple of these in the order of `parameters(..)`"
)]
pub trait Listed<T> {
    fn list(&self, each: &mut dyn FnMut(&[T]));
}

macro_rules! bare {
    ($([$($generics:tt)*] $real:ty, $type:ty;)*) => {$(
        impl<$($generics)*> Listed<$real> for $type {
            fn list(&self, each: &mut dyn FnMut(&[$real])) {
                each(Parameter::<$real>::reals(self));
            }
        }
    )*};
}

bare! {
    [] f32, f32; [] f64, f64; [] f32, num_complex::Complex32; [] f64, num_complex::Complex64;
    [T: Real, E: Fixed<T>] T, &[E]; [T: Real, E: Fixed<T>] T, &Vec<E>;
    [T: Real, E: Fixed<T>, const N: usize] T, &[E; N]; [T: Real, E: Fixed<T>, const N: usize] T, [E; N];
}

macro_rules! tuple {
    ($($item:ident $index:tt),*) => {
        impl<T: Real, $($item: Parameter<T>),*> Listed<T> for ($($item,)*) {
            fn list(&self, _each: &mut dyn FnMut(&[T])) {
                $(_each(self.$index.reals());)*
            }
        }
    };
}

crate::support::tuple_types!(tuple);

/// What a bound function holds for a parameter.
#[derive(Clone, Copy)]
pub enum Given<P> {
    Value(P),
    /// A twin has bound it, to this many numbers that come with the inputs.
    Seeded(usize),
}

impl<P> Given<P> {
    pub fn reals<T: Real>(&self) -> &[T]
    where
        P: Parameter<T>,
    {
        if let Self::Value(value) = self { value.reals() } else { &[] }
    }
}

impl<'a, T: Real, M: Mode> Inputs<'a, T, M> {
    /// The twin's argument for the next parameter. Unless it was seeded, its numbers are made in `spare`.
    #[inline]
    pub fn parameter<'s, P: Parameter<T>>(
        &mut self,
        given: &Given<P>,
        spare: &'s mut Vec<Active<T, M>>,
    ) -> P::Lifted<'s, M>
    where
        'a: 's,
    {
        let length = if let &Given::Seeded(length) = given { length } else { given.reals().len() };
        P::lifted(
            self.parameters.split_off(..length).unwrap_or_else(|| unseeded(given.reals().iter(), spare)),
        )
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
