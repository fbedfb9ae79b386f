//! Gives every slot an address in one buffer, and turns jobs and sums into kernels.
//!
//! The results lie first, and a slot that is a result has its address there. So a kernel writes an entry of
//! the Jacobian straight to its place, and one that never changes is written only at the start.

use rustc_hash::FxHashMap;

use super::flow::{Flow, Job, Read, Segments, Slot};
use crate::base::Error;
use crate::base::limits::COMPILED_NUMBERS;
use crate::ir::{Body, Buffer, Kernel, Stream};
use crate::ops::{Op, Real};

const MEMORY: Buffer = Buffer::Output(0);
const UNPLACED: u32 = u32::MAX;
/// Sums are reordered by length among so many neighbors, so that the processor can predict their loops.
const WINDOW: usize = 1024;

pub(super) struct Emitted<T> {
    /// By stage.
    pub(super) stages: Vec<Vec<Kernel>>,
    /// The results and the parameters that the buffer starts with, and the constants that it ends with.
    pub(super) image: [Vec<T>; 2],
    pub(super) length: usize,
}

struct Emitter<'a, T> {
    flow: &'a Flow,
    addresses: Vec<u32>,
    /// Constants come after all variables.
    first_constant: usize,
    constants: Vec<T>,
    shared_constants: FxHashMap<u64, u32>,
}

/// The buffer starts with `results`, and then has `parameters`, which are the first slots.
pub(super) fn emit<T: Real>(
    mut flow: Flow,
    results: &[Slot],
    parameters: &[f64],
) -> Result<Emitted<T>, Error> {
    COMPILED_NUMBERS.check(flow.size() + results.len())?;
    let mut addresses = vec![UNPLACED; flow.series.len()];
    addresses
        .iter_mut()
        .zip(results.len() as u32..)
        .take(parameters.len())
        .for_each(|(address, place)| *address = place);
    let mut image = Vec::with_capacity(results.len() + parameters.len());
    for (&slot, place) in results.iter().zip(0..) {
        image.push(T::of(flow.value(slot).unwrap_or_default()));
        match slot.variable() {
            Some(slot) if addresses[slot] == UNPLACED => addresses[slot] = place,
            Some(_) => {
                flow.segment(&[(Slot::ONE, slot)]);
                addresses.push(place);
            }
            None => {}
        }
    }
    image.extend(parameters.iter().map(|&value| T::of(value)));
    let mut end = image.len();
    for job in flow.stages.iter().flat_map(|stage| &stage.jobs).filter(|_| !flow.coalesces) {
        end = place_records(job, &mut addresses, end);
        COMPILED_NUMBERS.check(end)?;
    }
    for address in addresses.iter_mut().filter(|address| **address == UNPLACED) {
        *address = end as u32;
        end += 1;
    }

    let stages = std::mem::take(&mut flow.stages);
    let mut emitter = Emitter {
        flow: &flow,
        addresses,
        first_constant: end,
        constants: Vec::new(),
        shared_constants: FxHashMap::default(),
    };
    let mut kernels = Vec::new();
    for stage in stages {
        let mut own: Vec<Kernel> = stage.jobs.into_iter().flat_map(|job| emitter.job(job)).collect();
        own.extend(
            stage
                .segments
                .iter()
                .filter(|segments| !segments.sums.is_empty())
                .map(|segments| emitter.sums(segments)),
        );
        kernels.push(own);
    }
    let length = end + emitter.constants.len();
    COMPILED_NUMBERS.check(length)?;
    Ok(Emitted { stages: kernels, image: [image, emitter.constants], length })
}

/// Puts each row's intermediate results together from `start` on, and returns their end.
///
/// A processor follows a few streams through memory much better than one for each result.
fn place_records(job: &Job, addresses: &mut [u32], start: usize) -> usize {
    let is_mostly_unplaced = |&first: &usize| {
        2 * addresses[first..][..job.rows].iter().filter(|&&address| address == UNPLACED).count() > job.rows
    };
    let fields: Vec<usize> =
        job.stores.iter().map(|(_, first)| first.0 as usize).filter(is_mostly_unplaced).collect();
    for (field, &first) in fields.iter().enumerate() {
        let places = (start + field..).step_by(fields.len());
        for (address, place) in
            addresses[first..][..job.rows].iter_mut().zip(places).filter(|(address, _)| **address == UNPLACED)
        {
            *address = place as u32;
        }
    }
    start + fields.len() * job.rows
}

impl<T: Real> Emitter<'_, T> {
    fn push_constant(&mut self, value: f64) -> u32 {
        self.constants.push(T::of(value));
        (self.first_constant + self.constants.len() - 1) as u32
    }

    /// A stream of nothing but constants gets copies of its own, which lie in its order.
    fn stream(&mut self, slots: impl Iterator<Item = Slot> + Clone) -> Stream {
        let is_mixed = slots.clone().any(|slot| slot.variable().is_some());
        let address = |slot: Slot| match self.flow.value(slot) {
            None => self.addresses[slot.0 as usize],
            Some(value) if !is_mixed => self.push_constant(value),
            Some(value) => self.shared_constants.get(&value.to_bits()).copied().unwrap_or_else(|| {
                let address = self.push_constant(value);
                self.shared_constants.insert(value.to_bits(), address);
                address
            }),
        };
        Stream { buffer: MEMORY, positions: slots.map(address).collect() }
    }

    fn job(&mut self, Job { rows, body, reads, stores }: Job) -> Vec<Kernel> {
        let load = |read| match read {
            Read::Input(input, positions) => Stream { buffer: Buffer::Input(input), positions },
            Read::Slots(slots) => self.stream(slots.iter().copied()),
        };
        let loads: Vec<Stream> = reads.into_iter().map(load).collect();
        let store = |(value, first): (_, Slot)| {
            (value, Stream { buffer: MEMORY, positions: self.addresses[first.0 as usize..][..rows].to_vec() })
        };
        Kernel::over(&body, &loads, &stores.into_iter().map(store).collect::<Vec<_>>())
    }

    fn sums(&mut self, Segments { ends, terms, weights, sums }: &Segments) -> Kernel {
        let span =
            |sum: usize| sum.checked_sub(1).map_or(0, |before| ends[before] as usize)..ends[sum] as usize;
        let mut order: Vec<usize> = (0..sums.len()).collect();
        if !self.flow.coalesces {
            // Sums that read the same records run together, so that each record is fetched about once.
            let address = |slot: &Slot| Some(self.addresses[slot.variable()?]);
            order.sort_by_cached_key(|&sum| terms[span(sum)].iter().filter_map(address).max());
        }
        order.chunks_mut(WINDOW).for_each(|window| window.sort_by_key(|&sum| span(sum).len()));
        let starts = std::iter::once(0).chain(order.iter().scan(0, |end, &sum| {
            *end += span(sum).len() as u32;
            Some(*end)
        }));

        let mut body = Body::default();
        let factors = [terms, weights].into_iter().filter(|factor| !factor.is_empty());
        let loads: Vec<Stream> = factors
            .map(|factor| self.stream(order.iter().flat_map(|&sum| &factor[span(sum)]).copied()))
            .collect();
        let factors: Vec<_> = (0..loads.len()).map(|load| body.load(load)).collect();
        let term = if weights.is_empty() { factors[0] } else { body.apply(Op::STRONG_MUL, &factors) };
        let store = self.stream(order.iter().map(|&sum| sums[sum]));
        Kernel::summing(body, starts.collect(), &loads, &[(term, store)])
    }
}
