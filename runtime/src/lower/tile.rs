//! Makes kernels from a body and the addresses of its loads and stores. Only what is irregular gets an index table.
//!
//! A stencil is affine along each grid line, and not where lines meet. So the rows are split in two: long stretches
//! become tiles with a start for each, and the rest get tables.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::ARENA;
use crate::ir::{Access, Body, Buffer, Index, Kernel, Layout, Positions, Rows, Run, TILE, Value};

/// A shorter stretch of rows is cheaper with tables.
const SHORTEST_STRETCH: usize = 24;
/// So are segments that are shorter than this on average.
const SHORTEST_SEGMENT: usize = 8;

/// Position `k` is the number at `offset + k * stride` in `buffer`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StridedPlace {
    pub buffer: Buffer,
    pub offset: usize,
    pub stride: usize,
}

/// Where one load or store goes in each row.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Stream {
    pub place: StridedPlace,
    pub positions: Positions,
}

impl StridedPlace {
    pub(super) fn in_arena(offset: usize) -> Self {
        Self { buffer: ARENA, offset, stride: 1 }
    }

    /// That of one plane of an input or output that begins at `start`.
    pub(super) fn of_plane(buffer: Buffer, start: usize, layout: Layout, plane: usize) -> Self {
        let (lane, part) = (plane / layout.parts, plane % layout.parts);
        Self { buffer, offset: start + lane * layout.len * layout.parts + part, stride: layout.parts }
    }

    #[inline]
    pub fn address(self, position: usize) -> usize {
        self.offset + position * self.stride
    }

    /// Its first `len` positions.
    pub(super) fn whole(self, len: usize) -> Stream {
        Stream { place: self, positions: Positions::identity(len) }
    }
}

impl Stream {
    /// These addresses in the arena.
    pub(super) fn listed(addresses: Vec<u32>) -> Self {
        Self { place: StridedPlace::in_arena(0), positions: Positions::from_table(addresses) }
    }

    pub(super) fn select(&self, rows: &Positions) -> Self {
        Self { place: self.place, positions: self.positions.select(rows) }
    }

    /// The least and the greatest address.
    pub(super) fn bounds(&self) -> (usize, usize) {
        let (low, high) = self.positions.bounds().unwrap_or_default();
        (self.place.address(low), self.place.address(high))
    }

    /// What `each` makes of the address of each row.
    #[inline]
    pub(super) fn map<T>(&self, mut each: impl FnMut(usize) -> T) -> Vec<T> {
        self.positions.map(|at| each(self.place.address(at.unwrap_or(0))))
    }

    /// Looks up the address of a row.
    pub fn addresses(&self) -> impl Fn(usize) -> usize {
        let run = self.positions.as_run();
        move |row| {
            self.place.address(run.map_or_else(|| self.positions.at(row), |run| run.at(row)).unwrap_or(0))
        }
    }
}

/// One kernel, or one for the long regular stretches of the rows and one for the rest. There is at least one store.
pub fn kernels(body: &Body, loads: &[Stream], stores: &[(Value, Stream)]) -> Vec<Kernel> {
    let rows = stores[0].1.positions.len();
    let (long, tiled_over_tables) = regular_stretches(rows, loads, stores);
    let long = if tiled_over_tables < 0 { Vec::new() } else { long };
    let [tiled, rest] = [&long, &gaps(&long, rows)].map(|rows| chosen(rows));
    let tiles = if long.len() > 1 { Rows::Tiles(starts(&tiles(long))) } else { Rows::Count(tiled.len()) };
    let parts =
        [(tiles, tiled), (Rows::Count(rest.len()), rest)].into_iter().filter(|(_, chosen)| chosen.len() > 0);
    parts.map(|(rows, chosen)| kernel(body.clone(), rows, [&chosen; 2], loads, stores, index)).collect()
}

/// The same, in tiles that cross none of the rows `cuts`. Each kernel comes with the number of its first tile from each
/// cut on.
pub fn kernels_with_cuts(
    body: &Body,
    loads: &[Stream],
    stores: &[(Value, Stream)],
    cuts: &[usize],
) -> Vec<(Kernel, Vec<usize>)> {
    let (rows, spans) =
        (stores[0].1.positions.len(), Vec::from_iter(cuts.windows(2).map(|cut| cut[0]..cut[1])));
    let long = intersection(&regular_stretches(rows, loads, stores).0, &spans, SHORTEST_STRETCH);
    let rest = intersection(&gaps(&long, rows), &spans, 1);
    // With only tables, even a tile of less than a vector runs as machine code.
    let parts: [(_, Indexer); 2] = [(long, index), (rest, table_index)];
    let part = |(stretches, indexer): (Vec<Range<usize>>, _)| {
        let (chosen, tiles) = (chosen(&stretches), tiles(stretches));
        let runs = cuts.iter().map(|&cut| tiles.partition_point(|tile| tile.start < cut)).collect();
        (kernel(body.clone(), Rows::Tiles(starts(&tiles)), [&chosen; 2], loads, stores, indexer), runs)
    };
    parts.into_iter().filter(|(stretches, _)| !stretches.is_empty()).map(part).collect()
}

/// The rows before, between and after `stretches`.
fn gaps(stretches: &[Range<usize>], rows: usize) -> Vec<Range<usize>> {
    let starts = [0].into_iter().chain(stretches.iter().map(|rows| rows.end));
    starts.zip(stretches.iter().map(|rows| rows.start).chain([rows])).map(|(start, end)| start..end).collect()
}

fn chosen(stretches: &[Range<usize>]) -> Positions {
    stretches.iter().cloned().map(Run::over).collect()
}

/// `stretches` in pieces of at most [`TILE`] rows. No stretch that is cut ends in a very short piece.
fn tiles(stretches: Vec<Range<usize>>) -> Vec<Range<usize>> {
    let mut tiles = Vec::new();
    for mut rows in stretches {
        while rows.len() > TILE {
            let end = rows.start + if rows.len() < TILE + SHORTEST_STRETCH { TILE / 2 } else { TILE };
            tiles.push(std::mem::replace(&mut rows.start, end)..end);
        }
        tiles.push(rows);
    }
    tiles
}

/// Where each tile starts among the rows of all, and where the last ends.
fn starts(tiles: &[Range<usize>]) -> Vec<u32> {
    let ends = tiles.iter().scan(0, |end, tile| {
        *end += tile.len() as u32;
        Some(*end)
    });
    [0].into_iter().chain(ends).collect()
}

/// A kernel that sums `body` over the segments between `starts`. `stores` have a position for each segment.
pub fn summing(body: Body, starts: &Positions, loads: &[Stream], stores: &[(Value, Stream)]) -> Kernel {
    let rows = Rows::Segments(starts.to_table().into_owned());
    let [terms, sums] = [rows.count(), starts.len() - 1].map(Positions::identity);
    kernel(body, rows, [&terms, &sums], loads, stores, index)
}

/// The kernel for the `chosen` rows of the loads, and those of the stores.
fn kernel(
    body: Body,
    rows: Rows,
    chosen: [&Positions; 2],
    loads: &[Stream],
    stores: &[(Value, Stream)],
    index: Indexer,
) -> Kernel {
    let (mut indices, mut known) = (Vec::new(), FxHashMap::default());
    let mut access = |Stream { place, positions }: &Stream, is_store: bool| {
        let by_segment = is_store && matches!(rows, Rows::Segments(_));
        let (index, first) =
            *known.entry((positions.clone(), place.stride, by_segment)).or_insert_with(|| {
                let positions = positions.select(chosen[usize::from(is_store)]);
                let (index, first) = index(&positions, place.stride, (!by_segment).then_some(&rows));
                let number = indices.iter().position(|other| *other == index).unwrap_or(indices.len());
                indices.extend((number == indices.len()).then_some(index));
                (number, first)
            });
        Access { buffer: place.buffer, index, offset: place.address(first) as i64 }
    };
    let loads = loads.iter().map(|load| access(load, false)).collect();
    let stores = stores.iter().map(|(value, store)| (*value, access(store, true))).collect();
    Kernel { rows, indices, loads, body, stores, lookups: None }
}

/// Long stretches that hold most of the rows, and in each of which most of `streams` have a constant stride.
///
/// It also tells by how many those streams outnumber the ones that need tables even there.
fn regular_stretches(
    rows: usize,
    loads: &[Stream],
    stores: &[(Value, Stream)],
) -> (Vec<Range<usize>>, isize) {
    let streams = loads.iter().chain(stores.iter().map(|(_, store)| store)).map(|stream| &stream.positions);
    let (mut long, mut is_tiled) = (vec![0..rows; 1], FxHashMap::default());
    let mut tiled_over_tables = 0;
    for positions in streams.filter(|positions| positions.as_run().is_none()) {
        let is_tiled = *is_tiled.entry(positions).or_insert_with(|| {
            let common = intersection(&long, &stretches(positions), SHORTEST_STRETCH);
            let holds_most = 2 * common.iter().map(Range::len).sum::<usize>() > rows;
            holds_most.then(|| long = common).is_some()
        });
        tiled_over_tables += if is_tiled { 1 } else { -1 };
    }
    (long, tiled_over_tables)
}

/// The stretches in which `positions` go by the stride of their longest run.
fn stretches(positions: &Positions) -> Vec<Range<usize>> {
    let runs = positions.runs().take(if positions.is_table() { 0 } else { usize::MAX });
    let Some((_, Run { stride, .. })) = runs.clone().max_by_key(|(_, run)| run.len) else {
        return Vec::new();
    };
    let mut next = None;
    let stretch = |(rows, run): (Range<usize>, Run)| {
        // Any two positions make a run, so the run before may have taken the first row of this stretch.
        let continues = run.start == next;
        next = run.at(run.len - 1).and_then(|last| last.checked_add_signed(stride));
        (run.stride == stride && run.len > 1).then(|| rows.start - usize::from(continues)..rows.end)
    };
    runs.filter_map(stretch).collect()
}

/// The stretches of at least `shortest` rows that lie in one of `a` and in one of `b`. Both are sorted.
fn intersection(mut a: &[Range<usize>], mut b: &[Range<usize>], shortest: usize) -> Vec<Range<usize>> {
    let mut common = Vec::new();
    while let ([first, more @ ..], [second, others @ ..]) = (a, b) {
        let both = first.start.max(second.start)..first.end.min(second.end);
        common.extend((both.len() >= shortest).then_some(both));
        (a, b) = if first.end < second.end { (more, b) } else { (a, others) };
    }
    common
}

type Indexer = fn(&Positions, usize, Option<&Rows>) -> (Index, usize);

/// As [`index`], but a table unless all positions are the same.
fn table_index(positions: &Positions, scale: usize, _: Option<&Rows>) -> (Index, usize) {
    match positions.bounds().unwrap_or_default() {
        (least, greatest) if least == greatest => (Index::Affine { stride: 0 }, least),
        (least, _) => {
            (Index::Table(positions.map(|at| at.map_or(0, |at| ((at - least) * scale) as u32))), least)
        }
    }
}

/// The index for `positions` times `scale`, and the position from which it counts. It may go by the runs of `rows`.
///
/// It counts from the least position, so that streams a constant apart share one index.
fn index(positions: &Positions, scale: usize, rows: Option<&Rows>) -> (Index, usize) {
    let scaled = |stride: isize| stride as i64 * scale as i64;
    if let Some(Run { start: Some(start), stride, .. }) = positions.as_run() {
        return (Index::Affine { stride: scaled(stride) }, start);
    }
    let (least, _) = positions.bounds().unwrap_or_default();
    let entry = |at: Option<usize>| at.map_or(0, |at| ((at - least) * scale) as u32);
    let has_long_runs = |rows: &&Rows| {
        !matches!(rows, Rows::Count(_)) && rows.count() >= SHORTEST_SEGMENT * rows.runs().count()
    };
    let by_runs = rows.filter(has_long_runs).and_then(|rows| {
        let mut strides = rows.runs().filter(|rows| rows.len() > 1).map(|rows| positions.stride_in(rows));
        let stride = strides.next()?.filter(|&stride| strides.all(|other| other == Some(stride)))?;
        let starts = rows.runs().map(|mut rows| entry(rows.next().and_then(|first| positions.at(first))));
        Some(Index::Runs { starts: starts.collect(), stride: scaled(stride) })
    });
    (by_runs.unwrap_or_else(|| Index::Table(positions.map(entry))), least)
}
