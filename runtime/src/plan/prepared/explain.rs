//! Describes a plan, as text and as a picture.

use std::fmt;

use super::jacobian::JacobianMethod;
use crate::active::Parts;
use crate::plan::{Plan, Signature};
use crate::sparse::coloring;
use crate::sparse::coloring::lower_bound;

impl<S: Signature> Plan<S> {
    /// An SVG picture of the pattern by color, beside its compressed form.
    pub fn svg(&self) -> String {
        match &self.current.method {
            JacobianMethod::Duals(engine) => {
                coloring::svg(&self.current.pattern.refined(S::Entry::PARTS), &engine.colors)
            }
            JacobianMethod::Sweeps(sweeps) => sweeps.coloring.svg(),
        }
    }
}

/// The shape, entries, colors, their lower bound, the mode and the memory, a line for each.
impl<S: Signature> fmt::Display for Plan<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pattern = &self.current.pattern;
        let (bound, mode): (_, &dyn fmt::Display) = match &self.current.method {
            JacobianMethod::Duals(engine) => (lower_bound(pattern) * S::Entry::PARTS, engine),
            JacobianMethod::Sweeps(sweeps) => (sweeps.coloring.lower_bound(), sweeps),
        };
        writeln!(f, "shape    {} x {}", pattern.rows(), pattern.cols())?;
        writeln!(f, "entries  {}", pattern.nnz())?;
        writeln!(f, "colors   {} (at least {bound})", self.colors())?;
        writeln!(f, "mode     {mode}")?;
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
