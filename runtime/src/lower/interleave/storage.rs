//! Gives what passes between fused loops new addresses.
//!
//! Each row gets a *slot* for all that it passes on. A tile's slots are free again once its last reader has run. The
//! few rows that are read far later, or after all tiles, get slots of their own.

use std::ops::Range;

use super::SHORTEST_STRETCH;
use super::dependencies::{LoopTraits, is_passed};
use super::timing::{AFTER, Timing};
use crate::lower::pool::ConstantPool;
use crate::lower::row_loop::RowLoop;
use crate::lower::tile::Stream;
use crate::lower::{ARENA, Target};

/// Columns start at odd multiples of so many numbers. They are then aligned, and spread over the sets of the caches.
const COLUMN_ALIGNMENT: usize = 16;
const UNMOVED: u32 = u32::MAX;

/// The rows of one loop that run in tiles.
pub(super) struct TiledRows {
    /// By time, and within a tile with those last that get slots of their own.
    pub(super) order: Vec<u32>,
    /// For each in this order, its time, and that of its last reader or else [`AFTER`].
    lives: Vec<(u32, u32)>,
}

impl TiledRows {
    pub(super) fn new(each: &RowLoop, traits: &LoopTraits, timing: &Timing, deaths: &[u32]) -> Self {
        let (times, deaths) = (&timing.times[traits.rows.clone()], &deaths[traits.rows.clone()]);
        let mut order: Vec<u32> =
            (0..times.len() as u32).filter(|&row| times[row as usize] != AFTER).collect();
        let delay = |row: usize| (deaths[row] != AFTER).then(|| deaths[row] - times[row]);
        let mut delays: Vec<u32> = order.iter().filter_map(|&row| delay(row as usize)).collect();
        let rank = delays.len() * 15 / 16;
        let mut usual = (!delays.is_empty()).then(|| 1.max(*delays.select_nth_unstable(rank).1));
        let is_brief =
            |row: u32, usual: Option<u32>| delay(row as usize).is_some_and(|own| Some(own) <= usual);
        let changes =
            order.windows(2).filter(|pair| is_brief(pair[0], usual) != is_brief(pair[1], usual)).count();
        if traits.keeps_order && changes * SHORTEST_STRETCH > order.len() {
            usual = None;
        }

        // Sums of equal length go together, so that the processor can predict their loops. Then come their places in
        // the order of the rows, or else those of their first terms.
        let starts = each.sums.as_ref().filter(|_| !traits.keeps_order).map(|starts| starts.to_table());
        let terms = each.reads().next().filter(|_| starts.is_some()).map(|read| read.positions.to_table());
        let ranks = timing.ranks.get(traits.rows.clone()).filter(|_| !traits.keeps_order);
        let place_in_tile = |row: usize| {
            let span = starts.as_ref().map_or(0..0, |starts| starts[row]..starts[row + 1]);
            let first = terms.as_ref().and_then(|terms| terms.get(span.start as usize).copied());
            (span.len().min(u16::MAX.into()) as u16, ranks.map(|ranks| ranks[row]).or(first).unwrap_or(0))
        };
        order.sort_by_key(|&row| times[row as usize]);
        for tile in order.chunk_by_mut(|&a, &b| times[a as usize] == times[b as usize]) {
            tile.sort_by_cached_key(|&row| (!is_brief(row, usual), place_in_tile(row as usize)));
        }
        let life = |&row: &u32| {
            (times[row as usize], if is_brief(row, usual) { deaths[row as usize] } else { AFTER })
        };
        Self { lives: order.iter().map(life).collect(), order }
    }

    /// Where each tile's rows start in the order, and where those of the last end.
    pub(super) fn cuts(&self, tiles: usize) -> Vec<usize> {
        (0..=tiles as u32).map(|done| self.lives.partition_point(|&(time, _)| time <= done)).collect()
    }

    /// The slot of each row, and the number of slots.
    fn slots(&self, timing: &Timing) -> (Vec<usize>, usize) {
        let (mut slots, mut end) = (vec![0; self.lives.len()], 0_usize);
        // The slots of the current chain start at `base`. `live` are those that may still be read, and until when.
        let (mut chain, mut base, mut live) = (0, 0, Vec::<(Range<usize>, u32)>::new());
        let mut first = 0;
        for tile in self.lives.chunk_by(|a, b| a.0 == b.0) {
            let (time, brief) = (tile[0].0, tile.partition_point(|&(_, death)| death != AFTER));
            if std::mem::replace(&mut chain, timing.chain(time)) != chain {
                (base, live) = (end.next_multiple_of(COLUMN_ALIGNMENT), Vec::new());
            }
            let next = live.last().map_or(base, |(slots, _)| slots.end);
            live.retain(|&(_, death)| death >= time);
            let is_free =
                |&start: &usize| live.iter().all(|(own, _)| own.end <= start || start + brief <= own.start);
            let start = [base, next].into_iter().find(is_free).unwrap_or(end);
            live.extend(
                tile[..brief]
                    .iter()
                    .map(|&(_, death)| death)
                    .max()
                    .map(|death| (start..start + brief, death)),
            );
            slots[first..first + brief].iter_mut().zip(start..).for_each(|(own, slot)| *own = slot);
            (first, end) = (first + tile.len(), end.max(start + brief));
        }
        for (slot, _) in slots.iter_mut().zip(&self.lives).filter(|(_, life)| life.1 == AFTER) {
            (*slot, end) = (end, end + 1);
        }
        (slots, end)
    }
}

/// The new address of each number that passes between loops.
pub(super) struct Relocation {
    old: Range<usize>,
    addresses: Vec<u32>,
    end: usize,
    coalesces: bool,
}

impl Relocation {
    pub(super) fn new(old: Range<usize>, target: Target) -> Self {
        Self { addresses: vec![UNMOVED; old.len()], end: old.start, old, coalesces: target.coalesces }
    }

    /// Finds room for what `each` passes on, whose rows are those of `tiled`.
    ///
    /// If its readers go through the rows in order, each field is a column, and they load whole vectors. Otherwise each
    /// slot is a record, which takes fewer cache lines to gather from.
    pub(super) fn place(&mut self, each: &RowLoop, traits: &LoopTraits, tiled: &TiledRows, timing: &Timing) {
        let mut fields: Vec<&Stream> = each
            .stores
            .iter()
            .map(|(_, store)| store)
            .filter(|store| is_passed(store, self.old.start))
            .collect();
        fields.sort_by_cached_key(|store| store.bounds().1);
        let (slots, count) = tiled.slots(timing);
        let column = (count.div_ceil(COLUMN_ALIGNMENT) | 1) * COLUMN_ALIGNMENT;
        let in_columns = self.coalesces || traits.sequential_reads > 0;
        let (by_field, by_slot) = if in_columns { (column, 1) } else { (1, fields.len()) };
        for (field, store) in fields.iter().enumerate() {
            let mut slots = slots.iter();
            store.map(|address| {
                if let (Some(slot), Some(place)) = (slots.next(), address.checked_sub(self.old.start)) {
                    self.addresses[place] = (self.end + field * by_field + slot * by_slot) as u32;
                }
            });
        }
        self.end += fields.len() * column;
    }

    /// Packs all other numbers and the pool behind those that have been placed, and changes every address.
    pub(super) fn apply<'a>(
        mut self,
        loops: impl Iterator<Item = &'a mut RowLoop>,
        fixed: &mut Vec<f64>,
        pool: &mut ConstantPool,
    ) {
        for address in self.addresses.iter_mut().filter(|address| **address == UNMOVED) {
            (*address, self.end) = (self.end as u32, self.end + 1);
        }
        let moved = |address: usize| match address.checked_sub(self.old.start) {
            None => address,
            Some(place) => self
                .addresses
                .get(place)
                .map_or_else(|| address - self.old.end + self.end, |&new| new as usize),
        };
        for stream in loops.flat_map(RowLoop::streams_mut) {
            if stream.place.buffer == ARENA && stream.bounds().1 >= self.old.start {
                *stream = Stream::listed(stream.map(|address| moved(address) as u32));
            }
        }
        let passed = fixed.split_off(self.old.start.min(fixed.len()));
        for (address, number) in (self.old.start..).zip(passed).filter(|(_, number)| number.to_bits() != 0) {
            fixed.resize(fixed.len().max(moved(address) + 1), 0.0);
            fixed[moved(address)] = number;
        }
        pool.move_to(self.end);
    }
}
