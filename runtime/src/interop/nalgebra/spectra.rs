//! Eigenvectors and singular vectors, with derivatives that do not depend on how the iteration went.
//!
//! nalgebra skips what is already zero, as in a diagonal matrix, and its derivative with it. So it runs on a
//! frozen copy here, and Newton's method then corrects its factors by amounts whose values are zero. Each
//! round makes one more order of derivatives exact. Vectors whose values tie stay as they are, and the mode is told.

use nalgebra::allocator::Allocator;
use nalgebra::{
    DefaultAllocator, Dim, DimDiff, DimMin, DimSub, Matrix, OMatrix, OVector, SVD, Storage, SymmetricEigen,
    U1,
};
use num_traits::Float;

use super::calls::{FlatResults, called, flat, shaped, taken};
use super::scalar::NalgebraReal;
use crate::active::{Active, Callee, Mode, Tie};
use crate::support::{Peel, Raised};

type Stored<T, M, R, C, S> = Matrix<Active<T, M>, R, C, S>;
type OwnedMatrix<T, M, R, C> = OMatrix<Active<T, M>, R, C>;
type Polar<T, M, R, C> = (OwnedMatrix<T, M, R, R>, OwnedMatrix<T, M, R, C>);
type SpectralReceiver<'a, A> = Raised<Spectrum<'a, A>>;

/// A matrix whose decomposition is asked for.
pub struct Spectrum<'a, A> {
    matrix: &'a A,
    /// Whether the function may read eigenvectors.
    with_vectors: bool,
}

impl<'a, T: NalgebraReal, M: Mode, R: Dim, C: Dim, S> Peel<'a, Stored<T, M, R, C, S>> {
    /// The receiver of a decomposition.
    pub fn spectral(self, with_vectors: bool) -> SpectralReceiver<'a, Stored<T, M, R, C, S>> {
        Raised(Spectrum { matrix: self.0, with_vectors })
    }
}

impl<T: NalgebraReal, M: Mode, D: DimSub<U1>, S> Spectrum<'_, Stored<T, M, D, D, S>>
where
    S: Storage<Active<T, M>, D, D>,
    DefaultAllocator: Allocator<D, D> + Allocator<D> + Allocator<DimDiff<D, U1>>,
{
    #[track_caller]
    pub fn symmetric_eigen(&self) -> SymmetricEigen<Active<T, M>, D> {
        let tie = Callee::at_a_tie();
        let Factors { left, values, .. } = if M::OUTLINES {
            Factors::called_eigen(&self.matrix.clone_owned(), self.with_vectors, tie)
        } else {
            Factors::eigen(self.matrix.clone_owned(), self.with_vectors, tie)
        };
        SymmetricEigen { eigenvectors: left, eigenvalues: values }
    }

    #[track_caller]
    pub fn symmetric_eigenvalues(&self) -> OVector<Active<T, M>, D> {
        self.symmetric_eigen().eigenvalues
    }
}

impl<T: NalgebraReal, M: Mode, R, C: Dim, K: DimSub<U1>, S> Spectrum<'_, Stored<T, M, R, C, S>>
where
    R: DimMin<C, Output = K>,
    S: Storage<Active<T, M>, R, C>,
    DefaultAllocator: FactorAllocator<R, C, K> + Allocator<R> + Allocator<C> + Allocator<DimDiff<K, U1>>,
{
    #[track_caller]
    pub fn svd(&self, compute_u: bool, compute_v: bool) -> SVD<Active<T, M>, R, C> {
        let Factors { left, values, right } = self.singular(Turns::Both, compute_u || compute_v);
        SVD {
            u: compute_u.then_some(left),
            v_t: compute_v.then(|| right.transpose()),
            singular_values: values,
        }
    }

    #[track_caller]
    pub fn singular_values(&self) -> OVector<Active<T, M>, K> {
        self.singular(Turns::Both, false).values
    }

    #[track_caller]
    pub fn polar(&self) -> Polar<T, M, R, C>
    where
        DefaultAllocator: Allocator<R, R> + Allocator<C, R>,
    {
        let Factors { left, right, .. } = self.singular(Turns::Apart, true);
        let rotation = left * right.transpose();
        (self.matrix * rotation.transpose(), rotation)
    }

    #[track_caller]
    fn singular(&self, turns: Turns, with_vectors: bool) -> Factors<T, M, R, C, K> {
        let (matrix, tie) = (self.matrix.clone_owned(), Callee::at_a_tie());
        if M::OUTLINES {
            return Factors::called_singular(&matrix, turns, with_vectors, tie);
        }
        Factors::singular(&matrix, turns, with_vectors, tie)
    }
}

impl<T: NalgebraReal, M: Mode, D: DimSub<U1>> Factors<T, M, D, D, D>
where
    DefaultAllocator: Allocator<D, D> + Allocator<D> + Allocator<DimDiff<D, U1>>,
{
    /// `tie` is the fault where a derivative is lost to tied values.
    fn eigen(mut matrix: OwnedMatrix<T, M, D, D>, with_vectors: bool, tie: Callee) -> Self {
        // Only the lower triangle counts.
        matrix.fill_upper_triangle_with_lower_triangle();
        let SymmetricEigen { eigenvectors, eigenvalues } = matrix.map(Active::frozen).symmetric_eigen();
        let factors = Self { left: eigenvectors.clone(), values: eigenvalues, right: eigenvectors };
        factors.refined(&matrix, Turns::Together, with_vectors, tie)
    }

    /// The same as a [call](super::calls).
    fn called_eigen(matrix: &OwnedMatrix<T, M, D, D>, with_vectors: bool, tie: Callee) -> Self {
        let arguments = (flat(&matrix.lower_triangle()), Default::default(), with_vectors);
        let entries = called!("symmetric_eigen", tie.site(), arguments, |(a, _, with_vectors)| {
            Factors::<T, _, D, D, D>::eigen(shaped(a), *with_vectors, tie).entries()
        });
        Self::from_entries(entries, matrix.shape_generic(), matrix.shape_generic().0)
    }
}

impl<T: NalgebraReal, M: Mode, R: DimMin<C, Output = K>, C: Dim, K: DimSub<U1>> Factors<T, M, R, C, K>
where
    DefaultAllocator: FactorAllocator<R, C, K> + Allocator<R> + Allocator<C> + Allocator<DimDiff<K, U1>>,
{
    fn singular(matrix: &OwnedMatrix<T, M, R, C>, turns: Turns, with_vectors: bool, tie: Callee) -> Self {
        let SVD { u: Some(mut left), v_t: Some(v_t), singular_values: values } =
            matrix.map(Active::frozen).svd(true, true)
        else {
            unreachable!("both were asked for")
        };
        let mut right = v_t.transpose();
        if !left.is_square() {
            follow_span(&mut left, matrix * &right, &values, tie);
        } else if !right.is_square() {
            follow_span(&mut right, matrix.tr_mul(&left), &values, tie);
        }
        Self { left, values, right }.refined(matrix, turns, with_vectors, tie)
    }

    fn called_singular(
        matrix: &OwnedMatrix<T, M, R, C>,
        turns: Turns,
        with_vectors: bool,
        tie: Callee,
    ) -> Self {
        let entries = called!(
            "svd",
            tie.site(),
            (flat(matrix), Default::default(), with_vectors),
            |(a, _, with_vectors)| {
                Factors::<T, _, R, C, K>::singular(&shaped(a), turns, *with_vectors, tie).entries()
            }
        );
        let (rows, cols) = matrix.shape_generic();
        Self::from_entries(entries, (rows, cols), rows.min(cols))
    }
}

/// Has the storage for the factors of an `R` by `C` matrix with `K` values.
pub trait FactorAllocator<R: Dim, C: Dim, K: Dim>:
    Allocator<R, C> + Allocator<R, K> + Allocator<C, K> + Allocator<K, C> + Allocator<K, K> + Allocator<K>
{
}

impl<R: Dim, C: Dim, K: Dim, A> FactorAllocator<R, C, K> for A where
    A: Allocator<R, C> + Allocator<R, K> + Allocator<C, K> + Allocator<K, C> + Allocator<K, K> + Allocator<K>
{
}

/// Zero, with the derivatives of `number`.
fn variation<T: NalgebraReal, M: Mode>(number: Active<T, M>) -> Active<T, M> {
    number - number.frozen()
}

/// Values that are no further apart than this tie.
fn tolerance<T: NalgebraReal, M: Mode, K: Dim>(values: &OVector<Active<T, M>, K>) -> Active<T, M>
where
    DefaultAllocator: Allocator<K>,
{
    values.norm() * Float::sqrt(T::epsilon())
}

/// Lets the tall `basis` follow the span of `image`, whose value is that basis times `values`.
fn follow_span<T: NalgebraReal, M: Mode, D: Dim, K: Dim>(
    basis: &mut OwnedMatrix<T, M, D, K>,
    image: OwnedMatrix<T, M, D, K>,
    values: &OVector<Active<T, M>, K>,
    tie: Callee,
) where
    DefaultAllocator: Allocator<D, K> + Allocator<K, K> + Allocator<K>,
{
    // A matrix that is not square has further values, which are zero.
    let tolerance = tolerance(values);
    *basis += image.map_with_location(|_, k, entry| {
        if values[k] > tolerance { variation(entry) / values[k] } else { entry.frozen() - entry.lowered(tie) }
    });
    // The series of `(1 + excess)^(-1/2)` makes the columns orthonormal again.
    let excess = basis.tr_mul(basis).map(variation);
    let [first, second] = [-0.5, 0.375].map(|factor| Active::constant(T::of(factor)));
    *basis += &*basis * (&excess * &excess * second + excess * first);
}

/// `left * diag(values) * rightᵀ`, where both have orthonormal columns.
struct Factors<T: NalgebraReal, M: Mode, R: Dim, C: Dim, K: Dim>
where
    DefaultAllocator: FactorAllocator<R, C, K>,
{
    left: OwnedMatrix<T, M, R, K>,
    values: OVector<Active<T, M>, K>,
    right: OwnedMatrix<T, M, C, K>,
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

impl<T: NalgebraReal, M: Mode, R: Dim, C: Dim, K: Dim> Factors<T, M, R, C, K>
where
    DefaultAllocator: FactorAllocator<R, C, K>,
{
    fn entries(&self) -> FlatResults<T, M> {
        Some(self.left.iter().chain(&self.values).chain(&self.right).copied().collect())
    }

    fn from_entries(entries: FlatResults<T, M>, (rows, cols): (R, C), count: K) -> Self {
        let entries = &mut entries.into_iter().flatten();
        Self {
            left: taken(entries, (rows, count)),
            values: taken(entries, (count, U1)),
            right: taken(entries, (cols, count)),
        }
    }

    fn refined(
        mut self,
        matrix: &OwnedMatrix<T, M, R, C>,
        turns: Turns,
        with_vectors: bool,
        tie: Callee,
    ) -> Self {
        let refusal = with_vectors.then_some(tie);
        let first = self.round(matrix, turns, refusal);
        let mut values = first.values(&self.values);
        M::tie(values.as_mut_slice(), &first.ties, tie);
        if with_vectors {
            self.turn(&first);
            self.turn(&self.round(matrix, turns, refusal));
        }
        Self { values, ..self }
    }

    /// Vectors whose values tie have no derivative, which is a fault of `refusal`.
    fn round(
        &self,
        matrix: &OwnedMatrix<T, M, R, C>,
        turns: Turns,
        refusal: Option<Callee>,
    ) -> NewtonStep<T, M, K> {
        let turned = self.left.tr_mul(matrix) * &self.right;
        let (residual, change) = (turned.map(Active::frozen), turned.map(variation));
        let (values, tolerance, half) = (&self.values, tolerance(&self.values), T::of(0.5));
        let [mut together, mut apart] = [(); 2].map(|()| change.map(|_| Active::default()));
        let mut ties = Vec::new();
        for (i, j) in (0..values.len()).flat_map(|i| (0..i).map(move |j| (i, j))) {
            let mut angle = |is_opposite: bool, coupling: Active<T, M>, gap: Active<T, M>| match turns {
                Turns::Together if is_opposite => Active::default(),
                Turns::Apart if !is_opposite => Active::default(),
                _ if gap.abs() > tolerance => coupling / gap,
                _ => {
                    _ = refusal.map(|callee| coupling.lowered(callee));
                    ties.push(Tie { pair: [i, j], is_opposite, coupling });
                    // A zero that still depends on the matrix keeps the entries of a Hessian's pattern.
                    coupling * T::zero()
                }
            };
            together[(i, j)] = angle(false, (change[(i, j)] + change[(j, i)]) * half, values[j] - values[i]);
            apart[(i, j)] = angle(true, (change[(i, j)] - change[(j, i)]) * half, values[j] + values[i]);
            (together[(j, i)], apart[(j, i)]) = (-together[(i, j)], -apart[(i, j)]);
        }
        NewtonStep { residual, change, together, apart, ties }
    }

    fn turn(&mut self, NewtonStep { together, apart, .. }: &NewtonStep<T, M, K>) {
        let turn =
            |angles: OwnedMatrix<T, M, K, K>| &angles * &angles * Active::constant(T::of(0.5)) + angles;
        self.left += &self.left * turn(together + apart);
        self.right += &self.right * turn(together - apart);
    }
}

/// One round of Newton's method, in the basis of the vectors. Its changes and angles have the value zero.
struct NewtonStep<T: NalgebraReal, M: Mode, K: Dim>
where
    DefaultAllocator: Allocator<K, K>,
{
    /// The matrix, which is diagonal only as far as the iteration has converged.
    residual: OwnedMatrix<T, M, K, K>,
    change: OwnedMatrix<T, M, K, K>,
    /// The angles by which the two factors turn in the same way, and in opposite ways.
    together: OwnedMatrix<T, M, K, K>,
    apart: OwnedMatrix<T, M, K, K>,
    ties: Vec<Tie<Active<T, M>>>,
}

impl<T: NalgebraReal, M: Mode, K: Dim> NewtonStep<T, M, K>
where
    DefaultAllocator: Allocator<K, K> + Allocator<K>,
{
    /// The Rayleigh quotients of the turned vectors, which are exact to third order.
    ///
    /// Each is taken relative to its own value. Otherwise the squares of the angles, which are huge near a tie,
    /// would have to cancel.
    fn values(&self, frozen: &OVector<Active<T, M>, K>) -> OVector<Active<T, M>, K> {
        let one = Active::constant(T::one());
        frozen.map_with_location(|i, _, value| {
            let (together, apart) = (self.together.column(i), self.apart.column(i));
            let (mut left, mut right) = (together + apart, together - apart);
            (left[i], right[i]) = (one, one);
            let (mut shift, mut length) = (left.dot(&(&self.change * &right)), one);
            for j in (0..frozen.len()).filter(|&j| j != i) {
                let (t, a) = (together[j] * together[j], apart[j] * apart[j]);
                shift += (frozen[j] - value) * t - (frozen[j] + value) * a;
                shift += self.residual[(i, j)] * right[j] + self.residual[(j, i)] * left[j];
                length += t + a;
            }
            value + shift / length
        })
    }
}
