//! What a plan derives from its pattern: colors, tags, and where each entry is stored.

use std::borrow::Cow;

use sprs::CsMat;

use crate::base::{Error, limits};
use crate::ops::BLOCK;
use crate::sparse::Pattern;
use crate::sparse::coloring::{color_columns, first_clash, lower_bound};

/// A colored pattern over the real parts of the inputs and outputs.
pub(super) struct ColoredPattern<'a> {
    pub(super) pattern: Cow<'a, Pattern>,
    pub(super) colors: Vec<u32>,
    pub(super) color_count: usize,
    pub(super) tags: Vec<u32>,
}

impl<'a> ColoredPattern<'a> {
    /// `parts` is 2 if the entries of `pattern` are complex, and else 1.
    pub(super) fn new(
        pattern: &'a Pattern,
        parts: usize,
        own_colors: Option<&[usize]>,
    ) -> Result<Self, Error> {
        let colors = match own_colors {
            Some(colors) => checked(pattern, colors)?,
            None => {
                limits::COLORS.check(lower_bound(pattern) * parts)?;
                color_columns(pattern, BLOCK / parts)
            }
        };
        limits::COLORS.check(color_count(&colors) * parts)?;
        let split = |&color: &u32| (0..parts as u32).map(move |part| color * parts as u32 + part);
        Ok(Self::with_colors(pattern.refined(parts), colors.iter().flat_map(split).collect()))
    }

    /// For a pattern and colors over the reals.
    pub(super) fn with_colors(pattern: Cow<'a, Pattern>, colors: Vec<u32>) -> Self {
        Self { pattern, color_count: color_count(&colors), tags: tags(&colors), colors }
    }
}

pub(super) fn color_count(colors: &[u32]) -> usize {
    colors.iter().max().map_or(0, |&last| last as usize + 1)
}

/// The tag of each column: a word with 16 bits set that no other column of its color has.
///
/// No such word is a subset of another. So the union of the tags that reach a lane equals a column's tag only if no
/// other column has reached that lane: the guard is exact.
pub(super) fn tags(colors: &[u32]) -> Vec<u32> {
    let mut next_tags = vec![u32::from(u16::MAX); color_count(colors)];
    let tag = |&color: &u32| {
        let next = &mut next_tags[color as usize];
        std::mem::replace(next, next_with_as_many_bits(*next))
    };
    colors.iter().map(tag).collect()
}

/// Gosper's rule. There are over 2^29 words with 16 bits set, which is more than [`limits::UNKNOWNS`].
fn next_with_as_many_bits(word: u32) -> u32 {
    let carried = word + (1 << word.trailing_zeros());
    carried | (word ^ carried) >> (word.trailing_zeros() + 2)
}

/// A user's colors, numbered without gaps.
fn checked(pattern: &Pattern, colors: &[usize]) -> Result<Vec<u32>, Error> {
    if colors.len() != pattern.cols() {
        return Err(Error::OptionLength { option: "colors", expected: pattern.cols(), found: colors.len() });
    }
    let mut used = colors.to_vec();
    used.sort_unstable();
    used.dedup();
    let colors: Vec<u32> =
        colors.iter().map(|color| used.partition_point(|lower| lower < color) as u32).collect();
    match first_clash(pattern, &colors) {
        Some((row, a, b)) => Err(Error::ColorClash { row, columns: [a, b] }),
        None => Ok(colors),
    }
}

/// The structure of a matrix with this pattern, and where it stores each entry, taken row by row.
pub(super) fn storage(pattern: &Pattern, csc: bool) -> (CsMat<()>, Vec<u32>) {
    let (shape, units) = ((pattern.rows(), pattern.cols()), vec![(); pattern.nnz()]);
    if !csc {
        let matrix = CsMat::new(shape, pattern.row_starts().to_vec(), pattern.columns().to_vec(), units);
        return (matrix, (0..pattern.nnz() as u32).collect());
    }
    let by_columns = pattern.transposed();
    let mut next = by_columns.row_starts().to_vec();
    let place = |&column: &usize| {
        next[column] += 1;
        next[column] as u32 - 1
    };
    let places = pattern.columns().iter().map(place).collect();
    (CsMat::new_csc(shape, by_columns.row_starts().to_vec(), by_columns.columns().to_vec(), units), places)
}

/// Where each real entry goes when those of a complex one are stored together, as a 2 x 2 block.
pub(super) fn block_places(pattern: &Pattern, places: &[u32]) -> Vec<u32> {
    let rows = pattern.row_starts().windows(2).map(|span| &places[span[0]..span[1]]);
    let halves = rows.flat_map(|row| [(row, 0), (row, 2)]);
    halves.flat_map(|(row, half)| row.iter().flat_map(move |k| [4 * k + half, 4 * k + half + 1])).collect()
}
