//! Gives each output and each stored value its addresses, and decides which kernel writes it.
//!
//! It goes from the outputs down, and a value that is part of a concatenation or a [pick](NodeKind::Pick) is written straight
//! to its place there. So a kernel stores an entry of a Jacobian in the matrix itself, and one that never changes is written only once.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::schedule::Schedule;
use super::tile::{Stream, StridedPlace};
use super::{ARENA, OWN_BUFFER, Target};
use crate::base::memory;
use crate::ir::{Layout, Node, NodeKind, Positions, Run, Slot, Value, Vector};

/// With more results to a row of fused operations, a GPU would run out of registers.
const MOST_STORES: usize = 32;
/// Each output starts at a multiple of so many reals, as libraries that load whole vectors expect.
const ALIGNMENT: usize = 32;
const UNPLACED: u32 = u32::MAX;

/// The stores that one loop makes.
pub(super) struct Nest {
    pub(super) stage: usize,
    pub(super) rows: usize,
    pub(super) kind: NestKind,
    pub(super) stores: Vec<(Value, Stream)>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum NestKind {
    /// It computes the elements at these positions of each value.
    Elements(Positions),
    /// It computes all elements of each value, and stores their sums between these starts.
    Sums(Positions),
    /// It runs this map. The values are among its results.
    Map(Value),
}

#[derive(Default)]
pub(super) struct Placement {
    /// In reals.
    pub(super) outputs: Vec<Range<usize>>,
    /// Where each stored value is read from.
    pub(super) homes: FxHashMap<Value, Stream>,
    /// By stage.
    pub(super) nests: BTreeMap<usize, Vec<Nest>>,
    /// The start of the arena, with the numbers in it that never change.
    pub(super) fixed: Vec<f64>,
    /// The part of the arena behind the outputs, for the values that pass between kernels.
    pub(super) passing: Range<usize>,
}

pub(super) fn place(schedule: &Schedule<'_>, target: Target, outputs: &[(Layout, &[Value])]) -> Placement {
    let (done, scattered, open) = Default::default();
    let mut placer = Placer { schedule, done, scattered, open };
    for &(layout, planes) in outputs {
        let (buffer, start) = match target.runs_once {
            true => (OWN_BUFFER, 0),
            false => (ARENA, placer.allocate(layout.reals().next_multiple_of(ALIGNMENT))),
        };
        placer.done.outputs.push(start..start + layout.reals());
        for (plane, &value) in planes.iter().enumerate() {
            placer.write(value, StridedPlace::of_plane(buffer, start, layout, plane).whole(layout.len));
        }
    }
    placer.done.passing.start = placer.done.passing.end;
    let loops = schedule.loops;
    let results_by_map = loops.results_by_map(&schedule.live);
    for &value in schedule.live.iter().rev() {
        if let Some(results) = results_by_map.get(&value) {
            placer.place_results(results.iter().map(|&(result, _)| result).collect(), target);
        } else if schedule.is_stored[value.index()] && loops.result_of(value).is_none() {
            placer.place_rest(value, None);
        }
    }
    placer.done
}

struct Placer<'a> {
    schedule: &'a Schedule<'a>,
    done: Placement,
    /// The addresses of the values of which picks have placed some elements.
    scattered: FxHashMap<Value, Vec<u32>>,
    /// By stage, rows and kind, the number of the latest nest in that stage.
    open: FxHashMap<(usize, usize, NestKind), usize>,
}

impl Placer<'_> {
    fn allocate(&mut self, reals: usize) -> usize {
        self.done.passing.end += reals;
        self.done.passing.end - reals
    }

    /// Places the results of one map. On a CPU those of a row lie together, as a record.
    ///
    /// A processor follows a few streams through memory much better than one for each result.
    fn place_results(&mut self, mut results: Vec<Value>, target: Target) {
        results.retain(|result| !self.done.homes.contains_key(result));
        let rows = results.first().map_or(0, |result| self.schedule.lens[result.index()]);
        let unplaced =
            |addresses: &Vec<u32>| addresses.iter().filter(|&&address| address == UNPLACED).count();
        let is_field = |result: &Value| {
            !target.coalesces && 2 * self.scattered.get(result).map_or(rows, unplaced) > rows
        };
        let (fields, others): (Vec<Value>, Vec<Value>) = results.into_iter().partition(is_field);
        let start = self.allocate(fields.len() * rows);
        for (number, &field) in fields.iter().enumerate() {
            self.place_rest(
                field,
                Some(StridedPlace { stride: fields.len(), ..StridedPlace::in_arena(start + number) }),
            );
        }
        others.into_iter().for_each(|result| self.place_rest(result, None));
    }

    /// Gives the elements of a stored value that have no address yet theirs in `field`, or else new ones.
    fn place_rest(&mut self, value: Value, field: Option<StridedPlace>) {
        let len = self.schedule.lens[value.index()];
        let home = match self.scattered.remove(&value) {
            None if self.done.homes.contains_key(&value) => return,
            None => field.unwrap_or_else(|| StridedPlace::in_arena(self.allocate(len))).whole(len),
            Some(mut addresses) => {
                for (row, address) in addresses.iter_mut().enumerate().filter(|(_, at)| **at == UNPLACED) {
                    *address = field.map_or_else(|| self.allocate(1), |field| field.address(row)) as u32;
                }
                Stream::listed(addresses)
            }
        };
        self.write(value, home);
    }

    /// Has `value` written to `to`. The first such place of a stored value becomes its home, and others get copies.
    fn write(&mut self, value: Value, to: Stream) {
        let (Schedule { loops, is_stored, ready, .. }, mut pending) = (self.schedule, vec![(value, to)]);
        while let Some((value, to)) = pending.pop() {
            let len = to.positions.len();
            // Memory starts as zeros.
            if len == 0 || loops.is_zero(value) {
                continue;
            }
            let is_copy = self.done.homes.contains_key(&value) || self.scattered.contains_key(&value);
            let is_home = is_stored[value.index()] && !is_copy;
            self.done.homes.extend(is_home.then(|| (value, to.clone())));
            let stage = ready[value.index()] - usize::from(is_home);
            match loops.node(value).filter(|_| !is_copy).map(|Node { kind, operands }| (kind, &operands[..]))
            {
                Some((NodeKind::Concat, pieces)) => {
                    let mut end = len;
                    for &(piece, len) in pieces.iter().rev() {
                        pending.push((piece, to.select(&Run::over(end - len..end).into())));
                        end -= len;
                    }
                }
                Some((NodeKind::Pick(slots), operands)) => {
                    let rest = self.scatter(slots, operands, &to);
                    self.store(stage, rest.len(), value, to.select(&rest), NestKind::Elements(rest));
                }
                Some((NodeKind::Sum(starts), &[(terms, rows)])) => {
                    self.store(stage, rows, terms, to, NestKind::Sums(starts.clone()));
                }
                Some((NodeKind::Result(_), &[(map, _)])) => {
                    self.store(stage, len, value, to, NestKind::Map(map))
                }
                _ => self.store(stage, len, value, to, NestKind::Elements(Positions::identity(len))),
            }
        }
    }

    /// Gives the elements that a pick reads their addresses in `to`. Returns the rows that must still be copied, as
    /// their elements have another address already.
    fn scatter(&mut self, slots: &[Slot], operands: &[Vector], to: &Stream) -> Positions {
        debug_assert_eq!(to.place.buffer, ARENA, "only loop code has picks, and it runs more than once");
        let constants: Vec<_> =
            operands.iter().map(|&(operand, _)| self.schedule.constants(operand)).collect();
        // Empty for a value that has a home.
        let take = |(&(operand, len), constants): (&Vector, &Option<_>)| {
            let is_free = constants.is_none() && !self.done.homes.contains_key(&operand);
            self.scattered.remove(&operand).unwrap_or_else(|| vec![UNPLACED; if is_free { len } else { 0 }])
        };
        let mut addresses: Vec<Vec<u32>> = operands.iter().zip(&constants).map(take).collect();
        let (mut rest, mut row) = (Vec::new(), 0);
        to.positions.iter().flatten().for_each(|position| {
            let (Slot { vector, index }, address) = (slots[row], to.place.address(position));
            match (constants[vector as usize], addresses[vector as usize].get_mut(index as usize)) {
                (Some(constants), _) => self.fix(address, constants.at(index as usize)),
                (_, Some(own @ &mut UNPLACED)) => *own = address as u32,
                _ => rest.push(row as u32),
            }
            row += 1;
        });
        let placed = operands.iter().zip(addresses).filter(|(_, addresses)| !addresses.is_empty());
        self.scattered.extend(placed.map(|(&(operand, _), addresses)| (operand, addresses)));
        Positions::from_table(rest)
    }

    fn fix(&mut self, address: usize, number: f64) {
        let fixed = &mut self.done.fixed;
        if fixed.capacity() <= address {
            fixed.reserve(self.done.passing.end - fixed.len());
            memory::prefer_huge_pages(fixed);
        }
        fixed.resize(fixed.len().max(address + 1), 0.0);
        fixed[address] = number;
    }

    /// Adds a store to the latest nest of its sort, or to a new one.
    fn store(&mut self, stage: usize, rows: usize, value: Value, to: Stream, kind: NestKind) {
        if to.positions.len() == 0 {
            return;
        }
        let most = if matches!(kind, NestKind::Map(_)) { usize::MAX } else { MOST_STORES };
        let nests = self.done.nests.entry(stage).or_default();
        let number = self.open.entry((stage, rows, kind.clone())).or_insert(nests.len());
        if nests.get(*number).is_none_or(|nest| nest.stores.len() == most) {
            *number = nests.len();
            nests.push(Nest { stage, rows, kind, stores: Vec::new() });
        }
        nests[*number].stores.push((value, to));
    }
}
