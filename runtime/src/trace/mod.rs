//! Tracing: one run of a twin that covers every arm of its branches, to find a sparsity pattern or an operation tape.
//!
//! The mode [`Record`] builds a dependency graph (`pattern`), and the mode [`Trace`] an operation tape (`tape`). Both
//! run untaken arms speculatively (`branches`). `reroll` turns a tape into the loop IR, for the compiler.
//!
//! What they write is thread-local while a twin runs, so a number needs only a value and a stamped node.

mod branches;
mod modes;
mod node;
mod pattern;
mod reroll;
mod tape;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::mem::ManuallyDrop;
use std::panic::{self, AssertUnwindSafe};

pub(crate) use branches::assignments::{Decision, Recorded};
pub(crate) use branches::decisions::{Origin, trace, with_tape};
pub(crate) use branches::speculation::{Arms, Attempt, abandon, nested_in, spend};
pub use modes::{Record, Trace};
pub(crate) use node::TraceNode;
pub(crate) use pattern::graph::DependencyGraph;
pub(crate) use pattern::hessian::second_order_pattern;
pub(crate) use reroll::{Rerolled, reroll};
pub(crate) use tape::calls::{CallEntry, Reads, TapeMark};
pub(crate) use tape::operations::{CheckKind, EntryKind, OpTape};
pub(crate) use tape::replay::{Replay, replay_hvp};

use crate::base::run::{check_thread, run};
use crate::base::{Error, Site};
use crate::sparse::Pattern;
use branches::speculation::Attempts;

/// Everything that is known about the run in progress.
#[derive(Default)]
pub(crate) struct Recording {
    pub(crate) graph: DependencyGraph,
    /// The operation tape, which the mode `Trace` writes in place of the graph.
    tape: Option<OpTape>,
    pending: Option<branches::decisions::PendingTest>,
    /// The decisions that lead to the arm that is running, outermost first.
    pub(crate) path: Vec<Decision>,
    pub(crate) attempts: Attempts,
    /// The number of decisions so far that have read a value which depends on the input.
    pub(crate) observations: u64,
    /// The site of the latest such decision, unless a branch has claimed it.
    pub(crate) unclaimed: Option<Site>,
    /// Decisions whose other outcomes the graph does not cover.
    unmerged: BTreeSet<Site>,
    ids: u64,
    /// Whether a twin is running on this thread.
    is_open: bool,
}

impl Recording {
    pub(crate) fn note_unmerged(&mut self, site: Site) {
        self.unmerged.insert(site);
    }

    /// Fixes the decision at this depth of the path, because its arm has had an effect that cannot be merged. A tape
    /// gets a check that the decision comes out the same.
    pub(crate) fn fix_decision(&mut self, depth: usize) {
        let Decision { test, actual, taken, site, .. } = self.path[depth];
        self.note_unmerged(site);
        if actual == taken {
            self.require(depth, test, actual, site);
        } else {
            self.forbid_arm();
        }
    }

    pub(crate) fn enter(&mut self, decision: Decision) {
        self.check_pending();
        self.path.push(decision);
    }

    pub(crate) fn leave(&mut self) {
        self.check_pending();
        self.path.pop();
    }

    pub(crate) fn fresh_id(&mut self) -> u64 {
        self.ids += 1;
        self.ids
    }

    pub(crate) fn observe(&mut self, site: Site) {
        self.observations += 1;
        if let Some(earlier) = self.unclaimed.replace(site).filter(|&earlier| !std::ptr::eq(earlier, site)) {
            self.note_unmerged(earlier);
        }
    }
}

thread_local! {
    static CURRENT: RefCell<Installed> = RefCell::new(Installed::idle());
}

/// A thread's recording. The code that makes and drops one is out of line, or each user's crate would compile it anew.
struct Installed(ManuallyDrop<Recording>);

impl Installed {
    #[inline(never)]
    fn idle() -> Self {
        Self(ManuallyDrop::default())
    }

    /// Installs `recording`, and returns the one before.
    fn replace(recording: Recording) -> Recording {
        CURRENT.with_borrow_mut(|installed| std::mem::replace(&mut *installed.0, recording))
    }
}

impl Drop for Installed {
    #[inline(never)]
    fn drop(&mut self) {
        *self.0 = Recording::default();
    }
}

/// Gives access to this thread's recording, which is idle outside a run.
#[inline(always)]
fn installed<R>(access: impl FnOnce(&mut Recording) -> R) -> R {
    // Unlike `with`, this is inlined.
    let outcome = CURRENT.try_with(
        #[inline(always)]
        |installed| access(&mut installed.borrow_mut().0),
    );
    outcome.expect("the thread is not ending")
}

/// Gives access to the run in progress. No code of the user's may run inside `access`.
#[inline]
pub(crate) fn current<R>(access: impl FnOnce(&mut Recording) -> R) -> R {
    installed(|recording| {
        check_thread(recording.is_open);
        access(recording)
    })
}

/// Like [`current`], but `None` outside a run. Operations on constants need no run: a `Symbol` can be made anywhere.
#[inline]
pub(crate) fn if_open<R>(access: impl FnOnce(&mut Recording) -> R) -> Option<R> {
    installed(|recording| recording.is_open.then(|| access(recording)))
}

/// Records `twin`, which returns its results, over this many inputs.
///
/// Returns the pattern, and the sites of the decisions on values whose other outcomes it does not cover.
pub(crate) fn record(
    inputs: usize,
    twin: &mut dyn FnMut() -> Result<Vec<TraceNode>, Error>,
) -> Result<(Pattern, Vec<Site>), Error> {
    let start = || Ok(Recording { graph: DependencyGraph::new(inputs)?, ..Recording::default() });
    let (mut recording, results) = record_from(Arms::Every, &start, twin)?;
    recording.unmerged.extend(recording.unclaimed);
    Ok((recording.graph.pattern(&results)?, recording.unmerged.into_iter().collect()))
}

/// Runs `twin` on the recording that `start` makes. When an untaken arm has to be abandoned, the run starts again and
/// leaves that arm out.
fn record_from(
    arms: Arms,
    start: &dyn Fn() -> Result<Recording, Error>,
    twin: &mut dyn FnMut() -> Result<Vec<TraceNode>, Error>,
) -> Result<(Recording, Vec<TraceNode>), Error> {
    let mut attempts = Attempts::of(arms);
    loop {
        let outer = Installed::replace(Recording { attempts, is_open: true, ..start()? });
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| run(&mut *twin)));
        let recording = Installed::replace(outer);
        let nodes = recording.tape.as_ref().map_or(recording.graph.len(), |tape| tape.entries.len());
        match outcome {
            Ok(results) => return Ok((recording, results?)),
            Err(payload) => match recording.attempts.after_failure(nodes) {
                Some(next) => attempts = next,
                None => panic::resume_unwind(payload),
            },
        }
    }
}
