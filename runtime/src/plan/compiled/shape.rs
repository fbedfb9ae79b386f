//! Reads each task off the tape, and groups those that differ only in what they load.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::flow::Slot;
use super::known::{Known, Knowns};
use super::piece::Piece;
use super::survey::Facts;
use crate::trace::{EntryKind, OpTape, TraceNode};

/// Tasks of one shape. Each list has as many items for each task.
#[derive(Default)]
pub(super) struct Group {
    pub(super) rows: usize,
    /// For each piece that loads, a position in an input or the number of a slot.
    pub(super) loads: Vec<u32>,
    pub(super) keys: Vec<u32>,
    /// The nodes of the results.
    pub(super) results: Vec<u32>,
}

/// Numbers things within one task, with nothing to clear between two tasks.
#[derive(Default)]
struct Numbering {
    marks: Vec<u32>,
    first: u32,
    next: u32,
}

impl Numbering {
    fn start(&mut self, things: usize) {
        if self.next > u32::MAX / 2 {
            *self = Self::default();
        }
        if self.marks.len() < things {
            self.marks.resize(things, 0);
        }
        self.next += 1;
        self.first = self.next;
    }

    #[inline]
    fn get(&self, thing: usize) -> Option<u32> {
        self.marks[thing].checked_sub(self.first)
    }

    #[inline]
    fn add(&mut self, thing: usize) -> u32 {
        self.marks[thing] = self.next;
        self.next += 1;
        self.next - 1 - self.first
    }
}

pub(super) struct Shapes<'a> {
    tape: &'a OpTape,
    facts: &'a [Facts],
    /// The first column of each input.
    inputs: &'a [usize],
    /// For a constant, its slot. For a node that is in memory, its number as a known value.
    pub(super) places: Vec<u32>,
    values: Numbering,
    keys: Numbering,
    pieces: Vec<u64>,
    /// The task at hand, as a group of one.
    task: Group,
    /// The nodes that wait for an argument, each with how many it has, and their numbers side by side.
    path: Vec<(u32, u32, u64)>,
    groups: Vec<Group>,
    /// The last task's last node, and the nodes that have just been read ahead.
    latest: usize,
    warmed: Range<usize>,
    numbers: FxHashMap<Vec<u64>, usize>,
}

pub(super) const NOWHERE: u32 = u32::MAX;

impl<'a> Shapes<'a> {
    pub(super) fn new(tape: &'a OpTape, facts: &'a [Facts], inputs: &'a [usize], places: Vec<u32>) -> Self {
        let (values, keys, pieces, task, path, groups, latest, warmed, numbers) = Default::default();
        Self {
            tape,
            facts,
            inputs,
            places,
            values,
            keys,
            pieces,
            task,
            path,
            groups,
            latest,
            warmed,
            numbers,
        }
    }

    /// Adds the task with these results to its group.
    pub(super) fn add(&mut self, results: &[u32], knowns: &Knowns) {
        self.values.start(self.facts.len());
        self.keys.start(knowns.columns + knowns.len());
        self.warm(results[results.len() - 1] as usize);
        self.task.results.extend(results);
        // The order on the tape depends on which arms were taken.
        self.task.results.sort_by_key(|&result| self.facts[result as usize].likeness);
        for k in 0..results.len() {
            let result = self.task.results[k] as usize;
            let piece = Piece::Result(self.visit(result, knowns), self.facts[result].stored());
            self.pieces.push(piece.packed());
        }
        let number = self.numbers.get(&self.pieces).copied().unwrap_or_else(|| {
            self.numbers.insert(self.pieces.clone(), self.groups.len());
            self.groups.push(Group::default());
            self.groups.len() - 1
        });
        self.pieces.clear();
        let group = &mut self.groups[number];
        group.rows += 1;
        group.loads.append(&mut self.task.loads);
        group.keys.append(&mut self.task.keys);
        group.results.append(&mut self.task.results);
    }

    /// Reads ahead on the tape if tasks are going along it. A task's own reads jump backward, and each would wait.
    fn warm(&mut self, node: usize) {
        const AHEAD: usize = 2048;
        let is_along = node.abs_diff(std::mem::replace(&mut self.latest, node)) < AHEAD / 4;
        if is_along && !self.warmed.contains(&node) {
            self.warmed = node.saturating_sub(AHEAD / 8)..self.facts.len().min(node + AHEAD);
            let touch = |sum: u32, index: usize| {
                sum ^ u32::from(self.tape.entries[index].accumulates)
                    ^ self.facts[index].likeness
                    ^ self.places[index]
                    ^ self.values.marks[index]
            };
            std::hint::black_box(self.warmed.clone().step_by(4).fold(0, touch));
        }
    }

    /// The groups so far, in the order of their first tasks.
    pub(super) fn take(&mut self) -> impl Iterator<Item = (Vec<Piece>, Group)> + use<> {
        let mut shapes: Vec<_> = std::mem::take(&mut self.numbers).into_iter().collect();
        shapes.sort_unstable_by_key(|&(_, number)| number);
        shapes
            .into_iter()
            .map(|(pieces, _)| pieces.into_iter().map(Piece::unpacked).collect())
            .zip(std::mem::take(&mut self.groups))
    }

    /// The number of a node's value, after all the pieces that it needs.
    ///
    /// It fits 16 bits: a task has at most 1500 operations, and each argument brings at most 5 free nodes.
    fn visit(&mut self, root: usize, knowns: &Knowns) -> u16 {
        if let Some(number) = self.leaf(root, knowns) {
            return number;
        }
        let (mut index, mut done, mut arguments) = (root, 0, 0);
        loop {
            let entry = &self.tape.entries[index];
            let number = match (entry.arguments().get(done).copied().map(TraceNode::index), entry.kind) {
                (Some(argument), _) => match self.leaf(argument, knowns) {
                    Some(number) => number,
                    None => {
                        self.path.push((index as u32, done as u32, arguments));
                        (index, done, arguments) = (argument, 0, 0);
                        continue;
                    }
                },
                (None, EntryKind::Apply(op)) => {
                    self.pieces.push(
                        Piece::Apply(op, [0, 16, 32].map(|shift| (arguments >> shift) as u16)).packed(),
                    );
                    let number = self.values.add(index) as u16;
                    let Some(user) = self.path.pop() else { return number };
                    (index, done, arguments) = (user.0 as usize, user.1 as usize, user.2);
                    number
                }
                (None, _) => unreachable!("any other kind is a leaf"),
            };
            arguments |= u64::from(number) << (16 * done);
            done += 1;
        }
    }

    /// The number of a node's value, unless the task must still compute it.
    #[inline(always)]
    fn leaf(&mut self, index: usize, knowns: &Knowns) -> Option<u16> {
        match (self.tape.entries[index].kind, self.values.get(index)) {
            // Constants that happen to be equal must not make a shape of their own.
            (EntryKind::Constant, _) => self.load(Piece::Slot, self.places[index]),
            (_, Some(number)) => return Some(number as u16),
            (EntryKind::Parameter, _) => self.load(Piece::Slot, (index - 1 - self.tape.inputs) as u32),
            (EntryKind::Input, _) => {
                let input = self.inputs.partition_point(|&first| first < index) - 1;
                self.load(Piece::Input(input as u8), (index - 1 - self.inputs[input]) as u32);
                self.seed(index as u32 - 1, Slot::ONE);
            }
            (EntryKind::Apply(_), _) if self.places[index] == NOWHERE || self.facts[index].is_free() => {
                return None;
            }
            (EntryKind::Apply(_), _) => self.known(self.places[index], knowns),
        }
        Some(self.values.add(index) as u16)
    }

    fn known(&mut self, known: Known, knowns: &Knowns) {
        self.load(Piece::Slot, knowns.value(known).0);
        match knowns.partials(known) {
            [_, ..] if knowns.is_opaque(known) => self.seed(knowns.key(known), Slot::ONE),
            partials => partials.iter().for_each(|partial| self.seed(partial.key, partial.slot)),
        }
    }

    #[inline]
    fn load(&mut self, piece: Piece, place: u32) {
        self.pieces.push(piece.packed());
        self.task.loads.push(place);
    }

    #[inline]
    fn seed(&mut self, key: u32, slot: Slot) {
        let own = self.keys.get(key as usize).unwrap_or_else(|| {
            self.task.keys.push(key);
            self.keys.add(key as usize)
        });
        match slot {
            Slot::ONE => self.pieces.push(Piece::Seed { key: own, is_loaded: false }.packed()),
            _ => self.load(Piece::Seed { key: own, is_loaded: true }, slot.0),
        }
    }
}
