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
    let streams = loads.iter().chain(stores.iter().map(|(_, store)| store));
    let long = regular_stretches(rows, streams.map(|stream| &stream.positions));
    let gaps = [0].into_iter().chain(long.iter().map(|rows| rows.end));
    let gaps = gaps.zip(long.iter().map(|rows| rows.start).chain([rows])).map(|(start, end)| start..end);
    let [tiled, rest] =
        [long.clone(), gaps.collect()].map(|rows| Positions::from_iter(rows.into_iter().map(Run::over)));
    let tiles =
        long.iter().flat_map(|rows| rows.clone().step_by(TILE).map(|first| TILE.min(rows.end - first)));
    let ends = tiles.scan(0, |end, len| {
        *end += len as u32;
        Some(*end)
    });
    let tiles = match long.len() {
        0 | 1 => Rows::Count(tiled.len()),
        _ => Rows::Tiles([0].into_iter().chain(ends).collect()),
    };
    let parts =
        [(tiles, tiled), (Rows::Count(rest.len()), rest)].into_iter().filter(|(_, chosen)| chosen.len() > 0);
    parts.map(|(rows, chosen)| kernel(body.clone(), rows, [&chosen; 2], loads, stores)).collect()
}

/// A kernel that sums `body` over the segments between `starts`. `stores` have a position for each segment.
pub fn summing(body: Body, starts: &Positions, loads: &[Stream], stores: &[(Value, Stream)]) -> Kernel {
    let rows = Rows::Segments(starts.to_table().into_owned());
    let [terms, sums] = [rows.count(), starts.len() - 1].map(Positions::identity);
    kernel(body, rows, [&terms, &sums], loads, stores)
}

/// The kernel for the `chosen` rows of the loads, and those of the stores.
fn kernel(
    body: Body,
    rows: Rows,
    chosen: [&Positions; 2],
    loads: &[Stream],
    stores: &[(Value, Stream)],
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
/// There are none if tables are the better choice throughout.
fn regular_stretches<'a>(rows: usize, streams: impl Iterator<Item = &'a Positions>) -> Vec<Range<usize>> {
    let (mut long, mut is_tiled) = (vec![0..rows; 1], FxHashMap::default());
    let mut tiled_over_tables = 0;
    for positions in streams.filter(|positions| positions.as_run().is_none()) {
        let is_tiled = *is_tiled.entry(positions).or_insert_with(|| {
            let common = intersection(&long, &stretches(positions));
            let holds_most = 2 * common.iter().map(Range::len).sum::<usize>() > rows;
            holds_most.then(|| long = common).is_some()
        });
        tiled_over_tables += if is_tiled { 1 } else { -1 };
    }
    if tiled_over_tables < 0 { Vec::new() } else { long }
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

/// The long stretches that lie in one of `a` and in one of `b`. Both are sorted.
fn intersection(mut a: &[Range<usize>], mut b: &[Range<usize>]) -> Vec<Range<usize>> {
    let mut common = Vec::new();
    while let ([first, more @ ..], [second, others @ ..]) = (a, b) {
        let both = first.start.max(second.start)..first.end.min(second.end);
        common.extend((both.len() >= SHORTEST_STRETCH).then_some(both));
        (a, b) = if first.end < second.end { (more, b) } else { (a, others) };
    }
    common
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
