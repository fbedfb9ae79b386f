//! A polynomial on each cell of a grid in one or two dimensions, evaluated on plain numbers and in every mode.

use std::array::from_fn;
use std::fmt;
use std::sync::Arc;

use super::axis::{Axis, RECORD};
use super::data::TableData;
use crate::active::{Active, Mode};
use crate::base::{Error, limits};
use crate::ops::{Indexes, LookupArray, Real, Scalar, Term};

#[derive(Clone)]
pub struct Piecewise<T, const D: usize> {
    pub(super) data: Arc<TableData<D>>,
    /// The records of each axis, and then the coefficients of each cell. All are rounded to `T`.
    numbers: LookupArray,
    axes: [Axis<T>; D],
    /// The coefficients of a polynomial in one variable.
    terms: usize,
    /// Where the first cell's coefficients lie, and how far on those of the next cell along each axis.
    start: usize,
    strides: [usize; D],
}

impl<T: Real, const D: usize> Piecewise<T, D> {
    pub(super) fn new(data: TableData<D>) -> Result<Self, Error> {
        data.check()?;
        let mut numbers = Vec::new();
        let axes = data.knots.each_ref().map(|knots| Axis::new(knots, &mut numbers));
        let (start, terms) = (numbers.len(), data.method.terms());
        let cells_after = |axis: usize| axes[axis + 1..].iter().map(|later| later.pieces).product::<usize>();
        let strides = from_fn(|axis| terms.pow(D as u32) * cells_after(axis));
        numbers.extend(data.coefficients());
        numbers.iter_mut().for_each(|number| *number = T::of(*number).widened());
        limits::table_numbers(size_of::<T>() == 4).check(numbers.len())?;
        data.check_range(&numbers)?;
        Ok(Self { data: Arc::new(data), numbers: numbers.into(), axes, terms, start, strides })
    }

    /// The coefficients of the cell that `x` lies in, and its origin and inverse width along each axis.
    #[inline]
    fn cell(&self, x: [T; D]) -> (&[f64], [[f64; RECORD]; D]) {
        let pieces: [_; D] = from_fn(|axis| self.axes[axis].piece(&self.numbers, x[axis]));
        let first = (0..D).fold(self.start, |first, axis| first + pieces[axis].0 * self.strides[axis]);
        (&self.numbers[first..], pieces.map(|(_, record)| record))
    }

    #[inline]
    pub(super) fn value(&self, x: [T; D]) -> T {
        self.in_cell_of(x, x)
    }

    /// The polynomial of the cell that `values` lie in, at `x`.
    #[inline]
    fn in_cell_of<S: Scalar>(&self, values: [T; D], x: [S; D]) -> S {
        let (coefficients, records) = self.cell(values);
        let variables = variables(x, records.map(|record| record.map(Term::from)));
        self.polynomial(variables, None, |k| coefficients[k].into()).0
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub(super) fn twin<M: Mode>(&self, x: [Active<T, M>; D]) -> Active<T, M> {
        match (M::TAPES, M::EXPLORES) {
            (true, true) => self.in_any_cell(x),
            (true, false) => self.in_cell_of(x.map(Active::peek), x),
            (false, _) => {
                let (value, slopes) = self.value_and_slopes(x.map(Active::peek));
                Active::with_slopes(value, from_fn::<_, D, _>(|axis| (x[axis], slopes[axis])))
            }
        }
    }

    fn value_and_slopes(&self, x: [T; D]) -> (T, [T; D]) {
        let (coefficients, records) = self.cell(x);
        let variables = variables(x, records.map(|record| record.map(Term::from)));
        let derivative = |by| self.polynomial(variables, by, |k| coefficients[k].into()).0;
        (derivative(None), from_fn(|axis| derivative(Some(axis)) * T::of(records[axis][1])))
    }

    /// The value by operations that hold for every `x`.
    fn in_any_cell<S: Indexes>(&self, x: [S; D]) -> S {
        let found: [_; D] = from_fn(|axis| self.axes[axis].record(&self.numbers, Term(x[axis])));
        let first = (0..D).fold(Term::from(self.start as f64), |first, axis| {
            first + (found[axis].0 - self.axes[axis].start as f64) * (self.strides[axis] / RECORD) as f64
        });
        let variables = variables(x, found.map(|(_, record)| record));
        self.polynomial(variables, None, |k| Term(first.0.look_up(&self.numbers, k as u8))).0
    }

    /// A cell's polynomial, or its derivative `by` one of the variables.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn polynomial<S: Scalar>(
        &self,
        variables: [Term<S>; D],
        by: Option<usize>,
        coefficient: impl Fn(usize) -> Term<S>,
    ) -> Term<S> {
        let terms = self.terms;
        horner(terms, variables[0], by == Some(0), |i| match variables.get(1) {
            Some(&second) => horner(terms, second, by == Some(1), |j| coefficient(i * terms + j)),
            None => coefficient(i),
        })
    }
}

/// How many widths each coordinate lies past its origin.
#[cfg_attr(not(debug_assertions), inline(always))]
fn variables<S: Scalar, const D: usize>(x: [S; D], records: [[Term<S>; RECORD]; D]) -> [Term<S>; D] {
    from_fn(|axis| {
        let [origin, inverse_width] = records[axis];
        (Term(x[axis]) - origin) * inverse_width
    })
}

/// The polynomial of two or four `terms`, or its derivative.
///
/// The inner products let a zero win, so that a straight piece is infinite at infinity. The outer one passes NaN on.
#[cfg_attr(not(debug_assertions), inline(always))]
fn horner<S: Scalar>(terms: usize, u: Term<S>, is_derivative: bool, c: impl Fn(usize) -> Term<S>) -> Term<S> {
    match (terms, is_derivative) {
        (2, false) => c(1) * u + c(0),
        (2, true) => c(1),
        (_, false) => ((c(3).strong_mul(u) + c(2)).strong_mul(u) + c(1)) * u + c(0),
        (_, true) => ((c(3) * 3.0).strong_mul(u) + c(2) * 2.0).strong_mul(u) + c(1),
    }
}

impl<T, const D: usize> PartialEq for Piecewise<T, D> {
    fn eq(&self, other: &Self) -> bool {
        self.data == other.data
    }
}

impl<T, const D: usize> fmt::Debug for Piecewise<T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let TableData { method, knots, values } = &*self.data;
        f.debug_struct(&format!("{method:?}")).field("knots", knots).field("values", values).finish()
    }
}
