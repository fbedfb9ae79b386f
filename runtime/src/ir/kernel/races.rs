//! Follows every number that a program reads and writes, to show that no order of its rows changes the results.

use std::ops::Range;

use super::{Access, Buffer, Kernel, Phase, Program, Rows};

/// The rows that may run at the same time: a whole kernel, or a portion. They are numbered from 1 as they run.
struct Batch<'a> {
    number: u32,
    /// The first batches of its phase and of its chain.
    phase: u32,
    chain: u32,
    kernel: &'a Kernel,
    /// `None` for all.
    runs: Option<Range<usize>>,
}

impl Program {
    /// Fails if two rows could touch one place at the same time, and one of them writes it.
    pub(super) fn check_races(&self) -> Result<(), &'static str> {
        let (mut writers, mut readers) = (self.blank_stamps(), self.blank_stamps());
        for batch in self.batches() {
            let is_rival = |other: u32| (batch.phase..batch.chain).contains(&other);
            for (output, place) in batch.stored() {
                let writer = std::mem::replace(&mut writers[output][place], batch.number);
                if writer == batch.number || is_rival(writer) {
                    return Err("writes a place twice");
                }
                if is_rival(readers[output][place]) {
                    return Err("writes a place that another chain reads");
                }
            }
            for (output, place) in batch.loaded() {
                if writers[output][place] == batch.number || is_rival(writers[output][place]) {
                    return Err("reads a place before it is written");
                }
                let reader = &mut readers[output][place];
                *reader = if *reader < batch.phase { batch.number } else { *reader };
            }
        }
        Ok(())
    }

    /// Fails if a kernel reads a place before it is written, or writes one again that no chain of its own has written.
    ///
    /// That is more than devices need. It holds because lowering uses memory twice only within a chain.
    pub fn check_single_assignment(&self) -> Result<(), &'static str> {
        let mut first_writers = self.blank_stamps();
        for batch in self.batches() {
            for (output, place) in batch.stored() {
                match &mut first_writers[output][place] {
                    first @ 0 => *first = batch.number,
                    first if (batch.chain..batch.number).contains(first) => {}
                    _ => return Err("writes a place twice"),
                }
            }
        }
        let is_early = |batch: Batch<'_>| {
            batch.loaded().any(|(output, place)| first_writers[output][place] >= batch.number)
        };
        if self.batches().into_iter().any(is_early) {
            Err("reads a place before it is written")
        } else {
            Ok(())
        }
    }

    /// For each place in the outputs, room for the number of a batch.
    fn blank_stamps(&self) -> Vec<Vec<u32>> {
        self.outputs.iter().map(|&length| vec![0; length]).collect()
    }

    fn batches(&self) -> Vec<Batch<'_>> {
        let mut batches = Vec::new();
        for phase in self.phases() {
            let first = batches.len() as u32 + 1;
            let mut chain = |portions: &mut dyn Iterator<Item = (usize, Option<Range<usize>>)>| {
                let chain = batches.len() as u32 + 1;
                batches.extend(portions.zip(chain..).map(|((kernel, runs), number)| Batch {
                    number,
                    phase: first,
                    chain,
                    kernel: &self.kernels[kernel],
                    runs,
                }));
            };
            match phase {
                Phase::Kernel(number) => chain(&mut [(number, None)].into_iter()),
                Phase::Fused(fusion) => fusion.chains.iter().for_each(|portions| {
                    chain(&mut portions.iter().map(|portion| (portion.kernel, Some(portion.runs.clone()))));
                }),
            }
        }
        batches
    }
}

impl Batch<'_> {
    fn loaded(&self) -> impl Iterator<Item = (usize, usize)> {
        self.kernel.loads.iter().flat_map(|load| self.places(load, false))
    }

    fn stored(&self) -> impl Iterator<Item = (usize, usize)> {
        let by_run = matches!(self.kernel.rows, Rows::Segments(_));
        self.kernel.stores.iter().flat_map(move |(_, store)| self.places(store, by_run))
    }

    /// Where an access that is in bounds goes among the outputs.
    fn places(&self, access: &Access, by_run: bool) -> impl Iterator<Item = (usize, usize)> {
        let (Kernel { rows, indices, .. }, starts) = (self.kernel, self.kernel.rows.table());
        let (output, runs) = match access.buffer {
            Buffer::Output(output) => (
                output,
                self.runs
                    .clone()
                    .unwrap_or(0..if let Rows::Count(_) = rows { 1 } else { starts.len().saturating_sub(1) }),
            ),
            Buffer::Input(_) => (0, 0..0),
        };
        runs.flat_map(move |run| {
            let own = match rows {
                _ if by_run => run..run + 1,
                Rows::Count(count) => 0..*count,
                Rows::Tiles(_) | Rows::Segments(_) => starts[run] as usize..starts[run + 1] as usize,
            };
            own.clone().map(move |row| {
                (output, (access.offset + indices[access.index].at(run, own.start, row)) as usize)
            })
        })
    }
}
