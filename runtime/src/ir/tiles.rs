//! Makes kernels from lists of positions, and keeps no table for what is affine.
//!
//! A stencil is affine along each grid line, and not where lines meet. So the rows are split in two:
//! long stretches become tiles with a start for each, and the rest get tables.

use std::ops::Range;

use super::{Access, Body, Buffer, Index, Kernel, Rows, TILE, Value};

/// A shorter stretch is cheaper with tables.
pub const SHORTEST_STRETCH: usize = 24;

/// Where one load or store goes in each row.
#[derive(Clone, Debug)]
pub struct Stream {
    pub buffer: Buffer,
    pub positions: Vec<u32>,
}

impl Stream {
    /// The step between nearly all neighboring rows, if there is one.
    fn usual_step(&self) -> Option<i64> {
        let steps = || self.positions.windows(2).map(|pair| pair[1].wrapping_sub(pair[0]));
        // Boyer and Moore's majority vote, on a sample.
        let vote = |(leader, lead), step| {
            if step == leader || lead == 0 { (step, lead + 1) } else { (leader, lead - 1) }
        };
        let (step, _) = steps().skip(self.positions.len() / 3).take(4 * TILE).fold((0, 0), vote);
        let exceptions = steps().filter(|&other| other != step).count();
        (exceptions * SHORTEST_STRETCH <= 2 * self.positions.len()).then_some(step.cast_signed().into())
    }
}

impl Kernel {
    /// One or two kernels that together run `body` on every row. There is at least one store.
    pub fn over(body: &Body, loads: &[Stream], stores: &[(Value, Stream)]) -> Vec<Self> {
        let streams: Vec<&Stream> = loads.iter().chain(stores.iter().map(|(_, stream)| stream)).collect();
        let count = streams.last().map_or(0, |stream| stream.positions.len());
        let mut steps: Vec<_> = streams.iter().map(|stream| stream.usual_step()).collect();
        let breaks = breaks(&streams, &mut steps, count);
        let starts: Vec<usize> = (0..=count).filter(|&row| row == 0 || row == count || breaks[row]).collect();
        let stretches = starts.windows(2).map(|pair| pair[0]..pair[1]);
        let (long, short): (Vec<_>, Vec<_>) = stretches.partition(|rows| rows.len() >= SHORTEST_STRETCH);
        let tiles = |rows: &Range<usize>| {
            let end = rows.end;
            rows.clone().step_by(TILE).map(move |start| start..end.min(start + TILE))
        };
        let tiles: Vec<_> = if long.len() > 1 { long.iter().flat_map(tiles).collect() } else { long };
        let parts = [(tiles, steps), (short, vec![None; streams.len()])];
        let kernel = |(runs, steps): &(Vec<Range<usize>>, Vec<Option<i64>>)| {
            let is_tiled = runs.len() > 1 && steps.iter().any(Option::is_some);
            let ends = runs.iter().scan(0, |end, rows| {
                *end += rows.len() as u32;
                Some(*end)
            });
            let ends: Vec<u32> = std::iter::once(0).chain(ends).collect();
            let rows = if is_tiled { Rows::Tiles(ends) } else { Rows::Count(ends[runs.len()] as usize) };
            let mut indices = Vec::new();
            let mut accesses = streams
                .iter()
                .zip(steps)
                .map(|(stream, step)| access(stream, runs, step.filter(|_| is_tiled), &mut indices));
            let loads = accesses.by_ref().take(loads.len()).collect();
            let stores = stores.iter().map(|(value, _)| *value).zip(accesses).collect();
            Self { rows, indices, loads, body: body.clone(), stores }
        };
        parts.iter().filter(|(runs, _)| !runs.is_empty()).map(kernel).collect()
    }

    /// A kernel that sums `body` over the segments that begin at `starts`. `stores` have a position for each.
    pub fn summing(body: Body, starts: Vec<u32>, loads: &[Stream], stores: &[(Value, Stream)]) -> Self {
        let mut indices = Vec::new();
        let mut whole = |stream: &Stream| {
            access(stream, std::slice::from_ref(&(0..stream.positions.len())), None, &mut indices)
        };
        let loads = loads.iter().map(&mut whole).collect();
        let stores = stores.iter().map(|(value, stream)| (*value, whole(stream))).collect();
        Self { rows: Rows::Segments(starts), indices, loads, body, stores }
    }
}

/// Whether a stretch starts at each row. A stream that is to have a table loses its step.
fn breaks(streams: &[&Stream], steps: &mut [Option<i64>], count: usize) -> Vec<bool> {
    let (mut breaks, mut total, mut tiled) = (vec![false; count], 0, 0);
    for (stream, step) in streams.iter().zip(&mut *steps) {
        let Some(usual) = *step else { continue };
        let pairs = stream.positions.windows(2).zip(1..);
        let own: Vec<usize> = pairs
            .filter(|(pair, _)| i64::from(pair[1]) - i64::from(pair[0]) != usual)
            .map(|(_, row)| row)
            .collect();
        let more = own.iter().filter(|&&row| !breaks[row]).count();
        if (total + more) * SHORTEST_STRETCH > 3 * count {
            *step = None;
        } else if !own.is_empty() {
            own.into_iter().for_each(|row| breaks[row] = true);
            total += more;
            tiled += 1;
        }
    }
    // Tiles are not worth their cost where most of the tables stay.
    if tiled < steps.iter().filter(|step| step.is_none()).count() {
        steps.fill(None);
        breaks.fill(false);
    }
    breaks
}

/// The access for the rows `runs` of `stream`, which goes by `step` within each run if that is given.
///
/// Positions are counted from the least, so that streams a constant apart share one index.
fn access(stream: &Stream, runs: &[Range<usize>], step: Option<i64>, indices: &mut Vec<Index>) -> Access {
    let positions = || runs.iter().flat_map(|rows| &stream.positions[rows.clone()]).map(|&at| i64::from(at));
    let mut head = positions();
    let first = head.next().unwrap_or(0);
    let stride = head.next().map_or(0, |second| second - first);
    let (index, offset) = if positions().zip(0..).all(|(at, row)| at == first + stride * row) {
        (Index::Affine { stride }, first)
    } else {
        let mut table: Vec<u32> = match step {
            Some(_) => runs.iter().map(|rows| stream.positions[rows.start]).collect(),
            None => positions().map(|at| at as u32).collect(),
        };
        let least = table.iter().copied().min().unwrap_or(0);
        table.iter_mut().for_each(|at| *at -= least);
        let index = match step {
            Some(stride) => Index::Runs { starts: table, stride },
            None => Index::Table(table),
        };
        (index, least.into())
    };
    let known = indices.iter().position(|known| *known == index);
    let index = known.unwrap_or_else(|| {
        indices.push(index);
        indices.len() - 1
    });
    Access { buffer: stream.buffer, index, offset }
}
