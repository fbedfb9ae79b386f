//! Eigenvectors and singular vectors, with derivatives that do not depend on how the iteration went.
//!
//! nalgebra skips what is already zero, as in a diagonal matrix, and its derivative with it. So it runs on a
//! frozen copy here, and Newton's method then corrects its factors by amounts whose values are zero. Each
//! round makes one more order of derivatives exact.

use nalgebra::allocator::Allocator;
use nalgebra::{
    DefaultAllocator, Dim, DimDiff, DimMin, DimSub, Matrix, OMatrix, OVector, SVD, Storage, SymmetricEigen,
    U1,
};
use num_traits::Float;

use super::scalar::Primitive;
use crate::number::{Active, Callee, Mode};
use crate::twin::{Peel, Raised};

type Stored<T, M, D, S> = Matrix<Active<T, M>, D, D, S>;
type Square<T, M, D> = OMatrix<Active<T, M>, D, D>;

/// A square matrix whose decomposition is asked for.
pub struct Spectrum<'a, A> {
    matrix: &'a A,
    /// Whether the function may read eigenvectors.
    with_vectors: bool,
}

impl<'a, T: Primitive, M: Mode, D: Dim, S> Peel<'a, Stored<T, M, D, S>> {
    /// The receiver of `symmetric_eigen`, `svd` and `polar`.
    pub fn spectral(self, with_vectors: bool) -> Raised<Spectrum<'a, Stored<T, M, D, S>>> {
        Raised(Spectrum { matrix: self.0, with_vectors })
    }
}

impl<T: Primitive, M: Mode, D, S> Spectrum<'_, Stored<T, M, D, S>>
where
    D: DimMin<D, Output = D> + DimSub<U1>,
    S: Storage<Active<T, M>, D, D>,
    DefaultAllocator: Allocator<D, D> + Allocator<D> + Allocator<DimDiff<D, U1>>,
{
    #[track_caller]
    pub fn symmetric_eigen(&self) -> SymmetricEigen<Active<T, M>, D> {
        // Only the lower triangle counts.
        let mut matrix = self.matrix.clone_owned();
        matrix.fill_upper_triangle_with_lower_triangle();
        let SymmetricEigen { eigenvectors, eigenvalues } = matrix.map(Active::frozen).symmetric_eigen();
        let factors = Factors { left: eigenvectors.clone(), values: eigenvalues, right: eigenvectors };
        let Factors { left, values, .. } = factors.refined(&matrix, Turns::Together, self.with_vectors);
        SymmetricEigen { eigenvectors: left, eigenvalues: values }
    }

    #[track_caller]
    pub fn svd(&self, compute_u: bool, compute_v: bool) -> SVD<Active<T, M>, D, D> {
        if !self.matrix.is_square() {
            return self.matrix.clone_owned().svd(compute_u, compute_v);
        }
        let Factors { left, values, right } = self.singular(Turns::Both, compute_u || compute_v);
        SVD {
            u: compute_u.then_some(left),
            v_t: compute_v.then(|| right.transpose()),
            singular_values: values,
        }
    }

    #[track_caller]
    pub fn polar(&self) -> (Square<T, M, D>, Square<T, M, D>) {
        if !self.matrix.is_square() {
            return self.matrix.clone_owned().polar();
        }
        let Factors { left, right, .. } = self.singular(Turns::Apart, true);
        let rotation = left * right.transpose();
        (self.matrix * rotation.transpose(), rotation)
    }

    #[track_caller]
    fn singular(&self, turns: Turns, with_vectors: bool) -> Factors<T, M, D> {
        let SVD { u: Some(left), v_t: Some(v_t), singular_values } =
            self.matrix.map(Active::frozen).svd(true, true)
        else {
            unreachable!("both were asked for")
        };
        Factors { left, values: singular_values, right: v_t.transpose() }.refined(
            &self.matrix.clone_owned(),
            turns,
            with_vectors,
        )
    }
}

/// `left * diag(values) * rightᵀ`, with both orthogonal.
struct Factors<T: Primitive, M: Mode, D: Dim>
where
    DefaultAllocator: Allocator<D, D> + Allocator<D>,
{
    left: Square<T, M, D>,
    values: OVector<Active<T, M>, D>,
    right: Square<T, M, D>,
}

/// How the two orthogonal factors turn as the matrix changes.
#[derive(Clone, Copy, PartialEq)]
enum Turns {
    /// With its symmetric part.
    Together,
    /// With its skew part. Only this changes `left * rightᵀ`.
    Apart,
    Both,
}

impl<T: Primitive, M: Mode, D: Dim> Factors<T, M, D>
where
    DefaultAllocator: Allocator<D, D> + Allocator<D>,
{
    #[track_caller]
    fn refined(mut self, matrix: &Square<T, M, D>, turns: Turns, with_vectors: bool) -> Self {
        let refusal = with_vectors.then_some(Callee::at_a_tie());
        if self.correct(matrix, turns, refusal) {
            self.correct(matrix, turns, refusal);
        }
        self
    }

    /// One round, and whether no values tie. If some do, their vectors have no derivative, which is a fault of `refusal`.
    fn correct(&mut self, matrix: &Square<T, M, D>, turns: Turns, refusal: Option<Callee>) -> bool {
        let change = (self.left.tr_mul(matrix) * &self.right).map(|entry| entry - entry.frozen());
        let values = self.values.map(Active::frozen);
        let (tolerance, half) = (values.norm() * Float::sqrt(T::epsilon()), T::of(0.5));
        self.values = &values + change.diagonal();
        let [mut left, mut right] = [(); 2].map(|()| change.map(|_| Active::default()));
        let mut is_smooth = true;
        for (i, j) in (0..values.len()).flat_map(|i| (0..i).map(move |j| (i, j))) {
            let mut angle = |wanted: bool, change: Active<T, M>, gap: Active<T, M>| match wanted {
                false => Active::default(),
                true if gap.abs() > tolerance => change * half / gap,
                true => {
                    _ = refusal.map(|callee| change.lowered(callee));
                    // Zeros, with an infinite second and an infinite first derivative.
                    self.values[i] += change.powf(Active::constant(T::of(1.5)));
                    is_smooth = false;
                    change.sqrt()
                }
            };
            let together =
                angle(turns != Turns::Apart, change[(i, j)] + change[(j, i)], values[j] - values[i]);
            let apart =
                angle(turns != Turns::Together, change[(i, j)] - change[(j, i)], values[j] + values[i]);
            (left[(i, j)], right[(i, j)]) = (together + apart, together - apart);
            (left[(j, i)], right[(j, i)]) = (-left[(i, j)], -right[(i, j)]);
        }
        for (factor, angles) in [(&mut self.left, left), (&mut self.right, right)] {
            *factor += &*factor * (&angles * &angles * Active::constant(half) + angles);
        }
        is_smooth
    }
}
