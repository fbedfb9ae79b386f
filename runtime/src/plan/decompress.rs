//! Moves one pass's results from the output duals to the matrix, and checks the pattern on the way.

use bytemuck::Zeroable;

use super::gather::{Pass, TILE};
use crate::number::{Active, BLOCK, Duals, MAX_BLOCKS, Packed, Products, Real};

/// Where an evaluation's results go.
pub(super) struct Results<'a, T> {
    pub(super) value: &'a mut [T],
    pub(super) entries: &'a mut [T],
}

/// What an evaluation has seen besides its results.
#[derive(Default)]
pub(super) struct Findings {
    pub(super) nan: bool,
    /// A row that a column outside its pattern has reached.
    pub(super) stray_row: Option<usize>,
}

type Tags = <u32 as Packed>::Block;

/// Leaves zeros in `outputs`, ready for the next pass.
pub(super) fn decompress<T: Real, const N: usize, P: Products>(
    outputs: &mut [Active<T, Duals<N, P>>],
    pass: &Pass,
    results: &mut Results<'_, T>,
    guarded: bool,
    findings: &mut Findings,
) {
    P::vectorize(
        #[inline(always)]
        || {
            // The length is a power of two, so that a remainder can stand in for a bounds check.
            let mut partials = [T::zero(); TILE * MAX_BLOCKS * BLOCK];
            let mut tags = [[Tags::zeroed(); N]; TILE];
            let mut tiles = pass.tiles.iter().peekable();
            let (mut first_entry, mut first_row) = (0, 0);
            for (index, (rows, value)) in
                outputs.chunks_mut(TILE).zip(results.value.chunks_mut(TILE)).enumerate()
            {
                findings.nan |= unload(rows, value, &mut partials, &mut tags);
                let tile = tiles.next_if(|tile| tile.index as usize == index);
                let (entries, listed) = tile.map_or((0, 0), |tile| (tile.entries.into(), tile.rows.into()));

                let sources = &pass.sources[first_entry..][..entries];
                let gathered = sources.iter().map(|&source| partials[usize::from(source) % partials.len()]);
                if pass.targets.is_empty() {
                    results.entries[first_entry..][..entries]
                        .iter_mut()
                        .zip(gathered)
                        .for_each(|(entry, partial)| *entry = partial);
                } else {
                    let targets = pass.targets[first_entry..].iter();
                    targets
                        .zip(gathered)
                        .for_each(|(&target, partial)| results.entries[target as usize] = partial);
                }

                if guarded && findings.stray_row.is_none() {
                    let allowed = &pass.tags[first_row * N * BLOCK..];
                    let stray =
                        stray_row(&mut tags[..rows.len()], &pass.rows[first_row..][..listed], allowed);
                    findings.stray_row = stray.map(|row| index * TILE + row);
                }
                (first_entry, first_row) = (first_entry + entries, first_row + listed);
            }
        },
    );
}

/// Takes a tile's duals apart, and tells whether a partial is NaN.
#[inline(always)]
fn unload<T: Real, const N: usize, P: Products>(
    rows: &mut [Active<T, Duals<N, P>>],
    value: &mut [T],
    partials: &mut [T],
    tags: &mut [[Tags; N]],
) -> bool {
    // A sum is NaN if any term is. It also is for infinities of both signs, which costs only time.
    let mut sum = [T::zero(); BLOCK];
    for (((row, value), partials), tags) in
        rows.iter_mut().zip(value).zip(partials.chunks_exact_mut(N * BLOCK)).zip(tags)
    {
        let dual = std::mem::take(row);
        (*value, *tags) = (dual.value, dual.tangent.tags);
        let blocks = dual.tangent.partials.map(T::unpack);
        partials.copy_from_slice(blocks.as_flattened());
        let add = |a: [T; BLOCK], b: [T; BLOCK]| [a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]];
        sum = add(sum, blocks[1..].iter().copied().fold(blocks[0], add));
    }
    sum.iter().any(|lane| lane.is_nan())
}

/// The first row with a bit in its tags that the tag of that lane's entry lacks.
#[inline(always)]
fn stray_row<const N: usize>(tags: &mut [[Tags; N]], rows: &[u8], allowed: &[u32]) -> Option<usize> {
    for (&row, allowed) in rows.iter().zip(allowed.chunks_exact(N * BLOCK)) {
        for (block, allowed) in tags[usize::from(row)].iter_mut().zip(allowed.as_chunks::<BLOCK>().0) {
            let [a, b, c, d] = u32::unpack(*block);
            *block = u32::pack([a & !allowed[0], b & !allowed[1], c & !allowed[2], d & !allowed[3]]);
        }
    }
    let lanes: &[u32] = bytemuck::must_cast_slice(tags.as_flattened());
    if lanes.iter().fold(0, |any, tag| any | tag) == 0 {
        return None;
    }
    lanes.iter().position(|&tag| tag != 0).map(|lane| lane / (N * BLOCK))
}
