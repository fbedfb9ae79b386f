//! The recording number, and the graph of dependencies from which a pattern is read.
//!
//! The graph is thread-local while a twin runs, so a number needs only a value and a node.

mod arms;
mod nodes;
mod reach;
mod speculation;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::panic::{self, AssertUnwindSafe, Location};

pub(crate) use arms::{Decision, Recorded};
pub(crate) use nodes::{Graph, Node};
pub(crate) use speculation::{Attempt, abandon};

use crate::number::{Active, Mode, Real};
use speculation::Attempts;

/// A place in the user's source.
pub(crate) type Site = &'static Location<'static>;

/// Everything that is known about the run in progress.
#[derive(Default)]
pub(crate) struct Recording {
    pub(crate) graph: Graph,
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
}

impl Recording {
    pub(crate) fn note_unmerged(&mut self, site: Site) {
        self.unmerged.insert(site);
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
    CURRENT.with_borrow_mut(access)
}

/// Records `twin` over this many inputs.
///
/// When an arm that is not taken has to be abandoned, the run starts again and leaves that arm out.
pub(crate) fn record(inputs: usize, twin: &mut dyn FnMut()) -> Recording {
    let mut attempts = Attempts::default();
    loop {
        let outer =
            CURRENT.replace(Recording { graph: Graph::new(inputs), attempts, ..Recording::default() });
        let outcome = panic::catch_unwind(AssertUnwindSafe(&mut *twin));
        let recording = CURRENT.replace(outer);
        match outcome {
            Ok(()) => return recording,
            Err(payload) => match recording.attempts.after_failure(recording.graph.len()) {
                Some(wiser) => attempts = wiser,
                None => panic::resume_unwind(payload),
            },
        }
    }
}

/// The mode that records.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Record;

impl<T: Real> From<Active<T, Record>> for Recorded {
    fn from(number: Active<T, Record>) -> Self {
        Self { value: number.value.widened(), node: number.tangent }
    }
}

impl<T: Real> From<Recorded> for Active<T, Record> {
    fn from(number: Recorded) -> Self {
        Self { value: T::of(number.value), tangent: number.node }
    }
}

impl Mode for Record {
    type Tangent<T: Real> = Node;

    const EXPLORES: bool = true;
    const COMPACT: bool = true;

    fn zero<T: Real>() -> Node {
        Node::CONSTANT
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
        if number.tangent.is_choice() { arms::read(number.into()).into() } else { number }
    }

    fn overwrite<T: Real>(old: Active<T, Self>, new: Active<T, Self>) -> Active<T, Self> {
        current(|recording| recording.overwrite(old.into(), new.into())).into()
    }

    fn observe<T: Real>(node: &Node, site: Site) {
        if *node != Node::CONSTANT {
            current(|recording| recording.observe(site));
        }
    }

    fn is_taken() -> bool {
        current(|recording| !recording.attempts.any_running())
    }

    fn id<T: Real>(node: &mut Node) -> Option<&mut u32> {
        Some(&mut node.0)
    }
}
