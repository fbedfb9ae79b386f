//! Reads the pattern off a graph: the inputs that reach each output.
//!
//! Each row is a search back from its output, so no set is ever copied for an operation, and a sum over all inputs is
//! linear. Rows that share a long history would each walk it again. So a share of the steps spent on nodes that an
//! earlier row has seen goes to caching such nodes' columns, which bounds the time and memory for caching by that
//! share.

use super::graph::Dependency;
use crate::base::{Error, memory};
use crate::sparse::Pattern;
use crate::trace::{DependencyGraph, TraceNode};

/// The repeated steps that pay for one step of caching.
const STEPS_PER_REMEMBERED: isize = 16;

impl DependencyGraph {
    /// The pattern with a row for each of `outputs`.
    pub(crate) fn pattern(self, outputs: &[TraceNode]) -> Result<Pattern, Error> {
        self.check_density(outputs)?;
        memory::check_memory(2 * size_of::<u32>() * self.len() + 2 * size_of::<usize>() * outputs.len())?;
        let mut pattern = Pattern::new(self.inputs);
        let mut reach = Reach { graph: self, cached: Vec::new() };
        let (mut rows, mut aside) = (DepthFirst::new(&reach.graph), DepthFirst::new(&reach.graph));
        let mut credit = 0;
        for &output in outputs {
            rows.start(output);
            while let Some((index, seen_before)) = rows.next() {
                credit += isize::from(seen_before);
                if credit > 0
                    && seen_before
                    && matches!(reach.graph.kind(index), Dependency::Union(..) | Dependency::Choice(_))
                {
                    credit -= STEPS_PER_REMEMBERED * reach.remember(index, &mut aside);
                }
                reach.expand(index, &mut rows);
            }
            pattern.reserve(rows.found.len())?;
            pattern.push_row(rows.found.iter().map(|&index| index as usize - 1));
        }
        Ok(pattern)
    }
}

struct Reach {
    graph: DependencyGraph,
    cached: Vec<Box<[u32]>>,
}

impl Reach {
    #[inline(always)]
    fn expand(&self, index: usize, search: &mut DepthFirst) {
        match self.graph.kind(index) {
            Dependency::Leaf => search.found.push(index as u32),
            Dependency::Union(a, b) => {
                search.push(a);
                search.push(b);
            }
            Dependency::Choice(choice) => {
                self.graph.choices[choice as usize].outcomes.iter().for_each(|arm| search.push(arm.node));
            }
            Dependency::Cached(set) => {
                self.cached[set as usize].iter().for_each(|&leaf| search.push(TraceNode(leaf)))
            }
        }
    }

    /// Replaces a node by its leaves, and returns the steps that this took.
    fn remember(&mut self, index: usize, search: &mut DepthFirst) -> isize {
        search.start(TraceNode(index as u32));
        let mut steps = 0;
        while let Some((next, _)) = search.next() {
            self.expand(next, search);
            steps += 1;
        }
        self.graph.replace(index, Dependency::Cached(self.cached.len() as u32));
        self.cached.push(search.found[..].into());
        steps
    }
}

/// A depth-first search that keeps its own stack, as graphs can be millions of nodes deep.
struct DepthFirst {
    /// The number of the search that last saw each node, so that nothing is cleared between two.
    seen_by: Vec<u32>,
    number: u32,
    stack: Vec<(u32, bool)>,
    found: Vec<u32>,
}

impl DepthFirst {
    fn new(graph: &DependencyGraph) -> Self {
        Self { seen_by: vec![0; graph.len()], number: 0, stack: Vec::new(), found: Vec::new() }
    }

    fn start(&mut self, node: TraceNode) {
        self.number += 1;
        self.found.clear();
        self.push(node);
    }

    #[inline(always)]
    fn push(&mut self, node: TraceNode) {
        let last = std::mem::replace(&mut self.seen_by[node.index()], self.number);
        // Whether a node is new is hard to predict, so there is no branch on it.
        let len = self.stack.len() + usize::from((last != self.number) & node.varies());
        self.stack.push((node.index() as u32, last != 0));
        self.stack.truncate(len);
    }

    /// The next node, and whether an earlier search has seen it.
    #[inline]
    fn next(&mut self) -> Option<(usize, bool)> {
        self.stack.pop().map(|(index, seen_before)| (index as usize, seen_before))
    }
}
