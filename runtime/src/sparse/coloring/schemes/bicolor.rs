//! Star bicoloring: each entry is alone in the product of its column's color or of its row's.
//!
//! The entries are split into blocks by the lengths of their rows and columns, and each block is colored
//! from one side with colors of its own. Colors are listed for the columns and then for the rows, and those
//! of the rows are numbered after those of the columns.

use super::columns;
use crate::sparse::Pattern;
use crate::sparse::coloring::graph::{AdjacencyGraph, select};
use crate::sparse::coloring::heuristics::breakout;
use crate::sparse::coloring::heuristics::order::Order;
use crate::sparse::coloring::options::{ColoringOptions, Effort};
use crate::sparse::coloring::palette;
use crate::sparse::coloring::palette::{NONE, count, keep_better};

/// From how many splits the thorough effort starts a local search.
const SPLITS_SEARCHED: usize = 3;

pub(crate) fn color(pattern: &Pattern, options: ColoringOptions) -> Vec<u32> {
    let sides = Orientations { by_row: pattern, by_column: &pattern.transposed() };
    let goal = options.goal(lower_bound(pattern));
    let splits = sides.ranked_splits();
    let thorough = options.effort == Effort::Thorough;
    let start = if thorough { options.effort(Effort::Default) } else { options };
    let mut best = sides.color(splits[0], start);
    if thorough {
        let graph = AdjacencyGraph::bipartite(pattern);
        for &split in splits.iter().filter(|split| !split.is_one_sided()).take(SPLITS_SEARCHED) {
            if count(&best) > goal {
                let mut colors = sides.color(split, start);
                breakout::shrink(&graph, pattern.cols(), &mut colors, goal);
                keep_better(&mut best, colors);
            }
        }
    }

    // Coloring only columns or only rows may do better than its estimate, and the result should never lose to it.
    for (whole, lines) in [(Split::COLUMNS, sides.by_row), (Split::ROWS, sides.by_column)] {
        if count(&best) > goal.max(columns::lower_bound(lines)) {
            keep_better(&mut best, sides.color(whole, options));
        }
    }
    best
}

/// A lower bound on the colors: each product gives at most one entry for each row, or one for each column.
pub(crate) fn lower_bound(pattern: &Pattern) -> usize {
    pattern.nnz().div_ceil(pattern.rows().max(pattern.cols()).max(1))
}

/// A split of the entries into blocks by the lengths of their rows and columns. The field names fit a split that reads
/// the bulk by columns.
#[derive(Clone, Copy)]
struct Split {
    /// Whether rows and columns trade places.
    transposed: bool,
    /// Longer rows are read by row products.
    longest_row: usize,
    /// Longer columns are read by column products, also where they cross long rows.
    longest_column: usize,
}

impl Split {
    const COLUMNS: Self = Self { transposed: false, longest_row: usize::MAX, longest_column: usize::MAX };
    const ROWS: Self = Self { transposed: true, ..Self::COLUMNS };

    fn is_one_sided(self) -> bool {
        self.longest_row == usize::MAX
    }
}

#[derive(Clone, Copy)]
struct Orientations<'a> {
    by_row: &'a Pattern,
    by_column: &'a Pattern,
}

impl Orientations<'_> {
    fn transposed_if(self, transposed: bool) -> Self {
        if transposed { Self { by_row: self.by_column, by_column: self.by_row } } else { self }
    }

    /// The splits worth trying, by the colors they take in natural order.
    fn ranked_splits(self) -> Vec<Split> {
        let mut splits = Vec::new();
        for whole in [Split::COLUMNS, Split::ROWS] {
            splits.push(whole);
            let Self { by_row, by_column } = self.transposed_if(whole.transposed);
            for longest_row in thresholds(by_row) {
                let cutting = [longest_row, 4 * longest_row]
                    .into_iter()
                    .filter(|&len| len < columns::lower_bound(by_column));
                let lengths = cutting.chain([usize::MAX]);
                splits.extend(lengths.map(|longest_column| Split { longest_row, longest_column, ..whole }));
            }
        }
        let natural = ColoringOptions::default().effort(Effort::Greedy(Order::Natural));
        splits.sort_by_cached_key(|&split| count(&self.color(split, natural)));
        splits
    }

    fn color(self, split: Split, options: ColoringOptions) -> Vec<u32> {
        let Self { by_row, by_column } = self.transposed_if(split.transposed);
        let long_row = |row| by_row.row(row).len() > split.longest_row;
        let long_column = |column| by_column.row(column).len() > split.longest_column;

        let (mut columns, mut rows) = (vec![NONE; by_row.cols()], vec![NONE; by_row.rows()]);
        add_block(&mut columns, &select(by_row, |_, column| long_column(column)), options);
        add_block(
            &mut columns,
            &select(by_row, |row, column| !long_row(row) && !long_column(column)),
            options,
        );
        add_block(
            &mut rows,
            &select(by_column, |column, row| long_row(row) && !long_column(column)),
            options,
        );
        if split.transposed {
            std::mem::swap(&mut columns, &mut rows);
        }
        let first_row_color = count(&columns) as u32;
        columns.extend(rows.iter().map(|color| color.saturating_add(first_row_color)));
        palette::close_gaps(&mut columns);
        columns
    }
}

/// Falling row lengths, each a third below the last or exceeded by more than twice as many rows.
fn thresholds(pattern: &Pattern) -> Vec<usize> {
    let mut lengths: Vec<usize> = pattern.iter_rows().map(<[_]>::len).collect();
    lengths.sort_unstable_by(|a, b| b.cmp(a));
    let (mut thresholds, mut last) = (Vec::new(), 0);
    for (longer, &len) in lengths.iter().enumerate().skip(1) {
        if len < lengths[longer - 1] && (longer > 2 * last || 3 * len <= 2 * lengths[last]) {
            thresholds.push(len);
            last = longer;
        }
    }
    thresholds
}

/// Gives new colors to the columns that have entries in `block`.
fn add_block(colors: &mut [u32], block: &Pattern, options: ColoringOptions) {
    if block.nnz() > 0 {
        let (first, own) = (count(colors) as u32, columns::color(block, options));
        block.columns().iter().for_each(|&column| colors[column] = first + own[column]);
    }
}
