//! Nodes, and the list that holds them. A node stands for the set of inputs that reach a value.

use crate::base::{Error, memory, run};
use crate::trace::node::{CHOICE, INDEX, INERT};
use crate::trace::{Node, Recorded};

#[derive(Clone, Copy)]
pub(super) enum Kind {
    /// An input, or the constant at index 0.
    Leaf,
    Union(Node, Node),
    /// An index into [`Graph::choices`].
    Choice(u32),
    /// An index into the sets of columns that [`Graph::pattern`] remembers.
    Known(u32),
}

/// A [`Kind`] in two words. The parts of a union have no flags, so a flag in the first marks the other kinds.
#[derive(Clone, Copy)]
struct Packed(u32, u32);

impl Kind {
    #[inline(always)]
    fn packed(self) -> Packed {
        match self {
            Self::Leaf => Packed(INERT, 0),
            Self::Union(a, b) => Packed(a.0, b.0),
            Self::Choice(index) => Packed(CHOICE, index),
            Self::Known(index) => Packed(CHOICE | INERT, index),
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
pub(crate) struct Graph {
    kinds: Vec<Packed>,
    pub(super) choices: Vec<Choice>,
    pub(super) inputs: usize,
}

impl Graph {
    pub(crate) fn new(inputs: usize) -> Result<Self, Error> {
        Ok(Self { kinds: memory::filled(Kind::Leaf.packed(), inputs + 1)?, choices: Vec::new(), inputs })
    }

    pub(crate) fn len(&self) -> usize {
        self.kinds.len()
    }

    #[inline(always)]
    pub(super) fn kind(&self, index: usize) -> Kind {
        match self.kinds[index] {
            Packed(a @ ..=INDEX, b) => Kind::Union(Node(a), Node(b)),
            Packed(INERT, _) => Kind::Leaf,
            Packed(CHOICE, choice) => Kind::Choice(choice),
            Packed(_, set) => Kind::Known(set),
        }
    }

    pub(super) fn replace(&mut self, index: usize, kind: Kind) {
        self.kinds[index] = kind.packed();
    }

    /// Without room the run is halted, and its graph means nothing.
    fn push(&mut self, kind: Kind, flags: u32) -> Node {
        if run::push(&mut self.kinds, kind.packed()) {
            Node((self.len() - 1) as u32 | flags)
        } else {
            Node::STEPPED
        }
    }

    /// The node that the inputs of both `a` and `b` reach.
    #[inline]
    pub(crate) fn union(&mut self, a: Node, b: Node) -> Node {
        let (a, b) = (a.passed_on(), b.passed_on());
        match (a.varies(), b.varies()) {
            (false, false) => Node(a.0 | b.0).stepped(),
            (true, false) => a,
            (false, true) => b,
            (true, true) => {
                let (older, newer) = if a.0 < b.0 { (a, b) } else { (b, a) };
                let is_known = older == newer
                    || self.parts(newer).is_some_and(|parts| {
                        parts.contains(&older)
                            || self.parts(parts[1]).is_some_and(|parts| parts.contains(&older))
                    });
                if is_known { newer } else { self.push(Kind::Union(older, newer), 0) }
            }
        }
    }

    #[inline]
    fn parts(&self, node: Node) -> Option<[Node; 2]> {
        if let Kind::Union(older, newer) = self.kind(node.index()) { Some([older, newer]) } else { None }
    }

    pub(crate) fn choose(&mut self, choice: Choice) -> Node {
        let varies = choice.outcomes.iter().any(|outcome| outcome.node.varies());
        if !run::push(&mut self.choices, choice) {
            return Node::STEPPED;
        }
        self.push(Kind::Choice(self.choices.len() as u32 - 1), if varies { CHOICE } else { CHOICE | INERT })
    }

    pub(crate) fn choice(&self, node: Node) -> Option<Choice> {
        let Kind::Choice(index) = node.is_choice().then(|| self.kind(node.index()))? else { return None };
        Some(self.choices[index as usize])
    }
}
