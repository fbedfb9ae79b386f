//! Finds the piece that a coordinate lies in, by a search that has no branch.

use std::hint::select_unpredictable;

use crate::ops::{Indexes, LookupArray, Real, Scalar, Term};

/// The numbers in a piece's record, and their fields.
pub(super) const RECORD: usize = 2;
const ORIGIN: u8 = 0;
const INVERSE_WIDTH: u8 = 1;

/// The pieces between and beyond some knots. Piece `p` holds the coordinates that have `p` knots at or below them.
///
/// A piece's *origin* is the knot where it starts, and its *width* the distance to the next. The two outer pieces have
/// the nearest knot and the nearest width.
#[derive(Clone, Copy)]
pub(super) struct Axis<T> {
    /// Where the first record lies in the table's array.
    pub(super) start: usize,
    pub(super) pieces: usize,
    cells: Option<Cells<T>>,
}

/// Equal cells that hold one knot each. A coordinate in cell `c` lies in piece `c` or in the next.
#[derive(Clone, Copy)]
struct Cells<T> {
    origin: T,
    inverse_width: T,
}

impl<T: Real> Cells<T> {
    /// The whole part of this is the cell. It never falls as `x` rises, however it rounds.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn position<S: Scalar>(self, x: Term<S>) -> Term<S> {
        (x - self.origin.widened()) * self.inverse_width.widened()
    }
}

impl<T: Real> Axis<T> {
    /// Appends the records for two or more increasing `knots` to `numbers`.
    pub(super) fn new(knots: &[f64], numbers: &mut Vec<f64>) -> Self {
        let (start, last) = (numbers.len(), knots.len() - 1);
        for knot in [0].into_iter().chain(0..=last) {
            let interval = knot.min(last - 1);
            numbers.extend([knots[knot], (knots[interval + 1] - knots[interval]).recip()]);
        }
        let width = (knots[last] - knots[0]) / last as f64;
        let cells = Cells { origin: T::of(knots[0] - width / 2.0), inverse_width: T::of(width.recip()) };
        let is_in_own_cell = |(cell, &knot): (usize, &f64)| {
            cells.position(Term(T::of(knot))).0.floor().widened() == cell as f64
        };
        Self { start, pieces: last + 2, cells: knots.iter().enumerate().all(is_in_own_cell).then_some(cells) }
    }

    /// How many pieces each step of the search tries to advance.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn strides(&self) -> impl Iterator<Item = usize> {
        let mut candidates = if self.cells.is_some() { 2 } else { self.pieces };
        std::iter::from_fn(move || {
            let half = candidates / 2;
            candidates -= half;
            (half > 0).then_some(half)
        })
    }

    /// The piece of `x`, with its origin and its inverse width. NaN lies in the first.
    #[inline]
    pub(super) fn piece(&self, numbers: &[f64], x: T) -> (usize, [f64; RECORD]) {
        let (records, _) = numbers[self.start..].as_chunks::<RECORD>();
        let cell = self.cells.map_or(0, |cells| cells.position(Term(x)).0.widened() as usize);
        let piece = self.strides().fold(cell.min(self.pieces - 2), |piece, stride| {
            let is_past = records[piece + stride][usize::from(ORIGIN)] <= x.widened();
            select_unpredictable(is_past, piece + stride, piece)
        });
        (piece, records[piece])
    }

    /// The same search as operations, for a tape. In place of the piece, it gives where its record lies.
    pub(super) fn record<S: Indexes>(
        &self,
        numbers: &LookupArray,
        x: Term<S>,
    ) -> (Term<S>, [Term<S>; RECORD]) {
        let read = |record: Term<S>, field| Term(record.0.look_up(numbers, field));
        let first = self.cells.map_or((self.start as f64).into(), |cells| {
            let (cell, last) = (cells.position(x).floor(), (self.pieces - 2) as f64);
            let cell = Term::from(0.0).less(cell).select(|| cell.less(last).select(|| cell, || last), || 0.0);
            cell * RECORD as f64 + self.start as f64
        });
        let record = self.strides().fold(first, |record, stride| {
            let next = record + (stride * RECORD) as f64;
            read(next, ORIGIN).at_most(x).select(|| next, || record)
        });
        (record, [ORIGIN, INVERSE_WIDTH].map(|field| read(record, field)))
    }
}
