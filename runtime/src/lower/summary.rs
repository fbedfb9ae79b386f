//! The lines in which a compiled plan describes its kernels.

use std::fmt;

use crate::ir::{Instruction, Kernel};

/// A longer list would help nobody.
const MOST_LINES: usize = 40;

pub struct Summary {
    stages: usize,
    pub kernels: usize,
    /// Of index tables.
    pub bytes: usize,
    lines: Vec<String>,
}

impl Summary {
    pub fn new(stages: &[Vec<Kernel>]) -> Self {
        let kernels = || {
            stages
                .iter()
                .zip(1..)
                .flat_map(|(kernels, stage)| kernels.iter().map(move |kernel| (stage, kernel)))
        };
        let line = |(stage, kernel): (usize, &Kernel)| {
            let operations = kernel
                .body
                .instructions()
                .iter()
                .filter(|each| matches!(each, Instruction::Apply(..)))
                .count();
            let (rows, loads, stores, bytes) =
                (&kernel.rows, kernel.loads.len(), kernel.stores.len(), kernel.table_bytes());
            format!(
                "stage {stage}: {rows}, {loads} loads, {operations} operations, {stores} stores, {bytes} bytes of tables"
            )
        };
        Self {
            stages: stages.iter().filter(|kernels| !kernels.is_empty()).count(),
            kernels: kernels().count(),
            bytes: kernels().map(|(_, kernel)| kernel.table_bytes()).sum(),
            lines: kernels().take(MOST_LINES).map(line).collect(),
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "kernels  {} in {} stages", self.kernels, self.stages)?;
        self.lines.iter().try_for_each(|line| write!(f, "\n  {line}"))?;
        match self.kernels - self.lines.len() {
            0 => Ok(()),
            more => write!(f, "\n  and {more} more"),
        }
    }
}
