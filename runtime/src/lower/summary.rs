//! The lines in which a compiled plan describes its kernels.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use crate::ir::{Instruction, Kernel, Routine};

/// A longer list would help nobody.
const MOST_LINES: usize = 40;

pub struct Summary {
    stages: usize,
    pub kernels: usize,
    /// Of index tables.
    pub bytes: usize,
    lines: Vec<String>,
    /// A line for each routine that a kernel calls.
    calls: Vec<String>,
}

impl Summary {
    pub fn new(stages: &[Vec<Kernel>], routines: &[Arc<dyn Routine>]) -> Self {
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
                "stage {stage}: {rows}, {loads} loads, {operations} operations, {stores} stores, {bytes} bytes of indices"
            )
        };
        let routine = |each: &Instruction| {
            if let Instruction::Call(output, _) = each { Some(output.routine) } else { None }
        };
        let called: BTreeSet<u16> =
            kernels().flat_map(|(_, kernel)| kernel.body.instructions()).filter_map(routine).collect();
        Self {
            calls: called.into_iter().map(|number| routines[usize::from(number)].to_string()).collect(),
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
        if self.kernels > self.lines.len() {
            write!(f, "\n  and {} more", self.kernels - self.lines.len())?;
        }
        self.calls.iter().try_for_each(|call| write!(f, "\ncall     {call}"))
    }
}
