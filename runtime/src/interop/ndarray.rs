//! ndarray's arrays inside differentiated functions, and as their inputs and outputs.

use std::any::Any;
use std::borrow::Cow;
use std::ops::{Add, Div, Mul, Sub};

use ndarray::{
    Array, Array1, ArrayBase, ArrayView1, ArrayViewMut1, Data, DataMut, Dimension, OwnedRepr, ScalarOperand,
    ViewRepr,
};

use crate::active::{Active, Element, Mode};
use crate::ops::Real;
use crate::plan::{FromSlice, Returned};
use crate::support::defaults::MatrixTerms;
use crate::support::{
    Entries, Entry, Fields, LeafVisitor, Leaves, Merges, Rewritable, Terms, Visitor, foreign_twins,
    visit_items,
};

/// A storage that a copy can stand in for.
pub trait CopiedData: Data {}

impl<X> CopiedData for OwnedRepr<X> {}
impl<X> CopiedData for ViewRepr<&X> {}

foreign_twins! {
    [S: CopiedData<Elem = X>, D: Dimension] ArrayBase<S, D, X> => Array<Active<T, M>, D>, Array<T, D>:
        |array, f| array.mapv(f);
}

impl<X: Leaves, D: Dimension> Leaves for Array<X, D> {
    fn walk(&mut self, walk: &mut impl LeafVisitor) {
        self.shape().iter().for_each(|&length| walk.shape(length));
        self.iter_mut().for_each(|entry| entry.walk(walk));
    }
}

impl<X: Fields, D: Dimension> Fields for Array<X, D> {
    fn visit<V: Visitor>(&self, visitor: &mut V) {
        visitor.layout(self.shape());
        visit_items(self.iter(), visitor);
    }

    fn numbers_mut(&mut self, each: &mut dyn FnMut(&mut dyn Any)) {
        self.iter_mut().for_each(|entry| entry.numbers_mut(each));
    }
}

/// A view that writes through has no twin, but it is an array all the same.
impl<X, D> Entries for ArrayBase<ViewRepr<&mut X>, D, X> {
    type Entry = X;
}

impl<X: Leaves + Copy, S: DataMut<Elem = X>, D: Dimension> Rewritable for ArrayBase<S, D, X> {
    type Entry = X;

    fn entries(&self) -> impl Iterator<Item = &X> {
        self.iter()
    }

    fn entries_mut(&mut self) -> impl Iterator<Item = &mut X> {
        self.iter_mut()
    }
}

impl<const ADDS: bool, T: Real, M: Mode, S, D, Right> Merges<ADDS, Right> for ArrayBase<S, D, Active<T, M>> where
    S: Data<Elem = Active<T, M>>
{
}

impl<X: Entry, S: Data<Elem = X>, D: Dimension> MatrixTerms for ArrayBase<S, D, X>
where
    Self: Entries<Entry = X>,
{
    fn __sj_terms<U>(&self, lift: impl FnMut(X) -> U) -> Terms<impl Iterator<Item = U>> {
        Terms(self.iter().copied().map(lift))
    }
}

impl<T: Real, M: Mode> ScalarOperand for Active<T, M> {}

/// ndarray has only the primitive types on the left of an array.
macro_rules! from_the_left {
    ($($op:ident::$method:ident),*) => {$(
        from_the_left!(@one $op::$method for ArrayBase<S, D, Active<T, M>>);
        from_the_left!(@one $op::$method for &ArrayBase<S, D, Active<T, M>>);
    )*};
    (@one $op:ident::$method:ident for $operand:ty) => {
        impl<T: Real, M: Mode, S: Data<Elem = Self>, D: Dimension> $op<$operand> for Active<T, M> {
            type Output = Array<Self, D>;

            fn $method(self, array: $operand) -> Self::Output {
                array.mapv(|entry| self.$method(entry))
            }
        }
    };
}

from_the_left!(Add::add, Sub::sub, Mul::mul, Div::div);

impl<X: Copy> FromSlice<&[X]> for Array1<X> {
    fn from_slice(slice: &[X]) -> Result<Self, usize> {
        Ok(slice.to_vec().into())
    }
}

impl<'a, X> FromSlice<&'a [X]> for ArrayView1<'a, X> {
    fn from_slice(slice: &'a [X]) -> Result<Self, usize> {
        Ok(slice.into())
    }
}

impl<'a, X> FromSlice<&'a mut [X]> for ArrayViewMut1<'a, X> {
    fn from_slice(slice: &'a mut [X]) -> Result<Self, usize> {
        Ok(slice.into())
    }
}

impl<E: Element, D: Dimension> Returned for Array<E, D> {
    type Element = E;
    type Lifted<M: Mode> = Array<E::Lifted<M>, D>;

    /// In logical order, whatever the array's strides are.
    fn elements<M: Mode>(values: &Self::Lifted<M>) -> impl AsRef<[E::Lifted<M>]> {
        values.as_slice().map_or_else(|| values.iter().copied().collect(), Cow::Borrowed)
    }
}
