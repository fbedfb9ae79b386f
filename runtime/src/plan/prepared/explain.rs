//! Describes a plan, as text and as a picture.

use std::fmt;

use crate::plan::{Plan, Signature};

impl<S: Signature> Plan<S> {
    /// An SVG picture of the pattern by color, beside its compressed form.
    pub fn svg(&self) -> String {
        self.current.engine.svg()
    }
}

/// The shape, entries, colors, their lower bound, the mode and the memory, a line for each.
impl<S: Signature> fmt::Display for Plan<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mode, pattern) = (&self.current.engine, self.current.engine.pattern());
        let bound = mode.lower_bound();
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
