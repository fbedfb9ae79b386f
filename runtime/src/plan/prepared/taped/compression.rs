//! Gets a sparse matrix from its products on a tape, a few colors at a time, and checks its pattern.

use crate::active::reverse::{LANES, Product, SweepBuffers, SweepLanes, Tags};
use crate::base::Error;
use crate::ops::Real;
use crate::plan::prepared::colors::{color_count, tags};
use crate::sparse::Pattern;

/// One lane of one element of a seed or a product.
#[derive(Clone, Copy)]
struct LanePosition {
    line: u32,
    lane: u32,
}

/// The maps for one sweep.
#[derive(Default)]
pub(super) struct SweepMaps {
    /// Where to seed each column, with its tag.
    seeds: Vec<(LanePosition, u32)>,
    /// Where an entry stands alone in the product, and where it is to go.
    reads: Vec<(LanePosition, u32)>,
    /// The tags that may reach each position of the product. A sum of several entries allows all, and a position that
    /// is not listed allows none.
    allowed: Vec<(LanePosition, u32)>,
}

impl SweepMaps {
    pub(super) fn seed(&self, lanes: &mut [SweepLanes]) {
        self.seeds.iter().for_each(|&(place, _)| lanes[place.line as usize].0[place.lane as usize] = 1.0);
    }

    /// The reverse of reading: puts each entry's weight where that entry stands in the product.
    pub(super) fn weigh<T: Real>(&self, weights: &[T], lanes: &mut [SweepLanes]) {
        for &(place, target) in &self.reads {
            lanes[place.line as usize].0[place.lane as usize] = weights[target as usize].widened();
        }
    }
}

/// About the most memory that coloring a pattern and mapping it for sweeps takes, for each entry.
pub(super) const BYTES_PER_ENTRY: usize = 80;

/// The seeds and reads that recover a matrix from its products, for a coloring of its columns.
#[derive(Default)]
pub(super) struct Compression {
    rows: usize,
    sweeps: Vec<SweepMaps>,
}

impl Compression {
    /// `target` is asked where to store each entry that stands alone in a product, and may refuse it.
    pub(super) fn new(
        pattern: &Pattern,
        colors: &[u32],
        mut target: impl FnMut(usize, usize) -> Option<u32>,
    ) -> Self {
        let (tags, count) = (tags(colors), color_count(colors));
        let mut sweeps: Vec<SweepMaps> =
            std::iter::repeat_with(SweepMaps::default).take(count.div_ceil(LANES)).collect();
        let place =
            |line: usize, color: usize| LanePosition { line: line as u32, lane: (color % LANES) as u32 };
        for (column, (&color, &tag)) in colors.iter().zip(&tags).enumerate() {
            sweeps[color as usize / LANES].seeds.push((place(column, color as usize), tag));
        }
        let mut terms = vec![0_usize; count];
        for (row, columns) in pattern.iter_rows().enumerate() {
            columns.iter().for_each(|&column| terms[colors[column] as usize] += 1);
            for &column in columns {
                let color = colors[column] as usize;
                let (sweep, place) = (&mut sweeps[color / LANES], place(row, color));
                match std::mem::take(&mut terms[color]) {
                    0 => {}
                    1 => {
                        sweep.allowed.push((place, tags[column]));
                        sweep.reads.extend(target(row, column).map(|target| (place, target)));
                    }
                    _ => sweep.allowed.push((place, u32::MAX)),
                }
            }
        }
        Self { rows: pattern.rows(), sweeps }
    }

    /// The sweeps that give any entry.
    pub(super) fn sweeps(&self) -> impl Iterator<Item = &SweepMaps> {
        self.sweeps.iter().filter(|sweep| !sweep.reads.is_empty())
    }

    pub(super) fn read<T: Real>(
        &self,
        matrix: &impl Product,
        work: &mut SweepBuffers<SweepLanes>,
        entries: &mut [T],
    ) {
        for sweep in self.sweeps() {
            let product = matrix.with(work, |lanes| sweep.seed(lanes));
            for &(place, target) in &sweep.reads {
                entries[target as usize] = T::of(product[place.line as usize].0[place.lane as usize]);
            }
        }
    }

    /// A row that a column outside its pattern reaches. That goes unseen only where the row has several
    /// entries of the column's color.
    pub(super) fn find_violation<const THROUGH_ZEROS: bool>(
        &self,
        matrix: &impl Product,
        work: &mut SweepBuffers<Tags<THROUGH_ZEROS>>,
    ) -> Option<usize> {
        self.sweeps.iter().find_map(|sweep| {
            let product = matrix.with(work, |tags| {
                sweep
                    .seeds
                    .iter()
                    .for_each(|&(place, tag)| tags[place.line as usize].0[place.lane as usize] = tag);
            });
            for &(place, allowed) in &sweep.allowed {
                product[place.line as usize].0[place.lane as usize] &= !allowed;
            }
            product[..self.rows].iter().position(|tags| tags.0 != [0; LANES])
        })
    }

    pub(super) fn memory(&self) -> usize {
        let items =
            self.sweeps.iter().map(|sweep| sweep.seeds.len() + sweep.reads.len() + sweep.allowed.len());
        items.sum::<usize>() * size_of::<(LanePosition, u32)>()
    }
}

/// Checks a pattern against tapes. While a tape keeps its structure, that costs nothing.
#[derive(Default)]
pub(super) struct Guard {
    /// The cached result of [`Self::by_structure`].
    by_structure: Option<Option<usize>>,
    pub(super) through_zeros: SweepBuffers<Tags<true>>,
    pub(super) past_zeros: SweepBuffers<Tags<false>>,
}

impl Guard {
    /// A row that a column outside its pattern can reach by the tape's structure, whatever the partials on the way are.
    pub(super) fn by_structure(
        &mut self,
        changed: bool,
        find: impl FnOnce(&mut SweepBuffers<Tags<true>>) -> Result<Option<usize>, Error>,
    ) -> Result<Option<usize>, Error> {
        if changed {
            self.by_structure = None;
        }
        match self.by_structure {
            Some(violation) => Ok(violation),
            None => Ok(*self.by_structure.insert(find(&mut self.through_zeros)?)),
        }
    }
}
