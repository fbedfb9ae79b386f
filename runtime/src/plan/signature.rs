//! What the macro says about a function: its types, and how to call its twin.

#![allow(missing_docs, reason = "all but `Element` and `Signature` is for generated code")]

use std::fmt::Debug;

use bytemuck::Pod;
use num_complex::Complex;

use super::{Inputs, Outputs};
use crate::Error;
use crate::number::{Active, ActiveComplex, Mode, Real};

/// A number that a function takes or returns: `f32`, `f64`, or a `Complex` of either.
pub trait Element: Parts {}

/// The sealed side of [`Element`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a number that can be differentiated",
    note = "inputs and outputs are `f64`, `f32`, or `num_complex::Complex` of either"
)]
pub trait Parts: Pod + Debug + Default + Send + Sync {
    type Real: Real;
    type Lifted<M: Mode>: Copy;
    /// How many reals make one.
    const PARTS: usize = size_of::<Self>() / size_of::<Self::Real>();
}

impl<T: Parts> Element for T {}

macro_rules! elements {
    ($($real:ty),*) => {$(
        impl Parts for $real {
            type Real = $real;
            type Lifted<M: Mode> = Active<$real, M>;
        }

        impl Parts for Complex<$real> {
            type Real = $real;
            type Lifted<M: Mode> = ActiveComplex<$real, M>;
        }
    )*};
}

elements!(f32, f64);

/// The types of a function marked `#[sparse_jacobian]`. The item named after it implements this.
///
/// Only the macro may implement it: hidden items can change in any release.
pub trait Signature: Sized + 'static {
    /// `f32` or `f64`.
    type Real: Real;
    /// The input as it is passed: a slice, or a tuple of slices.
    type Input<'a>: Slices<Self::Real>;
    /// The element of the function's value.
    type Output: Element<Real = Self::Real>;
    /// The element of the Jacobian: complex for a holomorphic function, and else real.
    type Entry: Element<Real = Self::Real>;
    #[doc(hidden)]
    type Scratch<M: Mode>: Default;
}

/// A function with these constants.
pub trait Model<Constants>: Signature {
    /// Hands the reals of each parameter to `each`, in the order of `parameters(..)`.
    fn parameters(constants: &Constants, each: &mut dyn FnMut(&[Self::Real]));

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
    )*};
}

tuples! {
    (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4) (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6) (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
}
