//! Moves one pass's results from the output duals to the matrix, and checks the pattern on the way.

use std::mem::offset_of;
use std::ops::Range;
use std::slice::Iter;

use bytemuck::Zeroable;

use super::maps::{Offsets, PassMaps, TILE};
use crate::active::{Active, DualTangent, Duals, LaneArithmetic};
use crate::ops::{BLOCK, Packed, Real};
use crate::plan::prepared::evaluation::Results;

type TagBlock = <u32 as Packed>::Block;

/// What an evaluation has seen besides its results.
#[derive(Default)]
pub(super) struct Findings {
    /// Whether a partial is infinite or NaN.
    pub(super) non_finite: bool,
    /// A row that a column outside its pattern has reached.
    pub(super) violated_row: Option<usize>,
}

impl Findings {
    pub(super) fn are_clean(&self) -> bool {
        !self.non_finite && self.violated_row.is_none()
    }
}

/// Copies the pass's entries and the value to `results`, and zeroes `outputs` for the next pass.
pub(super) fn decompress<T: Real, const N: usize, P: LaneArithmetic>(
    outputs: &mut [Active<T, Duals<N, P>>],
    pass: &PassMaps,
    results: &mut Results<'_, T>,
    guarded: bool,
    findings: &mut Findings,
) {
    P::vectorize(
        #[inline(always)]
        || {
            let mut tiles = pass.tiles.iter().peekable();
            let mut allowed = pass.tags.as_chunks::<N>().0.iter();
            let mut first = 0;
            for (index, (rows, value)) in
                outputs.chunks_mut(TILE).zip(results.value.chunks_mut(TILE)).enumerate()
            {
                let tile = tiles.next_if(|tile| tile.index as usize == index).copied().unwrap_or_default();
                let entries = first..first + tile.entries as usize;
                first = entries.end;
                rows.iter_mut().for_each(|row| P::round(&mut row.tangent));
                gather(rows, pass, entries, results.entries);

                let mut violation = [TagBlock::zeroed(); TILE];
                findings.non_finite |= clear(rows, value, tile.rows, &mut allowed, &mut violation);
                let violation: &[u32] = bytemuck::must_cast_slice(&violation);
                if guarded && violation.iter().fold(0, |any, bits| any | bits) != 0 {
                    let row =
                        violation.iter().position(|&bits| bits != 0).map(|lane| index * TILE + lane / BLOCK);
                    findings.violated_row = findings.violated_row.or(row);
                }
            }
        },
    );
}

pub(super) fn offsets<T: Real, const N: usize, P: LaneArithmetic>() -> Offsets {
    let first = offset_of!(Active<T, Duals<N, P>>, tangent) + offset_of!(DualTangent<T, N, P>, partials);
    Offsets { first, row: size_of::<Active<T, Duals<N, P>>>(), lane: size_of::<T>() }
}

/// Copies a tile's share of the pass's entries, with no branch.
#[inline(always)]
fn gather<T: Real, const N: usize, P: LaneArithmetic>(
    rows: &[Active<T, Duals<N, P>>],
    pass: &PassMaps,
    own: Range<usize>,
    entries: &mut [T],
) {
    let partials = pass.sources[own.clone()].iter().map(|&source| {
        // SAFETY: each source is, by `offsets`, that of a lane below `N * BLOCK` in a row of this tile. That
        // row exists, as `outputs` always has the rows of the pattern that the maps were made for.
        unsafe { rows.as_ptr().byte_add(source.into()).cast::<T>().read() }
    });
    if pass.targets.is_empty() {
        entries[own].iter_mut().zip(partials).for_each(|(entry, partial)| *entry = partial);
    } else {
        pass.targets[own]
            .iter()
            .zip(partials)
            .for_each(|(&target, partial)| entries[target as usize] = partial);
    }
}

/// Takes a tile's values and zeroes its duals. Tells whether a partial was not finite.
///
/// `violation` gets, for each row, the tag bits that its pattern does not allow.
#[inline(always)]
fn clear<T: Real, const N: usize, P: LaneArithmetic>(
    rows: &mut [Active<T, Duals<N, P>>],
    value: &mut [T],
    mut with_entries: u32,
    allowed: &mut Iter<'_, [[u32; BLOCK]; N]>,
    violation: &mut [TagBlock; TILE],
) -> bool {
    // A sum is not finite if any term is not. It may also overflow, which costs only time.
    let mut sum = [T::zero(); BLOCK];
    let add = |a: [T; BLOCK], b: [T; BLOCK]| [a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]];
    for ((row, value), violation) in rows.iter_mut().zip(value).zip(violation) {
        let Active { value: own, tangent } = std::mem::take(row);
        *value = own;
        let blocks = tangent.partials.map(T::unpack);
        sum = add(sum, blocks[1..].iter().copied().fold(blocks[0], add));

        let allowed = if with_entries & 1 == 1 { allowed.next().copied() } else { None };
        with_entries >>= 1;
        let pairs = tangent.tags.into_iter().zip(allowed.unwrap_or([[0; BLOCK]; N]));
        *violation = u32::pack(pairs.fold([0; BLOCK], |any, (tags, allowed)| {
            let tags = u32::unpack(tags);
            std::array::from_fn(|lane| any[lane] | tags[lane] & !allowed[lane])
        }));
    }
    sum.iter().any(|lane| !lane.is_finite())
}
