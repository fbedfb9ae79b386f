//! The index maps that seed the inputs and decompress the outputs, pass by pass.

use super::layout::Layout;

/// Outputs are decompressed in tiles of this many rows, which stay in the cache meanwhile.
pub(super) const TILE: usize = 32;

#[derive(Clone, Copy, Default)]
pub(super) struct Seed {
    pub(super) column: u32,
    pub(super) lane: u32,
    pub(super) tag: u32,
}

/// How far a tile reaches into the lists of its pass.
#[derive(Clone, Copy)]
pub(super) struct Tile {
    pub(super) index: u32,
    pub(super) entries: u16,
    pub(super) rows: u16,
}

/// The maps for one pass of colors.
#[derive(Default)]
pub(super) struct Pass {
    pub(super) seeds: Vec<Seed>,
    /// The tiles with entries in this pass, in order.
    pub(super) tiles: Vec<Tile>,
    /// For each entry, its row within the tile times the number of lanes, plus its lane.
    pub(super) sources: Vec<u16>,
    /// For each entry, its place among the stored values. Empty if that is its place in `sources`.
    pub(super) targets: Vec<u32>,
    /// The rows with entries in this pass, within their tiles.
    pub(super) rows: Vec<u8>,
    /// For each lane of each of those rows, the tag of its entry, or 0.
    pub(super) tags: Vec<u32>,
}

impl Pass {
    /// The maps for passes of `lanes` colors. `places` says where each entry is stored.
    pub(super) fn all(layout: &Layout<'_>, places: &[u32], lanes: usize) -> Vec<Self> {
        // Even with no color, one pass computes the value.
        let count = layout.color_count.div_ceil(lanes).max(1);
        let mut passes: Vec<Self> = std::iter::repeat_with(Self::default).take(count).collect();
        let seed = |(column, (&color, &tag)): (usize, (&u32, &u32))| {
            let (pass, seed) =
                (color as usize / lanes, Seed { column: column as u32, lane: color % lanes as u32, tag });
            passes[pass].seeds.push(seed);
            (pass, seed)
        };
        let by_column: Vec<_> = layout.colors.iter().zip(&layout.tags).enumerate().map(seed).collect();
        let in_order = count == 1 && places.is_sorted();
        let mut places = places.iter();
        for (row, columns) in layout.pattern.iter_rows().enumerate() {
            for (&column, &target) in columns.iter().zip(&mut places) {
                let (pass, seed) = by_column[column];
                passes[pass].add(row, seed, lanes);
                if !in_order {
                    passes[pass].targets.push(target);
                }
            }
        }
        passes
    }

    #[inline]
    fn add(&mut self, row: usize, seed: Seed, lanes: usize) {
        let (index, row) = ((row / TILE) as u32, row % TILE);
        if self.tiles.last().is_none_or(|tile| tile.index != index) {
            self.tiles.push(Tile { index, entries: 0, rows: 0 });
        }
        let last = self.tiles.len() - 1;
        let tile = &mut self.tiles[last];
        if tile.rows == 0 || self.rows.last() != Some(&(row as u8)) {
            tile.rows += 1;
            self.rows.push(row as u8);
            self.tags.resize(self.rows.len() * lanes, 0);
        }
        tile.entries += 1;
        self.sources.push((row * lanes) as u16 + seed.lane as u16);
        self.tags[(self.rows.len() - 1) * lanes + seed.lane as usize] = seed.tag;
    }
}
