//! Reads each iteration off the tape, and groups those that differ only in what they load.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::StoredNodes;
use super::template::{self, TemplateOp};
use crate::base::{Error, Numbering};
use crate::ir::{Slot, transposed};
use crate::trace::{EntryKind, TraceNode};

/// Rows are reordered only within windows of this size, so that they stay close in the caches.
const WINDOW: usize = 768;

/// Iterations with one template. The last two lists have equally many items for each.
#[derive(Default)]
pub(super) struct Group {
    template: Vec<u64>,
    rows: usize,
    loads: Vec<Slot>,
    /// The nodes that it stores.
    results: Vec<u32>,
}

impl Group {
    /// Adds the group's map, and gives its results their slots.
    pub(super) fn emit(self, memory: &mut StoredNodes<'_>, coalesces: bool) -> Result<(), Error> {
        let order = self.order(coalesces);
        let reads = transposed(&self.loads, &order).into_iter();
        drop(self.loads);
        let (map, loads, signs) = template::instantiate(&self.template, self.rows, reads, &memory.builder);
        let columns = memory.builder.map(&map, loads)?;
        for (row, &iteration) in order.iter().enumerate() {
            let mut slots = columns.iter().map(|column| column.at(row));
            for (&node, &signs) in self.results[iteration as usize * signs.len()..].iter().zip(&signs) {
                memory.store(node as usize, slots.by_ref().take(signs));
            }
        }
        Ok(())
    }

    /// The order of the rows. With `coalesces`, rows that read the same vector are put together, so that their loads
    /// are contiguous.
    fn order(&self, coalesces: bool) -> Vec<u32> {
        let (mut order, width) = (Vec::from_iter(0..self.rows as u32), self.loads.len() / self.rows);
        let loads = self.template.iter().filter(|&&word| word as u16 == 0).zip(&self.loads);
        let is_computed =
            |(&word, slot): (&u64, &Slot)| word == TemplateOp::Load(0).packed() && !slot.is_constant();
        if let Some(load) = coalesces.then(|| loads.into_iter().position(is_computed)).flatten() {
            let vector = |&row: &u32| self.loads[row as usize * width + load].vector;
            order.chunks_mut(WINDOW).for_each(|window| window.sort_by_cached_key(vector));
        }
        order
    }
}

#[derive(Default)]
pub(super) struct Grouper {
    groups: Vec<Group>,
    /// The number of each template's group, and that of the latest iteration's.
    numbers: FxHashMap<Vec<u64>, usize>,
    latest_group: usize,
    /// The iteration at hand, as a group of one, and the numbers of its values.
    own: Group,
    values: Numbering,
    /// The stack of the depth-first search: each node, how many of its arguments are done, and their value numbers,
    /// packed.
    path: Vec<(u32, u32, u64)>,
    /// The last node of the latest iteration, and the nodes that have just been prefetched.
    latest_node: usize,
    prefetched: Range<usize>,
}

impl Grouper {
    /// Adds the iteration that stores these nodes to its group.
    pub(super) fn add(&mut self, results: &[u32], memory: &StoredNodes<'_>) -> Result<(), Error> {
        self.values.start(memory.info.len());
        self.prefetch(results[results.len() - 1] as usize, memory);
        self.own.results.extend(results);
        // The order on the tape depends on which arms were taken.
        self.own.results.sort_by_key(|&result| memory.info[result as usize].structural_hash);
        for k in 0..results.len() {
            let result = self.own.results[k] as usize;
            let store = TemplateOp::Store(self.visit(result, memory), memory.info[result].stored());
            self.own.template.push(store.packed());
        }
        let template = &self.own.template;
        if self.groups.get(self.latest_group).is_none_or(|latest| latest.template != *template) {
            self.latest_group = self.numbers.get(template).copied().unwrap_or_else(|| {
                self.numbers.insert(template.clone(), self.groups.len());
                self.groups.push(Group { template: template.clone(), ..Group::default() });
                self.groups.len() - 1
            });
        }
        self.own.template.clear();
        let group = &mut self.groups[self.latest_group];
        group.rows += 1;
        crate::base::memory::reserve(&mut group.loads, self.own.loads.len())?;
        group.loads.append(&mut self.own.loads);
        group.results.append(&mut self.own.results);
        Ok(())
    }

    /// The groups so far, in the order of their first iterations.
    pub(super) fn take(&mut self) -> Vec<Group> {
        self.numbers = FxHashMap::default();
        std::mem::take(&mut self.groups)
    }

    /// Reads ahead on the tape if consecutive iterations are close on it. Their own reads jump backward, and would miss
    /// the cache.
    fn prefetch(&mut self, node: usize, memory: &StoredNodes<'_>) {
        const AHEAD: usize = 2048;
        let is_along = node.abs_diff(std::mem::replace(&mut self.latest_node, node)) < AHEAD / 4;
        if is_along && !self.prefetched.contains(&node) {
            self.prefetched = node.saturating_sub(AHEAD / 8)..memory.info.len().min(node + AHEAD);
            let touch = |sum: u32, index: usize| {
                sum ^ u32::from(memory.tape.entries[index].accumulates)
                    ^ memory.info[index].structural_hash
                    ^ memory.places[index]
                    ^ self.values.marks[index]
            };
            std::hint::black_box(self.prefetched.clone().step_by(4).fold(0, touch));
        }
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
                    self.own.template.push(op.packed());
                    let number = self.values.add(index) as u16;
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
        let kind = memory.tape.entries[index].kind;
        // Each use of a constant is a load, so that constants which happen to be equal make no template of their own.
        if let Some(number) = self.values.get(index).filter(|_| kind != EntryKind::Constant) {
            return Some(number as u16);
        }
        let slot = memory.slot(index).or_else(|| memory.slot_in_call(index))?;
        let input = match kind {
            EntryKind::Apply(_) if memory.info[index].is_cheap() => return None,
            EntryKind::Input | EntryKind::Parameter => slot.vector as u16,
            _ => 0,
        };
        self.own.template.push(TemplateOp::Load(input).packed());
        self.own.loads.push(slot);
        Some(self.values.add(index) as u16)
    }
}
