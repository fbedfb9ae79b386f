//! Vectors as a function's inputs and outputs.

use nalgebra::{DVector, DVectorView, DVectorViewMut, Dim, Matrix, SMatrix, VecStorage};

use crate::active::{Element, Mode};
use crate::plan::{FromSlice, Returned};
use crate::support::Entry;

impl<X: Entry, const R: usize, const C: usize> FromSlice<&[X]> for SMatrix<X, R, C> {
    #[inline]
    fn from_slice(slice: &[X]) -> Result<Self, usize> {
        (slice.len() == R * C).then(|| Self::from_column_slice(slice)).ok_or(R * C)
    }
}

impl<X: Entry> FromSlice<&[X]> for DVector<X> {
    fn from_slice(slice: &[X]) -> Result<Self, usize> {
        Ok(Self::from_column_slice(slice))
    }
}

impl<'a, X: Entry> FromSlice<&'a [X]> for DVectorView<'a, X> {
    fn from_slice(slice: &'a [X]) -> Result<Self, usize> {
        Ok(slice.into())
    }
}

impl<'a, X: Entry> FromSlice<&'a mut [X]> for DVectorViewMut<'a, X> {
    fn from_slice(slice: &'a mut [X]) -> Result<Self, usize> {
        Ok(slice.into())
    }
}

impl<E: Element, const R: usize, const C: usize> Returned for SMatrix<E, R, C> {
    type Element = E;
    type Lifted<M: Mode> = SMatrix<E::Lifted<M>, R, C>;

    fn elements<M: Mode>(values: &Self::Lifted<M>) -> impl AsRef<[E::Lifted<M>]> {
        values.data.as_slice()
    }
}

impl<E: Element, R: Dim, C: Dim> Returned for Matrix<E, R, C, VecStorage<E, R, C>> {
    type Element = E;
    type Lifted<M: Mode> = Matrix<E::Lifted<M>, R, C, VecStorage<E::Lifted<M>, R, C>>;

    fn elements<M: Mode>(values: &Self::Lifted<M>) -> impl AsRef<[E::Lifted<M>]> {
        values.data.as_slice()
    }
}
