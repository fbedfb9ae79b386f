//! Re-rolling: recovers loops from a tape, on which the user's loops are unrolled.
//!
//! It looks for pieces of the tape that do the same operations on other numbers, and makes one map of each such group.
//! The user's own loops play no part, so it does not matter how they are written.
//!
//! The passes are `analysis`, `sums`, `cones`, `iterations` and `grouping`, in this order.

mod analysis;
mod cones;
mod grouping;
mod iterations;
mod lists;
mod matching;
mod partition;
mod sums;
mod template;

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::{CheckKind, EntryKind, OpTape, TraceNode};
use crate::base::{Error, Site};
use crate::ir::{Builder, Layout, Loops, Precision, Slot, Vector};
use analysis::{NodeInfo, analyze};
use cones::Cones;
use grouping::Grouper;
use iterations::Iterations;
use sums::{Summand, Sums};

/// A function in the loop IR.
pub(crate) struct Rerolled {
    pub(crate) loops: Loops,
    /// The inputs. The parameters, end to end, are one more after them.
    pub(crate) inputs: Vec<Vector>,
    pub(crate) value: Vector,
    /// For each of `sites`, how many of the tape's checks there fail.
    pub(crate) failures: Vector,
    /// The sites of the checks, in the order of their first checks. Checks after one that has failed are meaningless.
    pub(crate) sites: Vec<(Site, CheckKind)>,
}

/// Turns a tape into loops. `lengths` has the number of reals in each input. With `coalesces`, rows are ordered for a
/// GPU. For `loads_zeros` see [`Builder`].
pub(crate) fn reroll(
    mut tape: OpTape,
    outputs: &[TraceNode],
    lengths: &[usize],
    coalesces: bool,
    loads_zeros: bool,
) -> Result<Rerolled, Error> {
    let _span = tracing::info_span!("cut").entered();
    let mut scratch = tape.take_scratch();
    let info: &mut [NodeInfo] = bytemuck::cast_slice_mut(&mut scratch.0);
    let (places, marks) = bytemuck::cast_slice_mut(&mut scratch.1).split_at_mut(info.len());
    analyze(&tape, outputs.iter().copied().chain(tape.checks.iter().map(|check| check.failure)), info);
    let sums = Sums::find(&tape, info);
    let iterations = Iterations::new(&Cones::new(&tape, info, &sums, places), info);

    let mut loops = Loops::with_lookups(tape.lookups.clone());
    loops.routines.clone_from(&tape.calls.routines);
    let input = |(number, &len)| (loops.input(number, Layout::reals_of(len))[0], len);
    let inputs: Vec<Vector> = lengths.iter().chain([&tape.parameters]).enumerate().map(input).collect();
    let mut memory = StoredNodes::new(&tape, info, &inputs, places);
    memory.builder.loads_zeros = loads_zeros;
    let mut grouper = Grouper::new(marks);
    for level in &iterations.levels {
        level
            .iterations
            .iter()
            .try_for_each(|&iteration| grouper.add(iterations.results.get(iteration), &memory))?;
        for group in grouper.take() {
            group.emit(&mut memory, coalesces)?;
        }
        for (end, span) in level.sums.iter().map(|&sum| &sums.sums[sum as usize]) {
            memory.sum(*end, &sums.summands[span.clone()]);
        }
    }

    let value = outputs.iter().map(|&node| memory.summand(Summand { node, negated: false })).collect();
    let (sites, failures) = memory.count_failures();
    let results = memory.builder.finish(&mut loops, vec![value, failures]);
    loops.check("re-rolling", &[results[0].0, results[1].0])?;
    Ok(Rerolled { loops, inputs, value: results[0], failures: results[1], sites })
}

/// The nodes of a tape that the loops so far have stored, and their slots.
struct StoredNodes<'a> {
    tape: &'a OpTape,
    info: &'a [NodeInfo],
    builder: Builder,
    /// For each node that has a slot, where that is in `slots`. With both signs, it has two in a row.
    places: &'a mut [u32],
    slots: Vec<Slot>,
}

impl<'a> StoredNodes<'a> {
    const NOWHERE: u32 = u32::MAX;

    /// Starts with slots for the tape's inputs, parameters and constants.
    fn new(tape: &'a OpTape, info: &'a [NodeInfo], inputs: &[Vector], places: &'a mut [u32]) -> Self {
        let mut builder = Builder::new(if tape.single { Precision::Single } else { Precision::Double });
        let mut slots = vec![Slot::ZERO];
        for &(input, len) in inputs {
            let column = builder.import((input, len));
            slots.extend((0..len).map(|index| column.at(index)));
        }
        let (leaves, others) = places.split_at_mut(slots.len());
        leaves.iter_mut().zip(0..).for_each(|(place, number)| *place = number);
        others.fill(Self::NOWHERE);
        for &node in &tape.constant_nodes {
            places[node.index()] = slots.len() as u32;
            slots.extend(tape.entries[node.index()].constant().map(|number| builder.constant(number)));
        }
        Self { tape, info, builder, places, slots }
    }

    /// The argument of [`TemplateOp::Load`](template::TemplateOp::Load) and the slot for a node that iterations load.
    /// `None` if they compute it.
    #[inline(always)]
    fn load(&self, node: usize) -> Option<(u16, Slot)> {
        let slot = self.slots.get(self.places[node] as usize).copied().or_else(|| self.slot_in_call(node))?;
        if node <= self.tape.inputs + self.tape.parameters {
            return Some((slot.vector as u16, slot));
        }
        (!self.info[node].is_repeated()).then_some((0, slot))
    }

    /// Whether iterations load the result of an operation, rather than compute it.
    #[inline(always)]
    fn is_loaded(&self, node: usize) -> bool {
        self.places[node] != Self::NOWHERE && !self.info[node].is_repeated()
    }

    /// The slot of `node`, if it is a result of a call that has been stored.
    #[inline]
    fn slot_in_call(&self, node: usize) -> Option<Slot> {
        let entry = Some(&self.tape.entries[node]).filter(|entry| entry.kind == EntryKind::CallResult)?;
        let first =
            Some(self.places[entry.arguments()[0].index()]).filter(|&first| first != Self::NOWHERE)?;
        Some(self.slots[first as usize + usize::from(entry.call_numbers()[1])])
    }

    /// Gives `node` a slot for each of the signs that it is stored with.
    #[inline]
    fn store(&mut self, node: usize, slots: impl IntoIterator<Item = Slot>) {
        self.places[node] = self.slots.len() as u32;
        self.slots.extend(slots);
    }

    fn summand(&mut self, Summand { node, negated }: Summand) -> Slot {
        if !node.varies()
            && let Some(number) = self.tape.entries[node.index()].constant()
        {
            return self.builder.constant(if negated { -number } else { number });
        }
        let is_second = negated && self.info[node.index()].stored()[0];
        self.slots[self.places[node.index()] as usize + usize::from(is_second)]
    }

    /// Stores the node `end` as the sum of `summands`.
    fn sum(&mut self, end: usize, summands: &[Summand]) {
        let terms: SmallVec<[_; 16]> =
            summands.iter().map(|&summand| (Slot::ONE, self.summand(summand))).collect();
        let (sum, [is_plain, is_negated]) = (self.builder.sum(&terms), self.info[end].stored());
        let negated = is_negated.then(|| {
            let minus = self.builder.constant(-1.0);
            self.builder.sum(&[(minus, sum)])
        });
        self.store(end, is_plain.then_some(sum).into_iter().chain(negated));
    }

    /// The places in the source that have checks, and for each the sum of their failures.
    fn count_failures(&mut self) -> (Vec<(Site, CheckKind)>, Vec<Slot>) {
        let (mut numbers, mut sites) = (BTreeMap::new(), Vec::<(_, Vec<(Slot, Slot)>)>::new());
        for check in &self.tape.checks {
            let number = *numbers.entry(check.site).or_insert_with(|| {
                sites.push(((check.site, check.kind), Vec::new()));
                sites.len() - 1
            });
            let known = sites[number].0.1;
            if known == CheckKind::CallStatus || (check.kind.is_decision() && !known.is_decision()) {
                sites[number].0.1 = check.kind;
            }
            sites[number].1.push((Slot::ONE, self.summand(Summand { node: check.failure, negated: false })));
        }
        sites.into_iter().map(|(site, terms)| (site, self.builder.sum(&terms))).unzip()
    }
}
