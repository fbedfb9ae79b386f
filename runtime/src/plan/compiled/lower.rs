//! Takes a tape through the passes, up to the slots of its results.

use std::collections::BTreeMap;

use super::chain::{self, Entries};
use super::cones::Cones;
use super::flow::{Flow, Slot};
use super::group;
use super::known::{Known, Knowns, Partial};
use super::shape::{NOWHERE, Shapes};
use super::sums::{Summand, Sums};
use super::survey::{Facts, survey};
use super::tasks::Tasks;
use crate::base::limits::COMPILED_NUMBERS;
use crate::base::{Error, Site};
use crate::trace::{OpTape, TraceNode};

pub(super) struct Lowered {
    pub(super) flow: Flow,
    pub(super) values: Vec<Slot>,
    pub(super) entries: Entries,
    /// For each place in the source that has checks, how many of them fail.
    pub(super) failures: Vec<(Site, Slot)>,
}

/// `inputs` has the first column of each input.
pub(super) fn lower(
    tape: OpTape,
    outputs: &[TraceNode],
    inputs: &[usize],
    coalesces: bool,
) -> Result<Lowered, Error> {
    let mut facts =
        survey(&tape, outputs.iter().copied().chain(tape.checks.iter().map(|check| check.failure)));
    let sums = Sums::find(&tape, &mut facts);
    let tasks = tracing::info_span!("cut").in_scope(|| Tasks::new(&Cones::new(&tape, &facts, &sums), &facts));

    let (mut flow, mut knowns) =
        (Flow::new(tape.parameters, tape.single, coalesces), Knowns::new(tape.inputs));
    let places =
        tape.entries.iter().map(|entry| entry.constant().map_or(NOWHERE, |value| flow.constant(value).0));
    let mut shapes = Shapes::new(&tape, &facts, inputs, places.collect());
    let differentiating = tracing::info_span!("differentiate").entered();
    for level in &tasks.levels {
        level.tasks.iter().for_each(|&task| shapes.add(tasks.results.get(task), &knowns));
        for (shape, tasks) in shapes.take() {
            group::build(&shape, tasks, &mut flow, &mut knowns, |node, known| {
                shapes.places[node as usize] = known
            })?;
        }
        for (end, span) in level.sums.iter().map(|&sum| &sums.sums[sum as usize]) {
            let mut memory = Memory {
                tape: &tape,
                facts: &facts,
                places: &shapes.places,
                flow: &mut flow,
                knowns: &mut knowns,
            };
            shapes.places[*end] = memory.sum(&sums.summands[span.clone()], facts[*end]);
            COMPILED_NUMBERS.check(flow.size().max(knowns.size()))?;
        }
    }

    let mut memory =
        Memory { tape: &tape, facts: &facts, places: &shapes.places, flow: &mut flow, knowns: &mut knowns };
    let mut known = |node| memory.known(Summand { node, negated: false });
    let outputs: Vec<Known> = outputs.iter().map(|&node| known(node)).collect();
    let checks: Vec<(Site, Known)> =
        tape.checks.iter().map(|check| (check.site, known(check.failure))).collect();
    drop((shapes, differentiating));
    drop((tape, facts, tasks));

    let mut by_site: BTreeMap<Site, (usize, Vec<(Slot, Slot)>)> = BTreeMap::new();
    for (order, (site, failure)) in checks.into_iter().enumerate() {
        by_site.entry(site).or_insert((order, Vec::new())).1.push((Slot::ONE, knowns.value(failure)));
    }
    // What follows a decision that has flipped means nothing, so the earliest is the one to report.
    let mut by_site: Vec<_> = by_site.into_iter().collect();
    by_site.sort_unstable_by_key(|&(_, (order, _))| order);
    let failures = by_site.into_iter().map(|(site, (_, terms))| (site, flow.sum(&terms))).collect();
    let entries =
        tracing::info_span!("assemble").in_scope(|| chain::entries(&outputs, &knowns, &mut flow))?;
    Ok(Lowered {
        values: outputs.iter().map(|&output| knowns.value(output)).collect(),
        flow,
        entries,
        failures,
    })
}

/// Finds the nodes that are in memory by now.
struct Memory<'a> {
    tape: &'a OpTape,
    facts: &'a [Facts],
    places: &'a [u32],
    flow: &'a mut Flow,
    knowns: &'a mut Knowns,
}

impl Memory<'_> {
    /// A node that is wanted with both signs has two known values in a row.
    fn known(&mut self, Summand { node, negated }: Summand) -> Known {
        match self.tape.entries[node.index()].constant() {
            Some(value) => self.knowns.push(
                self.flow.constant(if negated { -value } else { value }),
                [].into_iter(),
                false,
            ),
            None => self.places[node.index()] + u32::from(negated && self.facts[node.index()].stored()[0]),
        }
    }

    /// Adds the known values of a sum, and returns the first.
    fn sum(&mut self, summands: &[Summand], facts: Facts) -> Known {
        let summands: Vec<Known> = summands.iter().map(|&summand| self.known(summand)).collect();
        let terms: Vec<_> = summands.iter().map(|&summand| (Slot::ONE, self.knowns.value(summand))).collect();
        let varying = summands.into_iter().filter(|&summand| !self.knowns.partials(summand).is_empty());
        let partials: Vec<_> =
            varying.map(|summand| Partial { key: self.knowns.key(summand), slot: Slot::ONE }).collect();
        let is_varying = !partials.is_empty();
        let sum = self.knowns.push(self.flow.sum(&terms), partials.into_iter(), true);
        if !facts.wanted[1] {
            return sum;
        }
        let minus = self.flow.constant(-1.0);
        let partial = is_varying.then_some(Partial { key: self.knowns.key(sum), slot: minus });
        let negated =
            self.knowns.push(self.flow.sum(&[(minus, self.knowns.value(sum))]), partial.into_iter(), true);
        if facts.stored()[0] { sum } else { negated }
    }
}
