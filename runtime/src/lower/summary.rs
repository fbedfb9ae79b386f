//! The lines in which a compiled plan describes its kernels.

use std::collections::BTreeSet;
use std::fmt;

use crate::ir::{Fusion, Instruction, Kernel, Program};

/// A longer list would help nobody.
const MOST_LINES: usize = 40;

pub struct Summary {
    stages: usize,
    pub kernels: usize,
    /// Of index tables.
    pub bytes: usize,
    lines: Vec<String>,
    fused: Option<String>,
    /// A line for each routine that a kernel calls.
    calls: Vec<String>,
}

impl Summary {
    /// `stages` has the stage of each kernel.
    pub fn new(Program { kernels, routines, fusion, .. }: &Program, stages: &[usize]) -> Self {
        let distinct = Vec::from_iter(BTreeSet::from_iter(stages));
        let rank = |stage| distinct.partition_point(|&other| other <= stage);
        let kernels = || stages.iter().map(rank).zip(kernels);
        let fused = |Fusion { kernels, chains }: &Fusion| {
            format!(
                "kernels {} to {}, tile by tile, in {} chains",
                kernels.start,
                kernels.end - 1,
                chains.len()
            )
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
            stages: distinct.len(),
            fused: fusion.as_ref().map(fused),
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
        self.fused.iter().try_for_each(|fused| write!(f, "\nfused    {fused}"))?;
        self.calls.iter().try_for_each(|call| write!(f, "\ncall     {call}"))
    }
}
