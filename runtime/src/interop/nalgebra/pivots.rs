//! Solves, inverses and determinants that choose pivots. While they are traced, each may become a [call](super::calls).
//!
//! A choice of pivots is no number, so no call can return it. Each use of the factors therefore factors anew.

use std::panic::Location;

use nalgebra::allocator::Allocator;
use nalgebra::constraint::{SameNumberOfRows, ShapeConstraint};
use nalgebra::{ColPivQR, DefaultAllocator, Dim, DimMin, FullPivLU, LU, Matrix, OMatrix, QR, Storage};

use super::calls::{called, flat, shaped, taken};
use super::scalar::NalgebraReal;
use crate::active::{Active, Mode};
use crate::support::{Peel, Raised};

type Square<T, M, D> = OMatrix<Active<T, M>, D, D>;

/// A square matrix that is about to be factored.
pub struct Pivoted<A>(A);

impl<T: NalgebraReal, M: Mode, D: Dim, S: Storage<Active<T, M>, D, D>> Peel<'_, Matrix<Active<T, M>, D, D, S>>
where
    DefaultAllocator: Allocator<D, D>,
{
    /// The receiver of a method that chooses pivots.
    #[inline(always)]
    pub fn pivoted<Same>(self) -> Raised<Pivoted<Square<T, M, D>>> {
        Raised(Pivoted(self.0.clone_owned()))
    }
}

macro_rules! constants {
    ($($float:ty),*) => {$(
        impl<D: Dim, S: Storage<$float, D, D>> Peel<'_, Matrix<$float, D, D, S>>
        where
            DefaultAllocator: Allocator<D, D>,
        {
            /// The same for a matrix that has turned out to be constant.
            pub fn pivoted<M: Mode>(self) -> Raised<Pivoted<Square<$float, M, D>>> {
                Raised(Pivoted(self.0.map(Active::constant)))
            }
        }
    )*};
}

constants!(f32, f64);

/// A factorization of the kind `F`, or the matrix itself in the mode that makes calls.
pub enum Factored<A, F> {
    Deferred(A),
    Done(F),
}

/// The inverse of `$matrix`, which is `$inverse` of `$own`.
macro_rules! inverse {
    ($matrix:expr, |$own:ident| $inverse:expr) => {{
        let entries = called!(
            "try_inverse",
            Location::caller(),
            (flat($matrix), Default::default(), false),
            |(a, ..)| {
                let $own = shaped::<T, _, D, D>(a);
                Some(flat(&$inverse?).0)
            }
        );
        Some(taken(&mut entries?.into_iter(), $matrix.shape_generic()))
    }};
}

/// The same for its determinant.
macro_rules! determinant {
    ($matrix:expr, |$own:ident| $determinant:expr) => {{
        let entries = called!(
            "determinant",
            Location::caller(),
            (flat($matrix), Default::default(), false),
            |(a, ..)| {
                let $own = shaped::<T, _, D, D>(a);
                Some(vec![$determinant])
            }
        );
        entries.expect("there is always one")[0]
    }};
}

impl<T: NalgebraReal, M: Mode, D: Dim> Pivoted<Square<T, M, D>>
where
    DefaultAllocator: Allocator<D, D>,
{
    /// Up to three rows, nalgebra has formulas.
    #[inline(always)]
    #[track_caller]
    pub fn try_inverse(&self) -> Option<Square<T, M, D>> {
        if M::OUTLINES && self.0.nrows() > 3 {
            return inverse!(&self.0, |own| own.try_inverse());
        }
        self.0.clone_owned().try_inverse()
    }

    #[inline(always)]
    #[track_caller]
    pub fn determinant(&self) -> Active<T, M>
    where
        D: DimMin<D, Output = D>,
        DefaultAllocator: Allocator<D>,
    {
        if M::OUTLINES && self.0.nrows() > 3 {
            return determinant!(&self.0, |own| own.determinant());
        }
        self.0.determinant()
    }
}

macro_rules! factorizations {
    ($($method:ident: $factors:ident $(and $determinant:ident)?;)*) => {$(
        impl<T: NalgebraReal, M: Mode, D> Pivoted<Square<T, M, D>>
        where
            D: DimMin<D, Output = D>,
            DefaultAllocator: Allocator<D, D> + Allocator<D>,
        {
            #[inline(always)]
            pub fn $method(&self) -> Factored<Square<T, M, D>, $factors<Active<T, M>, D, D>> {
                let matrix = self.0.clone_owned();
                if M::OUTLINES { Factored::Deferred(matrix) } else { Factored::Done(matrix.$method()) }
            }
        }

        impl<T: NalgebraReal, M: Mode, D: DimMin<D, Output = D>> Factored<Square<T, M, D>, $factors<Active<T, M>, D, D>>
        where
            DefaultAllocator: Allocator<D, D> + Allocator<D>,
        {
            #[track_caller]
            pub fn solve<R: Dim, C: Dim, S: Storage<Active<T, M>, R, C>>(
                &self,
                right: &Matrix<Active<T, M>, R, C, S>,
            ) -> Option<OMatrix<Active<T, M>, R, C>>
            where
                ShapeConstraint: SameNumberOfRows<R, D>,
                DefaultAllocator: Allocator<R, C>,
            {
                if M::OUTLINES && let Self::Deferred(matrix) = self {
                    let entries = called!("solve", Location::caller(), (flat(matrix), flat(right), false), |(a, b, _)| {
                        Some(flat(&shaped::<T, _, D, D>(a).$method().solve(&shaped::<T, _, R, C>(b))?).0)
                    });
                    return Some(taken(&mut entries?.into_iter(), right.shape_generic()));
                }
                let mut solution = right.clone_owned();
                self.factors().solve_mut(&mut solution).then_some(solution)
            }

            #[track_caller]
            pub fn try_inverse(&self) -> Option<Square<T, M, D>> {
                if M::OUTLINES && let Self::Deferred(matrix) = self {
                    return inverse!(matrix, |own| own.$method().try_inverse());
                }
                self.factors().try_inverse()
            }

            $(#[track_caller]
            pub fn $determinant(&self) -> Active<T, M> {
                if M::OUTLINES && let Self::Deferred(matrix) = self {
                    return determinant!(matrix, |own| own.$method().determinant());
                }
                self.factors().determinant()
            })?

            fn factors(&self) -> &$factors<Active<T, M>, D, D> {
                let Self::Done(factors) = self else { unreachable!("only the mode that makes calls defers") };
                factors
            }
        }
    )*};
}

factorizations! {
    lu: LU and determinant;
    full_piv_lu: FullPivLU and determinant;
    col_piv_qr: ColPivQR and determinant;
    qr: QR;
}
