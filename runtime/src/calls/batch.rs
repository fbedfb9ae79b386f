//! Rows of one routine that run one after another, and the loop that runs them.
//!
//! The loop is built with each helper's twin inside it. It has as few instructions of its own as can be, since a
//! processor overlaps two rows only if both fit into its window.

use super::copies::ThreadCopies;
use super::routine::HelperRoutine;
use super::row::{RowMode, RowOperands};
use super::{OTHER_SHAPE, RowArguments, RowResults};
use crate::active::Active;
use crate::base::Error;

/// Some rows in the mode `N`.
pub(super) struct Batch<N: RowMode> {
    /// The instance of each row.
    instances: Vec<u32>,
    /// Row after row.
    pub(super) results: Vec<Active<f64, N>>,
    copies: ThreadCopies<N>,
    /// The `Err` or `None` that a row has returned.
    failure: Option<String>,
}

/// The instance of a row that is not to run.
const SKIPPED: u32 = u32::MAX;

impl<N: RowMode> Batch<N> {
    /// `missing` stands for the elements of a long slice that a call is not given, if the mode can tell that one is read.
    pub(super) fn new(routine: &HelperRoutine, rows: usize, missing: Option<Active<f64, N>>) -> Self {
        Self {
            instances: Vec::with_capacity(rows),
            results: vec![Active::default(); rows * routine.results],
            copies: ThreadCopies::new(routine, missing),
            failure: None,
        }
    }

    /// Makes it the batch of the rows whose lists have these `heads`.
    pub(super) fn select(&mut self, routine: &HelperRoutine, heads: &[f64]) {
        // Adding this moves an integer to the lowest bits. Unlike a cast, that is vectorized.
        const SHIFT: f64 = f64::EPSILON.recip();
        self.instances.clear();
        self.instances.extend(heads.iter().map(|head| ((head + SHIFT).to_bits() as u32).wrapping_sub(1)));
        if !self.instances.contains(&SKIPPED) {
            return;
        }
        for (&instance, results) in self.instances.iter().zip(self.results.chunks_exact_mut(routine.results))
        {
            if instance == SKIPPED {
                results.fill(Active::default());
            }
        }
    }

    /// Runs `twin` for each row, until it fails. `first` are the operands of the first. The twin has so many other
    /// `arguments`.
    #[inline(always)]
    pub(super) fn run(
        &mut self,
        routine: &HelperRoutine,
        first: RowOperands<'_, N>,
        arguments: usize,
        twin: &(impl Fn(&RowArguments<'_, N>, &mut RowResults<'_, N>) -> Option<()> + ?Sized),
    ) -> Option<()> {
        let Self { instances, results, copies, failure } = self;
        let mut later_results = &mut results[..];
        for (&instance, row) in instances.iter().zip(0..) {
            let operands = RowOperands { values: first.values.get(row..)?, ..first };
            let numbers = later_results.split_off_mut(..routine.results)?;
            if instance == SKIPPED {
                continue;
            }
            let instance = instance as usize;
            let bindings = routine.bindings.get(instance * arguments..(instance + 1) * arguments)?;
            if routine.copies > 0 {
                copies.fill(routine, instance, &first, row);
            }
            let mut results = RowResults { numbers, shapes: Some(&routine.shapes), instance, failure };
            twin(&RowArguments { operands, bindings, copies: &copies.arguments }, &mut results)?;
        }
        Some(())
    }

    /// The error for a run that has failed.
    #[cold]
    pub(super) fn error(&mut self, routine: &HelperRoutine) -> Error {
        match self.failure.take().filter(|_| routine.is_propagated) {
            Some(message) => Error::Function { message },
            None => Error::NotCompilable { reason: OTHER_SHAPE, location: routine.helper.site },
        }
    }
}
