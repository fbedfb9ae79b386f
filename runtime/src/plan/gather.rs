//! The index maps that seed the inputs and decompress the outputs, pass by pass.

use super::layout::Layout;

/// Rows are decompressed, checked and cleared this many at a time, while they are in the cache.
pub(super) const ROWS_AT_ONCE: usize = 64;

/// The bits of [`Move::source`] that hold the lane.
pub(super) const LANE_BITS: u32 = 4;

/// One entry's way from the outputs to the matrix.
#[derive(Clone, Copy, Default)]
pub(super) struct Move {
    /// The row, and below it the lane.
    pub(super) source: u32,
    /// The place among the stored values.
    pub(super) target: u32,
    /// The tag of the entry's column.
    pub(super) tag: u32,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Seed {
    pub(super) column: u32,
    pub(super) lane: u32,
    pub(super) tag: u32,
}

/// Items sorted into numbered groups, keeping their order within each.
pub(super) struct Groups<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy + Default> Groups<T> {
    /// `visit` must hand over the same items, each with its group, both times that it is called.
    fn new(groups: usize, visit: impl Fn(&mut dyn FnMut(usize, T))) -> Self {
        let mut starts = vec![0; groups + 2];
        visit(&mut |group, _| starts[group + 2] += 1);
        for group in 2..starts.len() {
            starts[group] += starts[group - 1];
        }
        let mut items = vec![T::default(); starts[groups + 1] as usize];
        visit(&mut |group, item| {
            items[starts[group + 1] as usize] = item;
            starts[group + 1] += 1;
        });
        Self { starts, items }
    }

    #[inline]
    pub(super) fn get(&self, group: usize) -> &[T] {
        &self.items[self.starts[group] as usize..self.starts[group + 1] as usize]
    }
}

pub(super) struct Maps {
    pub(super) passes: usize,
    /// By pass.
    pub(super) seeds: Groups<Seed>,
    /// By pass, and within it by row.
    pub(super) moves: Groups<Move>,
}

impl Maps {
    /// The maps for passes of `lanes` colors. `places` says where each entry is stored.
    pub(super) fn new(layout: &Layout<'_>, places: &[u32], lanes: usize) -> Self {
        // Even with no color, one pass computes the value.
        let passes = layout.color_count.div_ceil(lanes).max(1);
        let lanes = lanes as u32;
        let seed = |column: usize| {
            let color = layout.colors[column];
            (
                (color / lanes) as usize,
                Seed { column: column as u32, lane: color % lanes, tag: layout.tags[column] },
            )
        };
        let by_column: Vec<_> = (0..layout.colors.len()).map(seed).collect();
        let seeds = Groups::new(passes, |add| by_column.iter().for_each(|&(pass, seed)| add(pass, seed)));
        let moves = Groups::new(passes, |add| {
            let mut places = places.iter();
            for (row, columns) in layout.pattern.iter_rows().enumerate() {
                for (&column, &target) in columns.iter().zip(&mut places) {
                    let (pass, Seed { lane, tag, .. }) = by_column[column];
                    add(pass, Move { source: (row as u32) << LANE_BITS | lane, target, tag });
                }
            }
        });
        Self { passes, seeds, moves }
    }
}
