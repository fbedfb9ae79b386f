//! The index maps that seed the inputs and decompress the outputs, pass by pass.

use crate::ops::BLOCK;
use crate::plan::prepared::colors::ColoredPattern;

/// Outputs are decompressed in tiles of this many rows, which stay in the cache meanwhile.
pub(super) const TILE: usize = u32::BITS as usize;

#[derive(Clone, Copy, Default)]
pub(super) struct Seed {
    pub(super) column: u32,
    pub(super) lane: u32,
    pub(super) tag: u32,
}

/// Where a tile of duals has its partials, in bytes: the first, and the step to the next row and lane.
#[derive(Clone, Copy)]
pub(super) struct Offsets {
    pub(super) first: usize,
    pub(super) row: usize,
    pub(super) lane: usize,
}

/// A tile's share of the lists of its pass.
#[derive(Clone, Copy, Default)]
pub(super) struct Tile {
    pub(super) index: u32,
    pub(super) entries: u32,
    /// A bit for each row that has entries in this pass.
    pub(super) rows: u32,
}

/// The maps for one pass of colors.
#[derive(Default)]
pub(super) struct PassMaps {
    pub(super) seeds: Vec<Seed>,
    /// The tiles with entries in this pass, in order.
    pub(super) tiles: Vec<Tile>,
    /// For each entry, the offset of its partial from the start of its tile's duals, in bytes.
    pub(super) sources: Vec<u16>,
    /// For each entry, its place among the stored values. Empty if that is its place in `sources`.
    pub(super) targets: Vec<u32>,
    /// For each lane of each row with entries in this pass, the tag of its entry, or 0.
    pub(super) tags: Vec<[u32; BLOCK]>,
}

impl PassMaps {
    /// The maps for passes of `lanes` colors. `places` says where each entry is stored.
    pub(super) fn all(
        colored: &ColoredPattern<'_>,
        places: &[u32],
        lanes: usize,
        offset: Offsets,
    ) -> Vec<Self> {
        // Even with no color, one pass computes the value.
        let count = colored.color_count.div_ceil(lanes).max(1);
        let mut passes: Vec<Self> = std::iter::repeat_with(Self::default).take(count).collect();
        let seed = |(column, (&color, &tag)): (usize, (&u32, &u32))| {
            let (pass, seed) =
                (color as usize / lanes, Seed { column: column as u32, lane: color % lanes as u32, tag });
            passes[pass].seeds.push(seed);
            (pass, seed)
        };
        let by_column: Vec<_> = colored.colors.iter().zip(&colored.tags).enumerate().map(seed).collect();
        let in_order = count == 1 && places.is_sorted();
        let share = places.len() / count;
        for pass in &mut passes {
            pass.sources.reserve(share);
            pass.targets.reserve(if in_order { 0 } else { share });
        }
        let mut places = places.iter();
        for (row, columns) in colored.pattern.iter_rows().enumerate() {
            for (&column, &target) in columns.iter().zip(&mut places) {
                let (pass, seed) = by_column[column];
                passes[pass].add(
                    row,
                    seed,
                    lanes,
                    offset.first + row % TILE * offset.row + seed.lane as usize * offset.lane,
                );
                if !in_order {
                    passes[pass].targets.push(target);
                }
            }
        }
        passes
    }

    pub(super) fn memory(&self) -> usize {
        let Self { seeds, tiles, sources, targets, tags } = self;
        size_of_val(&seeds[..])
            + size_of_val(&tiles[..])
            + size_of_val(&sources[..])
            + size_of_val(&targets[..])
            + size_of_val(&tags[..])
    }

    #[inline(always)]
    fn add(&mut self, row: usize, seed: Seed, lanes: usize, source: usize) {
        let (index, row) = ((row / TILE) as u32, row % TILE);
        if self.tiles.last().is_none_or(|tile| tile.index != index) {
            self.tiles.push(Tile { index, entries: 0, rows: 0 });
        }
        let last = self.tiles.len() - 1;
        let tile = &mut self.tiles[last];
        if tile.rows & 1 << row == 0 {
            tile.rows |= 1 << row;
            self.tags.resize(self.tags.len() + lanes / BLOCK, [0; BLOCK]);
        }
        tile.entries += 1;
        self.sources.push(source as u16);
        let tags = self.tags.as_flattened_mut();
        tags[tags.len() - lanes + seed.lane as usize] = seed.tag;
    }
}
