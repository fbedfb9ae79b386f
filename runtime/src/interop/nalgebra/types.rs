//! The twins of nalgebra's vectors, matrices, points and rotations.

use std::any::Any;
use std::borrow::Borrow;
use std::ops::Mul;

use nalgebra::allocator::Allocator;
use nalgebra::{
    ArrayStorage, Complex, DefaultAllocator, Dim, Isometry, Isometry2, Isometry3, IsometryMatrix3, Matrix,
    MatrixViewMut, OMatrix, Point, Quaternion, RawStorage, RawStorageMut, Rotation, Storage, Translation,
    Unit, UnitComplex, UnitQuaternion, VecStorage, ViewStorage,
};

use super::scalar::NalgebraReal;
use crate::active::{Active, Callee, Mode};
use crate::ops::Real;
use crate::support::defaults::MatrixTerms;
use crate::support::{
    Convert, Entries, Entry, Fields, Held, LeafVisitor, Leaves, Lift, Merges, Rewritable, Terms, Visitor,
    foreign_twins, visit_items,
};

/// A storage that a copy can stand in for.
pub trait CopiedStorage {}

impl<X, const R: usize, const C: usize> CopiedStorage for ArrayStorage<X, R, C> {}
impl<X, R: Dim, C: Dim> CopiedStorage for VecStorage<X, R, C> {}
impl<X, R: Dim, C: Dim, RowStride: Dim, ColumnStride: Dim> CopiedStorage
    for ViewStorage<'_, X, R, C, RowStride, ColumnStride>
{
}

/// A view that writes through has no twin, but it is a matrix all the same.
impl<X, R: Dim, C: Dim, RowStride: Dim, ColumnStride: Dim> Entries
    for MatrixViewMut<'_, X, R, C, RowStride, ColumnStride>
{
    type Entry = X;
}

fn quaternion<X: Entry, U: Entry>(q: &Quaternion<X>, convert: impl Fn(X) -> U) -> UnitQuaternion<U> {
    Unit::new_unchecked(Quaternion { coords: q.coords.map(convert) })
}

fn complex<X: Entry, U: Entry>(z: &Complex<X>, convert: impl Fn(X) -> U) -> UnitComplex<U> {
    Unit::new_unchecked(Complex::new(convert(z.re), convert(z.im)))
}

fn moved<X: Entry, U: Entry, R, S, const D: usize>(
    pose: &Isometry<X, R, D>,
    rotation: S,
    convert: impl Fn(X) -> U,
) -> Isometry<U, S, D> {
    Isometry { rotation, translation: Translation { vector: pose.translation.vector.map(convert) } }
}

foreign_twins! {
    [R: Dim, C: Dim, S] Matrix<X, R, C, S> => OMatrix<Active<T, M>, R, C>, OMatrix<T, R, C>
        where [S: RawStorage<X, R, C> + CopiedStorage, DefaultAllocator: Allocator<R, C>]: |matrix, f| matrix.map(f);
    [R: Dim, C: Dim, S] Unit<Matrix<X, R, C, S>> => Unit<OMatrix<Active<T, M>, R, C>>, Unit<OMatrix<T, R, C>>
        where [S: RawStorage<X, R, C> + CopiedStorage, DefaultAllocator: Allocator<R, C>]:
        |axis, f| Unit::new_unchecked(axis.as_ref().map(f));
    [const D: usize] Point<X, D> => Point<Active<T, M>, D>, Point<T, D>: |point, f| point.map(f);
    [const D: usize] Translation<X, D> => Translation<Active<T, M>, D>, Translation<T, D>:
        |shift, f| Translation { vector: shift.vector.map(f) };
    [const D: usize] Rotation<X, D> => Rotation<Active<T, M>, D>, Rotation<T, D>:
        |rotation, f| Rotation::from_matrix_unchecked(rotation.matrix().map(f));
    [] Quaternion<X> => Quaternion<Active<T, M>>, Quaternion<T>: |q, f| quaternion(q, f).into_inner();
    [] UnitQuaternion<X> => UnitQuaternion<Active<T, M>>, UnitQuaternion<T>: |q, f| quaternion(q, f);
    [] UnitComplex<X> => UnitComplex<Active<T, M>>, UnitComplex<T>: |z, f| complex(z, f);
    [] Isometry2<X> => Isometry2<Active<T, M>>, Isometry2<T>: |pose, f| moved(pose, complex(&pose.rotation, f), f);
    [] Isometry3<X> => Isometry3<Active<T, M>>, Isometry3<T>: |pose, f| moved(pose, quaternion(&pose.rotation, f), f);
    [] IsometryMatrix3<X> => IsometryMatrix3<Active<T, M>>, IsometryMatrix3<T>:
        |pose, f| moved(pose, Rotation::from_matrix_unchecked(pose.rotation.matrix().map(f)), f);
}

impl<X: Entry + Leaves, R: Dim, C: Dim, S: RawStorageMut<X, R, C> + CopiedStorage> Leaves
    for Matrix<X, R, C, S>
{
    fn walk(&mut self, walk: &mut impl LeafVisitor) {
        if R::try_to_usize().and(C::try_to_usize()).is_none() {
            walk.shape(self.nrows());
            walk.shape(self.ncols());
        }
        self.iter_mut().for_each(|entry| entry.walk(walk));
    }
}

impl<X: Entry + Fields, R: Dim, C: Dim, S: RawStorageMut<X, R, C> + CopiedStorage> Fields
    for Matrix<X, R, C, S>
{
    fn visit<V: Visitor>(&self, visitor: &mut V) {
        visitor.layout(self.shape());
        visit_items(self.iter(), visitor);
    }

    fn numbers_mut(&mut self, each: &mut dyn FnMut(&mut dyn Any)) {
        self.iter_mut().for_each(|entry| entry.numbers_mut(each));
    }
}

impl<X: Entry + Leaves, R: Dim, C: Dim, S: RawStorageMut<X, R, C>> Rewritable for Matrix<X, R, C, S> {
    type Entry = X;

    fn entries(&self) -> impl Iterator<Item = &X> {
        self.iter()
    }

    fn entries_mut(&mut self) -> impl Iterator<Item = &mut X> {
        self.iter_mut()
    }
}

macro_rules! leaves {
    ($([$($generics:tt)*] $type:ty: |$this:ident| $($part:expr),*;)*) => {$(
        impl<$($generics)*> Leaves for $type {
            fn walk(&mut self, walk: &mut impl LeafVisitor) {
                let $this = self;
                $($part.walk(walk);)*
            }
        }
    )*};
}

leaves! {
    [V: Leaves] Unit<V>: |unit| unit.as_mut_unchecked();
    [X: Entry + Leaves, const D: usize] Point<X, D>: |point| point.coords;
    [X: Entry + Leaves, const D: usize] Translation<X, D>: |shift| shift.vector;
    [X: Entry + Leaves, const D: usize] Rotation<X, D>: |rotation| rotation.matrix_mut_unchecked();
    [X: Entry + Leaves] Quaternion<X>: |q| q.coords;
    [X: Entry + Leaves, R: Leaves, const D: usize] Isometry<X, R, D>: |pose| pose.rotation, pose.translation;
}

/// Sums and scalings work entry by entry. A product of matrices does not.
macro_rules! merges {
    ($([$($generics:tt)*] $type:ty;)*) => {$(
        impl<T: Real, M: Mode, Right, $($generics)*> Merges<true, Right> for $type {}
        impl<T: Real, M: Mode, $($generics)*> Merges<false, Active<T, M>> for $type {}
        impl<T: Real, M: Mode, $($generics)*> Merges<false, T> for $type {}
    )*};
}

merges! {
    [R, C, S] Matrix<Active<T, M>, R, C, S>;
    [const D: usize] Point<Active<T, M>, D>;
    [] Quaternion<Active<T, M>>;
}

impl<X: Entry, R: Dim, C: Dim, S: RawStorage<X, R, C>> MatrixTerms for Matrix<X, R, C, S>
where
    Self: Entries<Entry = X>,
{
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn __sj_terms<U>(&self, lift: impl FnMut(X) -> U) -> Terms<impl Iterator<Item = U>> {
        Terms(self.iter().copied().map(lift))
    }
}

/// The rule for an argument that reaches a `&Matrix` parameter by `Deref`.
pub struct Dereferenced<const RULE: usize>;

macro_rules! dereferenced {
    ($($rule:literal: $argument:ty => |$value:ident| $matrix:expr;)*) => {$(
        impl<'a, M: Mode, Route, X, R, C, S, Lifted: 'a> Convert<M, Route, &Lifted, Dereferenced<$rule>> for $argument
        where
            Matrix<X, R, C, S>: Lift<M, Lifted = Lifted>,
        {
            type Out = Held<'a, Lifted, Lifted>;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn apply(self, _: Callee) -> Self::Out {
                let $value = self;
                Held::Copied(Matrix::lift($matrix))
            }
        }
    )*};
}

dereferenced! {
    0: &'a &Matrix<X, R, C, S> => |matrix| matrix;
    1: &'a Unit<Matrix<X, R, C, S>> => |axis| axis.as_ref();
    2: &'a &Unit<Matrix<X, R, C, S>> => |axis| Unit::as_ref(axis);
}

/// nalgebra multiplies from the left only by the primitive types.
macro_rules! scalings {
    ($([$($generics:tt)*] $type:ty => $output:ty $(where [$($bounds:tt)*])?;)*) => {$(
        scalings!(@one [$($generics)*] $type, $type => $output where $($($bounds)*)?);
        scalings!(@one [$($generics)*] &$type, $type => $output where $($($bounds)*)?);
    )*};
    (@one [$($generics:tt)*] $operand:ty, $type:ty => $output:ty where $($bounds:tt)*) => {
        impl<T: NalgebraReal, M: Mode, $($generics)*> Mul<$operand> for Active<T, M> where $($bounds)* {
            type Output = $output;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn mul(self, operand: $operand) -> $output {
                Borrow::<$type>::borrow(&operand) * self
            }
        }
    };
}

scalings! {
    [R: Dim, C: Dim, S: Storage<Active<T, M>, R, C>] Matrix<Active<T, M>, R, C, S> => OMatrix<Self, R, C>
        where [DefaultAllocator: Allocator<R, C>];
    [const D: usize] Point<Active<T, M>, D> => Point<Self, D>;
    [] Quaternion<Active<T, M>> => Quaternion<Self>;
}
