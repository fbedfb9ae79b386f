//! Gives a fused body its indices, straight from the runs. Only what is irregular gets a table.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Positions, Run};
use crate::ir::{Access, Body, Buffer, Index, Kernel, Rows, SHORTEST_STRETCH, TILE, Value};

/// Where the elements of a vector lie.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place {
    pub buffer: Buffer,
    pub offset: usize,
    pub stride: usize,
}

/// One kernel, or one for the long regular stretches of the rows and one for the rest.
pub fn kernels(
    body: &Body,
    rows: usize,
    sums: Option<&Positions>,
    loads: &[(Place, Positions)],
    stores: &[(Value, Place)],
) -> Vec<Kernel> {
    let kernel = |chosen: &Positions, rows: Rows| {
        let stored = sums.map_or(chosen.clone(), |starts| Positions::identity(starts.len() - 1));
        let mut indices = Indices { rows: &rows, list: Vec::new(), known: FxHashMap::default() };
        let loads = loads.iter().map(|(place, view)| indices.access(*place, view, chosen)).collect();
        let whole = Positions::identity(crate::base::limits::ELEMENTS.most);
        let stores =
            stores.iter().map(|&(value, place)| (value, indices.access(place, &whole, &stored))).collect();
        Kernel { indices: indices.list, rows, loads, body: body.clone(), stores }
    };
    let all = Positions::identity(rows);
    if let Some(starts) = sums {
        return vec![kernel(&all, Rows::Segments(starts.iter().flatten().map(|at| at as u32).collect()))];
    }
    let mut views: Vec<&Positions> = Vec::new();
    loads.iter().for_each(|(_, view)| views.extend(Some(view).filter(|view| !views.contains(view))));
    let (long, short) = stretches(rows, &views);
    let covered: usize = long.iter().map(Range::len).sum();
    if 2 * covered <= rows || short.is_empty() && long.len() == 1 {
        return vec![kernel(&all, Rows::Count(rows))];
    }
    let tiles =
        long.iter().flat_map(|rows| rows.clone().step_by(TILE).map(|first| TILE.min(rows.end - first)));
    let ends = tiles.scan(0, |end, len| {
        *end += len as u32;
        Some(*end)
    });
    let tiled = if long.len() == 1 {
        Rows::Count(covered)
    } else {
        Rows::Tiles([0].into_iter().chain(ends).collect())
    };
    let parts = [(long, tiled), (short, Rows::Count(rows - covered))].into_iter();
    let parts = parts.filter(|(chosen, _)| !chosen.is_empty());
    parts.map(|(chosen, rows)| kernel(&chosen.into_iter().map(Run::over).collect(), rows)).collect()
}

/// The stretches in which each regular view goes by its usual stride for long, and the others.
fn stretches(rows: usize, views: &[&Positions]) -> (Vec<Range<usize>>, Vec<Range<usize>>) {
    let regular: Vec<_> = views.iter().filter_map(|&view| Some((view, usual_stride(view)?))).collect();
    let mut cuts: Vec<usize> =
        regular.iter().flat_map(|(view, _)| view.runs()).map(|(rows, _)| rows.end).collect();
    cuts.extend([0, rows]);
    cuts.sort_unstable();
    cuts.dedup();
    cuts.windows(2).map(|pair| pair[0]..pair[1]).partition(|rows| {
        rows.len() >= SHORTEST_STRETCH
            && regular.iter().all(|(view, usual)| view.run_of(rows.start).1.stride == *usual)
    })
}

/// The stride of the longest run, if long runs with that stride hold most of the rows.
fn usual_stride(view: &Positions) -> Option<isize> {
    let long = view.runs().map(|(_, run)| run).filter(|run| run.len >= SHORTEST_STRETCH);
    let stride = long.clone().max_by_key(|run| run.len)?.stride;
    let covered: usize = long.filter(|run| run.stride == stride).map(|run| run.len).sum();
    (2 * covered > view.len()).then_some(stride)
}

struct Indices<'a> {
    rows: &'a Rows,
    list: Vec<Index>,
    /// For a view, the chosen rows of it and a stride: the index, and what to add to it.
    known: FxHashMap<(Positions, Positions, usize), (usize, usize)>,
}

impl Indices<'_> {
    fn access(&mut self, place: Place, view: &Positions, chosen: &Positions) -> Access {
        let key = (view.clone(), chosen.clone(), place.stride);
        let (index, first) = *self.known.entry(key).or_insert_with(|| {
            let (index, first) = index(&view.select(chosen), place.stride, self.rows);
            let number = self.list.iter().position(|other| *other == index).unwrap_or(self.list.len());
            self.list.extend((number == self.list.len()).then_some(index));
            (number, first)
        });
        Access { buffer: place.buffer, index, offset: (place.offset + first * place.stride) as i64 }
    }
}

/// The index for `positions` times `scale`, and the position from which it counts.
fn index(positions: &Positions, scale: usize, rows: &Rows) -> (Index, usize) {
    let scaled = |stride: isize| stride as i64 * scale as i64;
    if let Some(Run { start: Some(start), stride, .. }) = positions.as_run() {
        return (Index::Affine { stride: scaled(stride) }, start);
    }
    let (least, _) = positions.bounds().unwrap_or_default();
    let entry = |at: Option<usize>| at.map_or(0, |at| ((at - least) * scale) as u32);
    let mut strides = rows.runs().filter(|rows| rows.len() > 1).map(|rows| {
        let (within, run) = positions.run_of(rows.start);
        (rows.end <= within.end).then_some(run.stride)
    });
    let index = match strides.next().flatten() {
        Some(stride) if strides.all(|other| other == Some(stride)) => {
            let starts = rows.runs().map(|mut rows| entry(rows.next().and_then(|first| positions.at(first))));
            Index::Runs { starts: starts.collect(), stride: scaled(stride) }
        }
        _ => Index::Table(positions.iter().map(entry).collect()),
    };
    (index, least)
}
