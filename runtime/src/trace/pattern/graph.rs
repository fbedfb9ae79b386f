//! The dependency graph. A node stands for the set of inputs that reach a value.

use crate::base::{Error, memory, run};
use crate::trace::node::{CHOICE, INDEX, INERT};
use crate::trace::{Recorded, TraceNode};

#[derive(Clone, Copy)]
pub(super) enum Dependency {
    /// An input, or the constant at index 0.
    Leaf,
    Union(TraceNode, TraceNode),
    /// An index into [`DependencyGraph::choices`].
    Choice(u32),
    /// An index into the sets of columns that [`DependencyGraph::pattern`] remembers.
    Cached(u32),
}

/// A [`Dependency`] in two words. The parts of a union have no flags, so a flag in the first marks the other kinds.
#[derive(Clone, Copy)]
struct PackedDependency(u32, u32);

impl Dependency {
    #[inline(always)]
    fn packed(self) -> PackedDependency {
        match self {
            Self::Leaf => PackedDependency(INERT, 0),
            Self::Union(a, b) => PackedDependency(a.0, b.0),
            Self::Choice(index) => PackedDependency(CHOICE, index),
            Self::Cached(index) => PackedDependency(CHOICE | INERT, index),
        }
    }
}

/// A variable that an arm has assigned to: what it holds for each outcome of a condition.
#[derive(Clone, Copy)]
pub(crate) struct Choice {
    pub(crate) condition: u64,
    pub(crate) outcomes: [Recorded; 2],
}

#[derive(Default)]
pub(crate) struct DependencyGraph {
    kinds: Vec<PackedDependency>,
    pub(super) choices: Vec<Choice>,
    pub(super) inputs: usize,
}

impl DependencyGraph {
    pub(crate) fn new(inputs: usize) -> Result<Self, Error> {
        Ok(Self {
            kinds: memory::filled(Dependency::Leaf.packed(), inputs + 1)?,
            choices: Vec::new(),
            inputs,
        })
    }

    pub(crate) fn len(&self) -> usize {
        self.kinds.len()
    }

    #[inline(always)]
    pub(super) fn kind(&self, index: usize) -> Dependency {
        match self.kinds[index] {
            PackedDependency(a @ ..=INDEX, b) => Dependency::Union(TraceNode(a), TraceNode(b)),
            PackedDependency(INERT, _) => Dependency::Leaf,
            PackedDependency(CHOICE, choice) => Dependency::Choice(choice),
            PackedDependency(_, set) => Dependency::Cached(set),
        }
    }

    pub(super) fn replace(&mut self, index: usize, kind: Dependency) {
        self.kinds[index] = kind.packed();
    }

    /// Appends a node. If memory runs out, the run is halted and its graph is invalid.
    fn push(&mut self, kind: Dependency, flags: u32) -> TraceNode {
        if run::push(&mut self.kinds, kind.packed()) {
            TraceNode((self.len() - 1) as u32 | flags)
        } else {
            TraceNode::STEPPED
        }
    }

    /// The node that the inputs of both `a` and `b` reach.
    #[inline]
    pub(crate) fn union(&mut self, a: TraceNode, b: TraceNode) -> TraceNode {
        let (a, b) = (a.passed_on(), b.passed_on());
        match (a.varies(), b.varies()) {
            (false, false) => TraceNode(a.0 | b.0).stepped(),
            (true, false) => a,
            (false, true) => b,
            (true, true) => {
                let (older, newer) = if a.0 < b.0 { (a, b) } else { (b, a) };
                let is_known = older == newer
                    || self.parts(newer).is_some_and(|parts| {
                        parts.contains(&older)
                            || self.parts(parts[1]).is_some_and(|parts| parts.contains(&older))
                    });
                if is_known { newer } else { self.push(Dependency::Union(older, newer), 0) }
            }
        }
    }

    #[inline]
    fn parts(&self, node: TraceNode) -> Option<[TraceNode; 2]> {
        if let Dependency::Union(older, newer) = self.kind(node.index()) {
            Some([older, newer])
        } else {
            None
        }
    }

    pub(crate) fn choose(&mut self, choice: Choice) -> TraceNode {
        let varies = choice.outcomes.iter().any(|outcome| outcome.node.varies());
        if !run::push(&mut self.choices, choice) {
            return TraceNode::STEPPED;
        }
        self.push(
            Dependency::Choice(self.choices.len() as u32 - 1),
            if varies { CHOICE } else { CHOICE | INERT },
        )
    }

    pub(crate) fn choice(&self, node: TraceNode) -> Option<Choice> {
        let Dependency::Choice(index) = node.is_choice().then(|| self.kind(node.index()))? else {
            return None;
        };
        Some(self.choices[index as usize])
    }
}
