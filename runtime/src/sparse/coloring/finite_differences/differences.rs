//! Finite differences of a black box along whole colors.

use num_traits::Float;

use crate::sparse::Pattern;
use crate::sparse::coloring::budget::Random;
use crate::sparse::coloring::graph::{span, transposition};
use crate::sparse::coloring::palette;

/// The values of the Jacobian's entries, row after row.
pub(crate) fn jacobian<T: Float>(
    f: impl FnMut(&[T], &mut [T]),
    x: &[T],
    pattern: &Pattern,
    colors: &[u32],
) -> Vec<T> {
    let by_column = pattern.transposed();
    let mut probe = Probe::new(f, x, pattern.rows());
    let mut values = vec![T::zero(); pattern.nnz()];
    for columns in palette::classes(colors) {
        let changes = probe.changes(&columns, T::one());
        for column in columns {
            for (entry, &row) in span(&by_column, column).zip(by_column.row(column)) {
                values[entry] = changes[row] / probe.steps[column];
            }
        }
    }
    transposition(pattern).into_iter().map(|entry| values[entry]).collect()
}

/// A function, a point, and a step for each input.
pub(super) struct Probe<'a, T, F> {
    f: F,
    x: &'a [T],
    /// Equal to `x` between calls.
    moved: Vec<T>,
    pub(super) value: Vec<T>,
    pub(super) steps: Vec<T>,
}

impl<'a, T: Float, F: FnMut(&[T], &mut [T])> Probe<'a, T, F> {
    pub(super) fn new(mut f: F, x: &'a [T], outputs: usize) -> Self {
        let mut value = vec![T::zero(); outputs];
        f(x, &mut value);

        // ∛ε balances truncation against rounding. The steps are uneven so that the effects of two inputs
        // do not cancel, and each is rounded to what adding it really adds.
        let mut random = Random::default();
        let step = |&x: &T| {
            let spread = T::from(0.5 + random.below(1024) as f64 / 2048.0).unwrap_or(T::one());
            (x + spread * T::epsilon().cbrt() * x.abs().max(T::one())) - x
        };
        Self { f, x, moved: x.to_vec(), value, steps: x.iter().map(step).collect() }
    }

    /// Makes the step of each input below 1, other than 0, relative to that input.
    pub(super) fn shrink_steps(&mut self) {
        for (step, &x) in
            self.steps.iter_mut().zip(self.x).filter(|(_, x)| x.is_normal() && x.abs() < T::one())
        {
            *step = (x + *step * x.abs()) - x;
        }
    }

    /// The change in each output when `columns` take one step each, judged from a `fraction` of that step.
    pub(super) fn changes(&mut self, columns: &[usize], fraction: T) -> Vec<T> {
        let [ahead, behind] = [fraction, -fraction].map(|fraction| self.value_after(columns, fraction));
        let change = |((ahead, behind), &here): ((T, T), &T)| match (ahead.is_finite(), behind.is_finite()) {
            (true, false) => (ahead - here) / fraction,
            (false, true) => (here - behind) / fraction,
            _ => (ahead - behind) / (fraction + fraction),
        };
        ahead.into_iter().zip(behind).zip(&self.value).map(change).collect()
    }

    fn value_after(&mut self, columns: &[usize], fraction: T) -> Vec<T> {
        let mut value = vec![T::zero(); self.value.len()];
        columns
            .iter()
            .for_each(|&column| self.moved[column] = self.x[column] + fraction * self.steps[column]);
        (self.f)(&self.moved, &mut value);
        columns.iter().for_each(|&column| self.moved[column] = self.x[column]);
        value
    }
}
