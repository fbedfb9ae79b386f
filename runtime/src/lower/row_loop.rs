//! A loop whose code and addresses are known. Its rows can still be reordered or divided before it becomes kernels.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::pool::ConstantPool;
use super::tile::{self, Stream};
use super::{ARENA, Target};
use crate::ir::{Body, Kernel, Positions, Value};

/// Sums are ordered by length among so many neighbors, so that the processor can predict their loops.
const WINDOW: usize = 1024;

/// What a load of the body reads.
#[derive(Clone)]
pub(super) enum Load {
    Memory(Stream),
    /// These go to the pool once the order of the rows is known.
    Constants(Vec<f64>),
}

/// The loads of a body that is being written. Equal streams are loaded once.
#[derive(Default)]
pub(super) struct LoadList {
    pub(super) loads: Vec<Load>,
    numbers: FxHashMap<Stream, usize>,
}

pub(super) struct RowLoop {
    pub(super) stage: usize,
    pub(super) body: Body,
    pub(super) loads: Vec<Load>,
    pub(super) stores: Vec<(Value, Stream)>,
    /// If it sums, each of its rows is one sum, and the body runs for each *term*. These say where a row's terms start.
    pub(super) sums: Option<Positions>,
}

impl Load {
    pub(super) fn select(&self, terms: &Positions) -> Self {
        match self {
            Self::Memory(stream) => Self::Memory(stream.select(terms)),
            Self::Constants(numbers) => Self::Constants(terms.map(|at| at.map_or(0.0, |at| numbers[at]))),
        }
    }
}

impl LoadList {
    pub(super) fn add(&mut self, body: &mut Body, load: Load) -> Value {
        let number = match &load {
            Load::Memory(stream) => *self.numbers.entry(stream.clone()).or_insert(self.loads.len()),
            Load::Constants(_) => self.loads.len(),
        };
        self.loads.extend((number == self.loads.len()).then_some(load));
        body.load(number)
    }
}

impl RowLoop {
    pub(super) fn rows(&self) -> usize {
        self.stores[0].1.positions.len()
    }

    /// The loads that are not of its own constants.
    pub(super) fn reads(&self) -> impl Iterator<Item = &Stream> + Clone {
        self.loads.iter().filter_map(|load| if let Load::Memory(stream) = load { Some(stream) } else { None })
    }

    pub(super) fn streams(&self) -> impl Iterator<Item = &Stream> + Clone {
        self.reads().chain(self.stores.iter().map(|(_, store)| store))
    }

    pub(super) fn streams_mut(&mut self) -> impl Iterator<Item = &mut Stream> {
        let reads = self
            .loads
            .iter_mut()
            .filter_map(|load| if let Load::Memory(own) = load { Some(own) } else { None });
        reads.chain(self.stores.iter_mut().map(|(_, store)| store))
    }

    /// Given something for each row, that of each term.
    pub(super) fn for_each_term(&self, of_rows: &[u32]) -> Vec<u32> {
        let Some(starts) = self.sums.as_ref().map(Positions::to_table) else { return of_rows.to_vec() };
        let mut of_terms = Vec::with_capacity(starts[of_rows.len()] as usize);
        starts[1..].iter().zip(of_rows).for_each(|(&end, &own)| of_terms.resize(end as usize, own));
        of_terms
    }

    /// The loop of these `rows`.
    pub(super) fn select(&self, rows: &Positions) -> Self {
        let (terms, sums) = self.sums.as_ref().map(|starts| starts.with_spans_in(rows)).unzip();
        Self {
            stage: self.stage,
            body: self.body.clone(),
            loads: self.loads.iter().map(|load| load.select(terms.as_ref().unwrap_or(rows))).collect(),
            stores: self.stores.iter().map(|(value, store)| (*value, store.select(rows))).collect(),
            sums,
        }
    }

    /// Kernels that each run to their end.
    pub(super) fn kernels(self, pool: &mut ConstantPool, target: Target) -> Vec<Kernel> {
        let own = self.order_of_sums(pool, target).map(|order| self.select(&order)).unwrap_or(self);
        let loads = pooled(own.loads, pool);
        match own.sums {
            Some(starts) => vec![tile::summing(own.body, &starts, &loads, &own.stores)],
            None => tile::kernels(&own.body, &loads, &own.stores),
        }
    }

    /// Kernels that can stop at the rows `cuts`, which go from 0 to the end. Each comes with its runs at those cuts.
    pub(super) fn kernels_with_cuts(
        self,
        pool: &mut ConstantPool,
        cuts: Vec<usize>,
    ) -> Vec<(Kernel, Vec<usize>)> {
        let loads = pooled(self.loads, pool);
        match self.sums {
            Some(starts) => vec![(tile::summing(self.body, &starts, &loads, &self.stores), cuts)],
            None => tile::kernels_with_cuts(&self.body, &loads, &self.stores, &cuts),
        }
    }

    /// A better order for sums whose terms all come through tables, which costs nothing there.
    fn order_of_sums(&self, pool: &ConstantPool, target: Target) -> Option<Positions> {
        let (starts, first) = (self.sums.as_ref()?, self.reads().find(|stream| stream.positions.is_table())?);
        if self.reads().any(|stream| stream.positions.as_run().is_some_and(|run| run.stride != 0)) {
            return None;
        }
        let (starts, terms, pool) = (starts.to_table(), first.positions.to_table(), pool.start());
        let span = |sum: u32| starts[sum as usize] as usize..starts[sum as usize + 1] as usize;
        let mut order: Vec<u32> = (0..starts.len() as u32 - 1).collect();
        if !target.coalesces {
            // Sums that read the same records run together, so that each record is fetched about once.
            let is_record = |&&at: &&u32| {
                first.place.buffer != pool.buffer || first.place.address(at as usize) < pool.offset
            };
            order.sort_by_cached_key(|&sum| {
                terms[span(sum)].iter().filter(is_record).max().map_or(0, |&at| at)
            });
        }
        order.chunks_mut(WINDOW).for_each(|window| window.sort_by_key(|&sum| span(sum).len()));
        Some(Positions::from_table(order))
    }
}

/// One of so many rows, away from the very middle, where a grid's lines or two fields may meet.
pub(super) fn typical_row(rows: usize) -> usize {
    rows * 3 / 7
}

/// Whether a pass can afford to list all that `loops` read of the arena, whose outputs end where `passing` starts.
///
/// Regular streams take next to no memory, and may read each number thousands of times.
pub(super) fn are_read_sparingly(loops: &[RowLoop], passing: &Range<usize>) -> bool {
    /// In all, and for each number in the arena.
    const MOST_READS: usize = 1 << 27;
    const MOST_READS_OF_EACH: usize = 16;
    let reads = |each: &RowLoop| {
        let terms = each.sums.as_ref().and_then(|starts| starts.at(each.rows())).unwrap_or(each.rows());
        terms * each.reads().filter(|read| read.place.buffer == ARENA).count().max(1)
    };
    loops.iter().map(reads).sum::<usize>() <= MOST_READS.min(passing.end.saturating_mul(MOST_READS_OF_EACH))
}

fn pooled(loads: Vec<Load>, pool: &mut ConstantPool) -> Vec<Stream> {
    let stream = |load| match load {
        Load::Memory(stream) => stream,
        Load::Constants(numbers) => pool.stream(numbers),
    };
    loads.into_iter().map(stream).collect()
}
