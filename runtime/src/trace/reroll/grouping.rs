//! Reads each iteration off the tape, and groups those that differ only in what they load.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::StoredNodes;
use super::analysis::mix;
use super::matching::Matcher;
use super::template::{self, TemplateOp};
use crate::base::{Error, memory};
use crate::ir::Slot;
use crate::trace::{EntryKind, TraceNode};

/// Rows are reordered only within windows of this size, so that they stay close in the caches.
const WINDOW: usize = 768;

/// Iterations with one template.
pub(super) struct Group {
    template: Vec<u64>,
    rows: usize,
    /// For each load, what it reads in each row.
    loads: Vec<Vec<Slot>>,
    /// The nodes that it stores, equally many for each row.
    results: Vec<u32>,
    /// It is made once the template has come twice, unless that has calls.
    matcher: Option<Matcher>,
}

impl Group {
    fn new(template: Vec<u64>, loads: usize) -> Self {
        Self { template, rows: 0, loads: vec![Vec::new(); loads], results: Vec::new(), matcher: None }
    }

    fn push(&mut self, loads: &[Slot], results: &[u32]) -> Result<(), Error> {
        self.rows += 1;
        for (column, &slot) in self.loads.iter_mut().zip(loads) {
            memory::reserve(column, 1)?;
            column.push(slot);
        }
        self.results.extend_from_slice(results);
        Ok(())
    }

    /// Adds the group's map, and gives its results their slots.
    pub(super) fn emit(mut self, memory: &mut StoredNodes<'_>, coalesces: bool) -> Result<(), Error> {
        if coalesces {
            self.coalesce();
        }
        let (map, loads, signs) =
            template::instantiate(&self.template, self.rows, self.loads.into_iter(), &memory.builder);
        let columns = memory.builder.map(&map, loads)?;
        for (row, nodes) in self.results.chunks(signs.len()).enumerate() {
            let mut slots = columns.iter().map(|column| column.at(row));
            for (&node, &signs) in nodes.iter().zip(&signs) {
                memory.store(node as usize, slots.by_ref().take(signs));
            }
        }
        Ok(())
    }

    /// Puts the rows together that read the same vector, so that their loads are contiguous.
    fn coalesce(&mut self) {
        let mut loads = self.template.iter().filter(|&&word| word as u16 == 0).zip(&self.loads);
        let is_computed = |&(&word, slots): &(&u64, &Vec<Slot>)| {
            word == TemplateOp::Load(0).packed() && !slots[0].is_constant()
        };
        let Some((_, slots)) = loads.find(is_computed) else { return };
        let (mut order, width) = (Vec::from_iter(0..self.rows), self.results.len() / self.rows);
        order.chunks_mut(WINDOW).for_each(|window| window.sort_by_key(|&row| slots[row].vector));
        self.loads.iter_mut().for_each(|slots| *slots = order.iter().map(|&row| slots[row]).collect());
        self.results = order.iter().flat_map(|&row| &self.results[row * width..][..width]).copied().collect();
    }
}

pub(super) struct Grouper<'a> {
    groups: Vec<Group>,
    /// The number of each template's group.
    numbers: FxHashMap<Vec<u64>, usize>,
    /// By a hash of an iteration's results, the group of the latest such iteration.
    guesses: FxHashMap<u32, usize>,
    /// The iteration at hand: its template, what it loads, and the nodes that it stores.
    template: Vec<u64>,
    loads: Vec<Slot>,
    results: Vec<u32>,
    /// The node of each of its values, and for each node a number, which counts only if it leads back to that node.
    nodes: Vec<u32>,
    values: &'a mut [u32],
    /// The stack of the depth-first search: each node, how many of its arguments are done, and their value numbers,
    /// packed.
    path: Vec<(u32, u32, u64)>,
    /// The last node of the latest iteration, and the nodes that have just been prefetched.
    latest_node: usize,
    prefetched: Range<usize>,
}

impl<'a> Grouper<'a> {
    /// `scratch` has an item for each node.
    pub(super) fn new(scratch: &'a mut [u32]) -> Self {
        let (groups, numbers, guesses, template, loads, results, nodes, path) = Default::default();
        Self {
            groups,
            numbers,
            guesses,
            template,
            loads,
            results,
            nodes,
            values: scratch,
            path,
            latest_node: 0,
            prefetched: 0..0,
        }
    }

    /// Adds the iteration that stores these nodes to its group.
    pub(super) fn add(&mut self, results: &[u32], memory: &StoredNodes<'_>) -> Result<(), Error> {
        self.prefetch(results[results.len() - 1] as usize, memory);
        results.clone_into(&mut self.results);
        let hash = |&result: &u32| memory.info[result as usize].structural_hash;
        // The order on the tape depends on which arms were taken.
        self.results.sort_by_key(hash);
        let key = self.results.iter().map(hash).fold(0, mix);
        let fits = |&number: &usize| {
            let matcher = self.groups[number].matcher.as_mut();
            matcher.is_some_and(|matcher| matcher.matches(&self.results, memory, &mut self.loads))
        };
        let number = self.guesses.get(&key).copied().filter(fits).unwrap_or_else(|| {
            let number = self.search(memory);
            self.guesses.insert(key, number);
            number
        });
        self.groups[number].push(&self.loads, &self.results)
    }

    /// Reads the template of the iteration at hand off the tape, and returns the number of its group.
    fn search(&mut self, memory: &StoredNodes<'_>) -> usize {
        self.template.clear();
        self.loads.clear();
        self.nodes.clear();
        for k in 0..self.results.len() {
            let result = self.results[k] as usize;
            let store = TemplateOp::Store(self.visit(result, memory), memory.info[result].stored());
            self.template.push(store.packed());
        }
        let Some(&number) = self.numbers.get(&self.template) else {
            self.numbers.insert(self.template.clone(), self.groups.len());
            self.groups.push(Group::new(self.template.clone(), self.loads.len()));
            return self.groups.len() - 1;
        };
        if self.groups[number].rows == 1 {
            self.groups[number].matcher = Matcher::new(&self.template);
        }
        number
    }

    /// The groups so far, in the order of their first iterations.
    pub(super) fn take(&mut self) -> Vec<Group> {
        (self.numbers, self.guesses) = Default::default();
        std::mem::take(&mut self.groups)
    }

    /// Reads ahead on the tape if consecutive iterations are close on it. Their own reads jump backward, and would miss
    /// the cache.
    fn prefetch(&mut self, node: usize, memory: &StoredNodes<'_>) {
        const AHEAD: usize = 2048;
        let is_along = node.abs_diff(std::mem::replace(&mut self.latest_node, node)) < AHEAD / 4;
        if is_along && !self.prefetched.contains(&node) {
            self.prefetched = node.saturating_sub(AHEAD / 8)..memory.info.len().min(node + AHEAD);
            let ahead = || self.prefetched.clone();
            // One item of each cache line.
            let entries =
                memory.tape.entries[ahead()].iter().step_by(4).map(|entry| entry.accumulates.into());
            let info = memory.info[ahead()].iter().step_by(8).map(|info| info.structural_hash);
            let places = memory.places[ahead()].iter().step_by(16).copied();
            std::hint::black_box(entries.chain(info).chain(places).fold(0, |sum, item: u32| sum ^ item));
        }
    }

    /// Gives `node` the next value number.
    fn number(&mut self, node: usize) -> u16 {
        self.values[node] = self.nodes.len() as u32;
        self.nodes.push(node as u32);
        self.values[node] as u16
    }

    /// Emits the instructions that a node needs, and returns its value number. It goes depth first, with no recursion.
    ///
    /// The number fits 16 bits: an iteration has about 1500 operations at most, and each argument brings at most 5 cheap nodes.
    fn visit(&mut self, root: usize, memory: &StoredNodes<'_>) -> u16 {
        if let Some(number) = self.leaf(root, memory) {
            return number;
        }
        let (mut index, mut done, mut arguments) = (root, 0, 0);
        loop {
            let entry = &memory.tape.entries[index];
            let number = match (entry.arguments().get(done).copied().map(TraceNode::index), entry.kind) {
                (Some(argument), _) => match self.leaf(argument, memory) {
                    Some(number) => number,
                    None => {
                        self.path.push((index as u32, done as u32, arguments));
                        (index, done, arguments) = (argument, 0, 0);
                        continue;
                    }
                },
                (None, kind) => {
                    let numbers @ [a, b, _] = [0, 16, 32].map(|shift| (arguments >> shift) as u16);
                    let op = match (kind, entry.call_numbers()) {
                        (EntryKind::Apply(op), _) => TemplateOp::Apply(op, numbers),
                        (EntryKind::List, _) => TemplateOp::List([a, b]),
                        (EntryKind::Call, [routine, results]) => {
                            TemplateOp::Call { list: a, routine, results }
                        }
                        (EntryKind::CallResult, [_, number]) => TemplateOp::CallResult { call: a, number },
                        _ => unreachable!("any other kind is a leaf"),
                    };
                    self.template.push(op.packed());
                    let number = self.number(index);
                    let Some(user) = self.path.pop() else { return number };
                    (index, done, arguments) = (user.0 as usize, user.1 as usize, user.2);
                    number
                }
            };
            arguments |= u64::from(number) << (16 * done);
            done += 1;
        }
    }

    /// The value number of a node that is already computed or can be loaded. `None` if the iteration must compute it.
    #[inline(always)]
    fn leaf(&mut self, index: usize, memory: &StoredNodes<'_>) -> Option<u16> {
        let number = self.values[index];
        // Each use of a constant is a load, so that constants which happen to be equal make no template of their own.
        if self.nodes.get(number as usize) == Some(&(index as u32))
            && memory.tape.entries[index].kind != EntryKind::Constant
        {
            return Some(number as u16);
        }
        let (input, slot) = memory.load(index)?;
        self.template.push(TemplateOp::Load(input).packed());
        self.loads.push(slot);
        Some(self.number(index))
    }
}
