//! What a plan keeps of a helper that has become a call.

use std::fmt;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use super::batch::Batch;
use super::capture::Template;
use super::links::Links;
use super::row::RowOperands;
use super::runner::CallRunner;
use super::{CallJet, RowArguments, RowResults, Taped};
use crate::base::Site;
use crate::ir::{CallOutput, Routine, RoutineRunner};

/// A helper's twin for one row. It gives `None` if an argument has another type than it takes, or its result another shape.
type RowTwin = dyn Fn(&RowArguments<'_, Taped>, &mut RowResults<'_, Taped>) -> Option<()> + Send + Sync;
/// [`Batch::run`] with a helper's twin.
type BatchTwin =
    dyn Fn(&mut Batch<CallJet>, &HelperRoutine, RowOperands<'_, CallJet>) -> Option<()> + Send + Sync;

pub(super) struct Helper {
    pub(super) name: &'static str,
    pub(super) site: Site,
    pub(super) jet: Box<BatchTwin>,
    pub(super) taped: Box<RowTwin>,
}

/// An argument of an instance.
pub(super) struct Binding {
    pub(super) template: Template,
    pub(super) holes: Option<Box<Holes>>,
}

/// Where a template takes operands or parameters.
pub(super) struct Holes {
    /// The number of the copy that a thread writes them to.
    pub(super) copy: usize,
    pub(super) first_operand: usize,
    pub(super) positions: Vec<u32>,
    /// For a long slice, all its holes. Those beyond `positions` must not be read.
    pub(super) window_of: Option<Arc<[u32]>>,
    pub(super) links: Option<Arc<Links>>,
}

/// The calls of one helper that have equally many operands and results.
///
/// Those that also agree in all but their operands are one *instance*. The head of a call's list counts these from 1.
pub(super) struct HelperRoutine {
    pub(super) helper: Arc<Helper>,
    pub(super) operands: usize,
    pub(super) results: usize,
    /// For each instance, the hash of its result's shape, and so many bindings.
    pub(super) shapes: Vec<u64>,
    pub(super) bindings: Vec<Binding>,
    pub(super) arguments: usize,
    pub(super) copies: usize,
    pub(super) has_windows: bool,
    /// Whether the function fails with the helper's `Err` or `None`.
    pub(super) is_propagated: bool,
    /// How many calls were traced, the most operations in one, and the templates among all bindings.
    pub(super) calls: usize,
    pub(super) cost: usize,
    pub(super) templates: usize,
}

impl HelperRoutine {
    /// One with no instance yet.
    pub(super) fn new(helper: Arc<Helper>, operands: usize, results: usize, is_propagated: bool) -> Self {
        let (shapes, bindings, arguments, copies, has_windows, calls, cost, templates) = Default::default();
        Self {
            helper,
            operands,
            results,
            shapes,
            bindings,
            arguments,
            copies,
            has_windows,
            is_propagated,
            calls,
            cost,
            templates,
        }
    }

    #[inline]
    pub(super) fn bindings_of(&self, instance: usize) -> &[Binding] {
        &self.bindings[instance * self.arguments..][..self.arguments]
    }
}

// The twins only read what they are given, and each thread's copies are filled anew for each row.
impl RefUnwindSafe for HelperRoutine {}

impl Routine for HelperRoutine {
    fn cost(&self) -> usize {
        self.cost
    }

    fn runner(self: Arc<Self>, outputs: &[CallOutput], rows: usize) -> Box<dyn RoutineRunner> {
        Box::new(CallRunner::new(self, outputs, rows))
    }
}

impl fmt::Display for HelperRoutine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { helper, calls, operands, results, templates, .. } = self;
        write!(
            f,
            "`{}` at {}: {calls} calls, {operands} operands, {results} results, {templates} copies of arguments",
            helper.name, helper.site
        )
    }
}

impl fmt::Debug for HelperRoutine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
