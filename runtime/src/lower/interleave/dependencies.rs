//! Finds which rows read what other rows have written. The rows of all loops are numbered in one sequence.

use std::ops::Range;

use super::{FEWEST_ROWS, SHORTEST_STRETCH};
use crate::lower::row_loop::{RowLoop, are_read_sparingly, typical_row};
use crate::lower::tile::Stream;
use crate::lower::{ARENA, Target};

/// If fewer numbers pass between the loops, they stay in the first cache anyway.
const FEWEST_NUMBERS: usize = 4096;
/// With more, the new addresses might not fit 32 bits.
const MOST_NUMBERS: usize = 1 << 30;

/// The row `reader` loads what the row `writer` stores.
#[derive(Clone, Copy)]
pub(super) struct Dependency {
    pub(super) reader: u32,
    pub(super) writer: u32,
}

pub(super) struct LoopTraits {
    pub(super) rows: Range<usize>,
    /// Its rows are the readers in this part of the list.
    reads: Range<usize>,
    /// Whether it may be cut into tiles. One with calls is not, so that no call sees what a failed one left.
    pub(super) is_divisible: bool,
    /// The numbers that each row passes to later loops.
    pub(super) fields: usize,
    /// Whether it goes through inputs or outputs by strides, which another order of its rows would turn into tables.
    pub(super) keeps_order: bool,
    /// How many more numbers are read from its rows one by one than in any other way.
    pub(super) sequential_reads: isize,
}

pub(super) struct Dependencies {
    pub(super) loops: Vec<LoopTraits>,
    pub(super) all: Vec<Dependency>,
}

/// Whether most of `stream` lies behind the outputs, which end at `outputs`.
pub(super) fn is_passed(stream: &Stream, outputs: usize) -> bool {
    const SAMPLE: usize = 15;
    let (address, rows) = (stream.addresses(), stream.positions.len());
    let behind = (0..SAMPLE).filter(|k| rows > 0 && address(k * rows / SAMPLE) >= outputs);
    stream.place.buffer == ARENA && 2 * behind.count() > SAMPLE
}

impl LoopTraits {
    fn new(each: &RowLoop, first: usize, passing: &Range<usize>) -> Self {
        let passes = |stream: &&Stream| is_passed(stream, passing.start);
        let is_strided = |stream: &&Stream| {
            let mut runs = stream.positions.runs();
            runs.len() * SHORTEST_STRETCH <= stream.positions.len() && runs.any(|(_, run)| run.stride != 0)
        };
        let is_large = each.rows() >= FEWEST_ROWS;
        let kept = || each.streams().filter(|stream| !passes(stream));
        let keeps_order = match each.sums {
            Some(_) => each.reads().any(|stream| is_strided(&stream)),
            None => 4 * kept().filter(is_strided).count() > kept().count(),
        };
        Self {
            rows: first..first + each.rows(),
            reads: 0..0,
            is_divisible: is_large && !each.body.has_calls(),
            fields: if is_large {
                each.stores.iter().map(|(_, store)| store).filter(passes).count()
            } else {
                0
            },
            keeps_order: is_large && keeps_order,
            sequential_reads: 0,
        }
    }

    /// The numbers that it passes to later loops, if it may be cut into tiles.
    pub(super) fn weight(&self) -> usize {
        usize::from(self.is_divisible) * self.fields * self.rows.len()
    }
}

impl Dependencies {
    /// `None` if there is too little to gain.
    pub(super) fn new(loops: &[RowLoop], passing: Range<usize>, target: Target) -> Option<Self> {
        if target.runs_once
            || !(FEWEST_NUMBERS..MOST_NUMBERS).contains(&passing.len())
            || passing.end > 2 * MOST_NUMBERS
        {
            return None;
        }
        if !are_read_sparingly(loops, &passing) {
            return None;
        }
        let mut traits: Vec<LoopTraits> = Vec::new();
        for each in loops {
            traits.push(LoopTraits::new(each, traits.last().map_or(0, |last| last.rows.end), &passing));
        }
        let mut own = Self { loops: traits, all: Vec::new() };
        // Most of what passes must be from large loops, or finding the dependencies would cost more than it gains.
        (own.weight() >= FEWEST_NUMBERS.max(passing.len() / 2) && own.rows() < MOST_NUMBERS).then(|| {
            own.find(loops, passing.end);
            own
        })
    }

    pub(super) fn rows(&self) -> usize {
        self.loops.last().map_or(0, |last| last.rows.end)
    }

    pub(super) fn weight(&self) -> usize {
        self.loops.iter().map(LoopTraits::weight).sum()
    }

    /// Those in which a row of this loop is the reader.
    pub(super) fn of(&self, reader: &LoopTraits) -> &[Dependency] {
        &self.all[reader.reads.clone()]
    }

    /// Nothing is written from the address `end` on.
    fn find(&mut self, loops: &[RowLoop], end: usize) {
        let is_written = |stream: &&Stream| stream.place.buffer == ARENA && stream.bounds().0 < end;
        let least =
            loops.iter().flat_map(RowLoop::reads).filter(is_written).map(|read| read.bounds().0).min();
        let least = least.unwrap_or(end);
        // For each address from `least` on, one more than its writer.
        let mut writers = vec![0_u32; end - least];
        for (number, each) in loops.iter().enumerate() {
            let (first, first_read) = (self.loops[number].rows.start as u32, self.all.len());
            let readers = each.for_each_term(&Vec::from_iter((first..).take(each.rows())));
            // The loads of one record have the same writers, which are listed once.
            let mut lists: Vec<Vec<u32>> = Vec::new();
            for read in each.reads().filter(is_written) {
                let list = read.map(|address| writers.get(address - least).copied().unwrap_or(0));
                self.note_pattern(&list);
                if !lists.contains(&list) {
                    let pairs = readers.iter().zip(&list).filter(|&(_, &writer)| writer > 0);
                    self.all.extend(pairs.map(|(&reader, writer)| Dependency { reader, writer: writer - 1 }));
                    lists.push(list);
                }
            }
            self.loops[number].reads = first_read..self.all.len();
            for (_, store) in each.stores.iter().filter(|(_, store)| store.bounds().1 >= least) {
                let mut row = first;
                store.map(|address| {
                    row += 1;
                    if let Some(place) = address.checked_sub(least) {
                        writers[place] = row;
                    }
                });
            }
        }
    }

    /// Tells the loop that writes the middle of `list` how that is read.
    fn note_pattern(&mut self, list: &[u32]) {
        let sample = &list[typical_row(list.len())..];
        let Some(writer) = sample.first().and_then(|writer| writer.checked_sub(1)) else { return };
        let is_sequential = sample.windows(2).take(8).filter(|pair| pair[1] == pair[0] + 1).count() >= 6;
        let number = self.loops.partition_point(|each| each.rows.end <= writer as usize);
        self.loops[number].sequential_reads +=
            if is_sequential { list.len() as isize } else { -(list.len() as isize) };
    }
}
