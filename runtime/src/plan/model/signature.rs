//! The traits that the macro implements for a function: its types, and how to call its twin.

#![allow(missing_docs, reason = "all but `Signature` is for generated code")]

use super::flatten::Carried;
use crate::active::{Element, Mode};
use crate::base::Error;
use crate::ops::Real;
use crate::plan::{BoundArgument, Inputs, Outputs};

/// The types of a function marked `#[sparse_jacobian]`. The item named after it implements this.
///
/// Only the macro may implement it: hidden items can change in any release.
pub trait Signature: Sized + 'static {
    /// `f32` or `f64`.
    type Real: Real + Element<Real = Self::Real>;
    /// The input as it is passed: a slice, or a tuple of slices.
    type Input<'a>: Slices<Self::Real> + Liftable<Self::Real>;
    /// The element of the function's value.
    type Output: Element<Real = Self::Real>;
    /// The element of the Jacobian: complex for a holomorphic function, and else real.
    type Entry: Element<Real = Self::Real>;
    #[doc(hidden)]
    type Scratch<M: Mode>: Default;
}

/// The [`Signature`] of a function from one slice of the real type `T` to such numbers.
pub trait RealSignature<T: 'static>:
    for<'a> Signature<Real = T, Input<'a> = &'a [T], Output = T, Entry = T>
{
}

impl<T: 'static, S> RealSignature<T> for S where
    S: for<'a> Signature<Real = T, Input<'a> = &'a [T], Output = T, Entry = T>
{
}

/// A function with these constants.
pub trait Model<Constants>: Signature {
    /// Hands the reals of each parameter to `each`, in the order of `parameters(..)`.
    fn parameters(constants: &Constants, each: &mut dyn FnMut(&[Self::Real]));

    /// Hands those parameters to `each`, and then the other arguments.
    fn arguments(constants: &Constants, each: &mut dyn FnMut(BoundArgument));

    /// Runs the twin.
    fn run<M: Mode>(
        constants: &Constants,
        inputs: Inputs<'_, Self::Real, M>,
        outputs: Outputs<'_, Self::Real, M>,
        scratch: &mut Self::Scratch<M>,
    ) -> Result<(), Error>;
}

/// One input slice, or several.
pub trait Slices<T>: Copy {
    /// Each slice as reals, with the number of these to an element.
    fn reals(&self) -> impl Iterator<Item = (&[T], usize)>
    where
        T: 'static;
}

/// The input slices with active numbers, as a twin passes them to a bound function.
pub trait Liftable<T: Real> {
    type Lifted<M: Mode>;

    /// Appends its numbers. For each slice, returns how many that has, and how many make an element.
    fn carry<M: Mode>(lifted: Self::Lifted<M>, numbers: &mut Carried<T, M>) -> Vec<(usize, usize)>;
}

impl<'a, E: Element> Liftable<E::Real> for &'a [E] {
    type Lifted<M: Mode> = &'a [E::Lifted<M>];

    fn carry<M: Mode>(lifted: Self::Lifted<M>, numbers: &mut Carried<E::Real, M>) -> Vec<(usize, usize)> {
        vec![(numbers.append(lifted), E::PARTS)]
    }
}

impl<E: Element> Slices<E::Real> for &[E] {
    fn reals(&self) -> impl Iterator<Item = (&[E::Real], usize)> {
        std::iter::once((bytemuck::cast_slice(self), E::PARTS))
    }
}

macro_rules! tuples {
    ($(($($slice:ident $index:tt),*))*) => {$(
        impl<T: Real, $($slice: Element<Real = T>),*> Slices<T> for ($(&[$slice],)*) {
            fn reals(&self) -> impl Iterator<Item = (&[T], usize)> {
                [$((bytemuck::cast_slice(self.$index), $slice::PARTS)),*].into_iter()
            }
        }

        impl<'a, T: Real, $($slice: Element<Real = T>),*> Liftable<T> for ($(&'a [$slice],)*) {
            type Lifted<M: Mode> = ($(&'a [$slice::Lifted<M>],)*);

            fn carry<M: Mode>(lifted: Self::Lifted<M>, numbers: &mut Carried<T, M>) -> Vec<(usize, usize)> {
                vec![$((numbers.append(lifted.$index), $slice::PARTS)),*]
            }
        }
    )*};
}

tuples! {
    (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4) (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6) (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
}
