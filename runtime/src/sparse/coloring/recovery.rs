//! Decompression: where in the products each entry is found. Working that out also proves that the colors are valid.
//!
//! The products lie in one buffer: `A v` for each column color, then `wᵀ A` for each row color.

use std::collections::VecDeque;
use std::ops::Sub;

use super::graph::{entries, span, transposition};
use super::options::Scheme;
use super::palette::{NONE, count};
use crate::base::ColoringError;
use crate::sparse::Pattern;

const UNKNOWN: usize = usize::MAX;

#[derive(Clone, Debug)]
pub(super) struct Recovery {
    /// Places in the products, `(known, sum)`: in this order, each known entry is taken out of a sum.
    substitutions: Vec<(usize, usize)>,
    /// The place where each entry then stands alone.
    pub(super) sources: Vec<usize>,
}

impl Recovery {
    /// Fails if the colors do not determine every entry. `columns` or `rows` is empty if those are not colored.
    pub(super) fn new(
        pattern: &Pattern,
        scheme: Scheme,
        columns: &[u32],
        rows: &[u32],
    ) -> Result<Self, ColoringError> {
        let mut recovery = Self { substitutions: Vec::new(), sources: vec![UNKNOWN; pattern.nnz()] };
        if scheme.is_symmetric() {
            recovery.read_symmetric(pattern, columns, scheme == Scheme::Acyclic);
        } else {
            recovery.read_both_sides(pattern, columns, rows);
        }
        match entries(pattern).zip(&recovery.sources).find(|&(_, &source)| source == UNKNOWN) {
            Some((entry, _)) => Err(ColoringError::Unrecoverable { entry }),
            None => Ok(recovery),
        }
    }

    pub(super) fn apply<N: Copy + Sub<Output = N>>(&self, products: &[N]) -> Vec<N> {
        let gather = |products: &[N]| self.sources.iter().map(|&source| products[source]).collect();
        if self.substitutions.is_empty() {
            return gather(products);
        }
        let mut products = products.to_vec();
        for &(known, sum) in &self.substitutions {
            products[sum] = products[sum] - products[known];
        }
        gather(&products)
    }

    fn read_both_sides(&mut self, pattern: &Pattern, columns: &[u32], rows: &[u32]) {
        if !rows.is_empty() {
            let (sums, start) =
                (CompressedEntries::new(&pattern.transposed(), rows), count(columns) * pattern.rows());
            for (source, entry) in self.sources.iter_mut().zip(transposition(pattern)) {
                *source = sums.place_alone(entry).map_or(*source, |place| start + place);
            }
        }
        if !columns.is_empty() {
            let sums = CompressedEntries::new(pattern, columns);
            for (entry, source) in self.sources.iter_mut().enumerate() {
                *source = sums.place_alone(entry).unwrap_or(*source);
            }
        }
    }

    /// Reads the sums of one term. With `substitute`, an entry once read leaves the sum that holds its
    /// mirror image, which peels each two-colored tree from the leaves inward.
    fn read_symmetric(&mut self, pattern: &Pattern, colors: &[u32], substitute: bool) {
        let CompressedEntries { mut sums, sum_of } = CompressedEntries::new(pattern, colors);
        let mirror = transposition(pattern);
        // First in, first out: whatever can be read directly is, and chains of substitutions stay short.
        let mut ready: VecDeque<usize> = (0..sums.len()).filter(|&sum| sums[sum].terms == 1).collect();
        while let Some(next) = ready.pop_front() {
            let CompressedEntry { place, terms, entries: entry } = sums[next];
            if terms != 1 || self.sources[entry] != UNKNOWN {
                continue;
            }
            self.sources[entry] = place;
            self.sources[mirror[entry]] = place;
            if let Some(other) = sum_of[mirror[entry]].filter(|&other| substitute && sums[other].terms > 1) {
                let sum = &mut sums[other];
                sum.terms -= 1;
                sum.entries ^= mirror[entry];
                self.substitutions.push((place, sum.place));
                if sum.terms == 1 {
                    ready.push_back(other);
                }
            }
        }
    }
}

/// The entries of one row whose columns have one color.
#[derive(Clone, Copy)]
struct CompressedEntry {
    place: usize,
    terms: usize,
    /// Their numbers, XORed, which names the entry when there is just one.
    entries: usize,
}

/// The places in the column products that hold any entries.
struct CompressedEntries {
    sums: Vec<CompressedEntry>,
    sum_of: Vec<Option<usize>>,
}

impl CompressedEntries {
    fn new(pattern: &Pattern, colors: &[u32]) -> Self {
        let (mut sums, mut sum_of) = (Vec::new(), vec![None; pattern.nnz()]);
        // The last row with each color, and the sum there.
        let mut last = vec![(usize::MAX, 0); count(colors)];
        for row in 0..pattern.rows() {
            for entry in span(pattern, row) {
                let color = match colors[pattern.columns()[entry]] {
                    NONE => continue,
                    color => color as usize,
                };
                if last[color].0 != row {
                    last[color] = (row, sums.len());
                    sums.push(CompressedEntry { place: color * pattern.rows() + row, terms: 0, entries: 0 });
                }
                let sum = last[color].1;
                sums[sum].terms += 1;
                sums[sum].entries ^= entry;
                sum_of[entry] = Some(sum);
            }
        }
        Self { sums, sum_of }
    }

    fn place_alone(&self, entry: usize) -> Option<usize> {
        let sum = self.sums[self.sum_of[entry]?];
        (sum.terms == 1).then_some(sum.place)
    }
}
