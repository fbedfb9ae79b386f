//! Inverts a small matrix with no branch, so that a tape of it holds for any entries.

use std::array::from_fn;

use crate::ops::{Scalar, Term};

/// By Gauss-Jordan elimination with scaled partial pivoting. A singular matrix gives infinities or NaN.
pub(super) fn inverse<S: Scalar, const N: usize>(matrix: [[S; N]; N]) -> [[S; N]; N] {
    if N == 1 {
        return matrix.map(|row| row.map(|entry| Term(entry).recip().0));
    }
    // Each row of the matrix beside that of the identity. Equations have any units, so each is divided by its size.
    let mut rows: [[[Term<S>; N]; 2]; N] = from_fn(|i| {
        let row = matrix[i].map(Term);
        let scale = row[1..].iter().fold(row[0].abs(), |sum, entry| sum + entry.abs()).recip();
        [row.map(|entry| entry * scale), from_fn(|j| if i == j { scale } else { 0.0.into() })]
    });
    for k in 0..N {
        for i in k + 1..N {
            let (own, other) = (rows[k], rows[i]);
            let is_larger = own[0][k].abs().less(other[0][k].abs());
            rows[k] = zip(own, other, |own, other| is_larger.select(|| other, || own));
            rows[i] = zip(own, other, |own, other| is_larger.select(|| own, || other));
        }
        let scale = rows[k][0][k].recip();
        rows[k] = rows[k].map(|half| half.map(|entry| entry * scale));
        for i in (0..N).filter(|&i| i != k) {
            let factor = rows[i][0][k];
            rows[i] = zip(rows[i], rows[k], |own, pivot| own - factor * pivot);
        }
    }
    rows.map(|[_, inverse]| inverse.map(|entry| entry.0))
}

fn zip<T: Copy, const N: usize>(a: [[T; N]; 2], b: [[T; N]; 2], each: impl Fn(T, T) -> T) -> [[T; N]; 2] {
    from_fn(|half| from_fn(|j| each(a[half][j], b[half][j])))
}
