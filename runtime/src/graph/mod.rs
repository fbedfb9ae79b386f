//! The two modes that run every arm: one records dependencies for a pattern, and one traces operations.
//!
//! What they write is thread-local while a twin runs, so a number needs only a value and a node.

mod arms;
mod nodes;
mod reach;
mod running_sums;
mod speculation;
mod tape;
mod trace;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::panic::{self, AssertUnwindSafe, Location};

pub(crate) use arms::{Decision, Recorded};
pub(crate) use nodes::{Graph, Node};
pub(crate) use speculation::{Attempt, abandon, nested_in, spend};
pub(crate) use tape::{Kind, Tape};
pub use trace::Trace;
pub(crate) use trace::{Origin, peek, trace};

use crate::number::{Active, Mode, Real};
use speculation::{Attempts, COMPARISON_COST, MAX_COUNT};

/// A place in the user's source.
pub(crate) type Site = &'static Location<'static>;

/// Everything that is known about the run in progress.
#[derive(Default)]
pub(crate) struct Recording {
    pub(crate) graph: Graph,
    /// In place of the graph, while a run is traced.
    tape: Option<Tape>,
    latest: Option<trace::Latest>,
    /// The decisions that lead to the arm that is running, outermost first.
    pub(crate) path: Vec<Decision>,
    pub(crate) attempts: Attempts,
    /// How often a decision has read a value that depends on the input.
    pub(crate) observations: u64,
    /// The latest of these, unless a branch has claimed it.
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

    /// Hears that the decision at this depth of the path has had an effect that no merge covers.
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
        self.fix_latest();
        self.path.push(decision);
    }

    pub(crate) fn leave(&mut self) {
        self.fix_latest();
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

    pub(crate) fn into_parts(mut self) -> (Graph, Vec<Site>) {
        self.unmerged.extend(self.unclaimed);
        (self.graph, self.unmerged.into_iter().collect())
    }
}

thread_local! {
    static CURRENT: RefCell<Recording> = RefCell::default();
}

/// Gives access to the run in progress. No code of the user's may run inside `access`.
#[inline]
pub(crate) fn current<R>(access: impl FnOnce(&mut Recording) -> R) -> R {
    CURRENT.with_borrow_mut(|recording| {
        crate::number::check_thread(recording.is_open);
        access(recording)
    })
}

/// Records `twin` over this many inputs.
pub(crate) fn record(inputs: usize, twin: &mut dyn FnMut()) -> Recording {
    record_from(&|| Recording { graph: Graph::new(inputs), ..Recording::default() }, twin)
}

/// When an arm that is not taken has to be abandoned, the run starts again and leaves that arm out.
fn record_from(start: &dyn Fn() -> Recording, twin: &mut dyn FnMut()) -> Recording {
    let mut attempts = Attempts::default();
    loop {
        let outer = CURRENT.replace(Recording { attempts, is_open: true, ..start() });
        let outcome = panic::catch_unwind(AssertUnwindSafe(&mut *twin));
        let recording = CURRENT.replace(outer);
        let nodes = recording.tape.as_ref().map_or(recording.graph.len(), |tape| tape.entries.len());
        match outcome {
            Ok(()) => return recording,
            Err(payload) => match recording.attempts.after_failure(nodes) {
                Some(wiser) => attempts = wiser,
                None => panic::resume_unwind(payload),
            },
        }
    }
}

/// The mode that records.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Record;

impl Mode for Record {
    type Tangent<T: Real> = Node;

    const EXPLORES: bool = true;
    const COMPACT: bool = true;

    fn zero<T: Real>() -> Node {
        Node::CONSTANT
    }

    /// The pattern covers both arms of a branch on a parameter.
    fn parameter<T: Real>() -> Node {
        Node::STEPPED
    }

    fn is_constant<T: Real>(node: &Node) -> bool {
        !node.varies()
    }

    fn scale<T: Real>(node: Node, _: T) -> Node {
        node.passed_on()
    }

    fn add<T: Real>(a: Node, b: Node) -> Node {
        Node::union(a, b)
    }

    fn convert<T: Real, U: Real>(node: Node) -> Node {
        node.passed_on()
    }

    fn step<T: Real>(node: Node) -> Node {
        node.stepped()
    }

    #[inline]
    fn read<T: Real>(number: Active<T, Self>) -> Active<T, Self> {
        if number.tangent.is_choice() { arms::read(Recorded::of(number)).active() } else { number }
    }

    fn overwrite<T: Real>(old: Active<T, Self>, new: Active<T, Self>) -> Active<T, Self> {
        current(|recording| recording.overwrite(Recorded::of(old), Recorded::of(new))).active()
    }

    fn observe<T: Real>(node: &Node, site: Site) {
        if *node != Node::CONSTANT {
            current(|recording| recording.observe(site));
            // Code with no attribute has loops too, and only its comparisons can be seen.
            spend(COMPARISON_COST);
        }
    }

    fn count<T: Real>(number: Active<T, Self>) {
        if number.tangent != Node::CONSTANT && number.value.widened().abs() > MAX_COUNT && !Self::is_taken() {
            abandon();
        }
    }

    fn is_taken() -> bool {
        current(|recording| !recording.attempts.any_running())
    }

    fn id<T: Real>(node: &mut Node) -> Option<&mut u32> {
        Some(&mut node.0)
    }
}
