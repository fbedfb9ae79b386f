//! How a plan explains itself: in words, in a picture, and against differences.

use std::fmt;

use num_traits::Float;

use super::signature::{Parts, Slices};
use super::{Function, Inputs, Outputs, Plan, Signature};
use crate::Error;
use crate::coloring::{self, Comparison, lower_bound};
use crate::number::{Active, Sparse};

impl<S: Signature> Plan<S> {
    /// An SVG picture of the pattern by color, beside its compressed form.
    pub fn svg(&self) -> String {
        coloring::svg(&self.current.pattern.refined(S::Entry::PARTS), &self.current.colors)
    }
}

/// The shape, entries, colors, their lower bound, the mode and the memory, a line for each.
impl<S: Signature> fmt::Display for Plan<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pattern = &self.current.pattern;
        writeln!(f, "shape    {} x {}", pattern.rows(), pattern.cols())?;
        writeln!(f, "entries  {}", pattern.nnz())?;
        writeln!(f, "colors   {} (at least {})", self.colors(), lower_bound(pattern) * S::Entry::PARTS)?;
        writeln!(f, "mode     {}", self.current.engine)?;
        write!(f, "memory   {} KiB reserved", self.current.memory().div_ceil(1024))
    }
}

impl<S: Signature> fmt::Debug for Plan<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plan")
            .field("function", &std::any::type_name::<S>())
            .field("shape", &self.jacobian().shape())
            .field("entries", &self.jacobian().nnz())
            .field("colors", &self.colors())
            .finish_non_exhaustive()
    }
}

pub(super) fn check<S: Signature<Entry = <S as Signature>::Real>>(
    f: &impl Function<S>,
    x: S::Input<'_>,
) -> Result<Comparison, Error> {
    let plan = f.prepare(x)?;
    let point: Vec<S::Real> = x.reals().flat_map(|(values, _)| values).copied().collect();
    // On constants, sparse duals compute the value and nothing else.
    let value_at = |point: &[S::Real], value: &mut [S::Real]| {
        let inputs: Vec<Active<S::Real, Sparse>> = point.iter().copied().map(Active::constant).collect();
        let mut numbers = vec![Active::default(); value.len()];
        let outputs = Outputs { numbers: &mut numbers, open: false };
        match f.run(Inputs::new(&inputs, &plan.lengths), outputs, &mut Default::default()) {
            Ok(()) => value.iter_mut().zip(numbers).for_each(|(value, number)| *value = number.value),
            Err(_) => value.fill(S::Real::nan()),
        }
    };
    coloring::check(value_at, &point, plan.jacobian())
}
