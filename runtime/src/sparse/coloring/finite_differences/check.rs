//! Compares a Jacobian with finite differences.

use num_traits::Float;
use sprs::{CsMat, CsMatViewI, SpIndex};

use super::comparison::{Comparison, Mismatch};
use super::differences::Probe;
use crate::base::{ColoringError, Error};
use crate::sparse::coloring::colored::checked_pattern;
use crate::sparse::coloring::options::Scheme;
use crate::sparse::coloring::palette;
use crate::sparse::coloring::schemes::columns::color_columns;

/// Compares `jacobian` with finite differences of `f` at `x`, and finds the worst entry, stored or not.
///
/// `f(x, y)` gets a `y` of zeros to fill. It is called four times for each color of the Jacobian's columns,
/// and then about `8 log₂ n` times to single out a column. If that column's input is small, this may be
/// repeated with shorter steps.
///
/// ```
/// use sparse_jacobian::{coloring, sprs::CsMat};
///
/// let f = |x: &[f64], y: &mut [f64]| y.copy_from_slice(&[x[0] + 0.5 * x[2], x[1], x[2]]);
/// let comparison = coloring::check(f, &[1.0, 2.0, 3.0], CsMat::eye(3).view())?;
/// assert_eq!(comparison.worst_entry(), Some((0, 2)), "{comparison}");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// If `x` is not as long as the Jacobian is wide.
pub fn check<T: Float, I: SpIndex, P: SpIndex>(
    f: impl FnMut(&[T], &mut [T]),
    x: &[T],
    jacobian: CsMatViewI<'_, T, I, P>,
) -> Result<Comparison, Error> {
    ColoringError::check_length("inputs", jacobian.cols(), x.len())?;
    let classes = palette::classes(&color_columns(&checked_pattern(&jacobian, Scheme::Columns)?, 1));
    // Its own type of index may be too narrow for the other storage order.
    let widened: CsMat<f64> = jacobian.map(|&value| to_f64(value)).to_other_types();
    let mut checker = Checker::new(Probe::new(f, x, jacobian.rows()), x, widened.into_csc());
    let worst = checker.worst(&classes);

    // A step is too long for an input in small units. Rounding swamps a short one where an input is small by
    // chance, so short steps count only if they confirm the worst entry outright.
    let Some(Mismatch { entry: (row, column), stored: Some(stored), .. }) = worst else {
        return Ok(Comparison::of(worst));
    };
    checker.probe.shrink_steps();
    let is_confirmed =
        x[column].abs() < T::one() && (checker.estimate(row, column) - stored).abs() < 1e-3 * stored.abs();
    Ok(Comparison::of(if is_confirmed {
        Checker::new(checker.probe, x, checker.jacobian).worst(&classes)
    } else {
        worst
    }))
}

struct Checker<'a, T, F> {
    probe: Probe<'a, T, F>,
    /// Stored by columns.
    jacobian: CsMat<f64>,
    /// The largest change that the Jacobian predicts in each output from one input's step.
    scales: Vec<f64>,
    /// The change in each output that rounding alone may cause.
    noise: Vec<f64>,
}

impl<'a, T: Float, F: FnMut(&[T], &mut [T])> Checker<'a, T, F> {
    fn new(probe: Probe<'a, T, F>, x: &[T], jacobian: CsMat<f64>) -> Self {
        let rounding = 8.0 * to_f64(T::epsilon());
        let mut scales = vec![0.0; jacobian.rows()];
        let mut noise: Vec<f64> = probe.value.iter().map(|&value| rounding * to_f64(value).abs()).collect();
        for (partial, (row, column)) in jacobian.iter().filter(|(partial, _)| partial.is_finite()) {
            scales[row] = f64::max(scales[row], (partial * to_f64(probe.steps[column])).abs());
            noise[row] += rounding * (partial * to_f64(x[column])).abs();
        }
        Self { probe, jacobian, scales, noise }
    }

    /// The entry that is furthest from its difference. The columns of each class share no row.
    fn worst(&mut self, classes: &[Vec<usize>]) -> Option<Mismatch> {
        let mut worst = (0.0, 0, &[][..]);
        for columns in classes {
            for (row, error) in self.errors(columns).into_iter().enumerate() {
                if error > worst.0 {
                    worst = (error, row, columns);
                }
            }
        }

        // The column at fault may have no entry in this row, so only the function can identify it, by bisection.
        let (error, row, mut columns) = worst;
        while columns.len() > 1 {
            let (left, right) = columns.split_at(columns.len() / 2);
            columns = if self.errors(left)[row] >= self.errors(right)[row] { left } else { right };
        }
        let column = *columns.first()?;
        let stored = self.jacobian.get(row, column).copied();
        Some(Mismatch { entry: (row, column), error, stored, estimate: self.estimate(row, column) })
    }

    fn estimate(&mut self, row: usize, column: usize) -> f64 {
        to_f64(self.probe.changes(&[column], T::one())[row] / self.probe.steps[column])
    }

    /// The relative error in each output's predicted change, when `columns` take a step.
    fn errors(&mut self, columns: &[usize]) -> Vec<f64> {
        let mut predicted = vec![0.0; self.jacobian.rows()];
        for &column in columns {
            for (row, partial) in self.jacobian.outer_view(column).iter().flat_map(|partials| partials.iter())
            {
                predicted[row] += partial * to_f64(self.probe.steps[column]);
            }
        }
        let coarse = self.probe.changes(columns, T::one());
        let fine = self.probe.changes(columns, (T::one() + T::one()).recip());
        let error = |row: usize| {
            let (coarse, fine) = (to_f64(coarse[row]), to_f64(fine[row]));
            // How much halving the step changed bounds what the finer step still gets wrong.
            let excess = (fine - predicted[row]).abs() - 2.0 * (fine - coarse).abs() - self.noise[row];
            match excess {
                _ if !excess.is_finite() => f64::INFINITY,
                ..=0.0 => 0.0,
                _ => excess / self.scales[row].max(fine.abs()),
            }
        };
        (0..predicted.len()).map(error).collect()
    }
}

fn to_f64<T: Float>(number: T) -> f64 {
    number.to_f64().unwrap_or(f64::NAN)
}
