//! Column coloring: no two columns of one color share a row.

use crate::sparse::Pattern;
use crate::sparse::coloring::budget::{Budget, Random, affordable_orderings, thorough_steps};
use crate::sparse::coloring::conflicts::Conflicts;
use crate::sparse::coloring::heuristics::greedy::first_fit;
use crate::sparse::coloring::heuristics::order::Order;
use crate::sparse::coloring::heuristics::{stencil, tabu};
use crate::sparse::coloring::options::{ColoringOptions, Effort};
use crate::sparse::coloring::palette;
use crate::sparse::coloring::palette::{count, keep_better};

const RECOLORING_ROUNDS: usize = 8;
/// A stencil with more entries is not ordered by degree. Its degrees are all alike, so that would take most of the time
/// and seldom save a color.
const LARGE_STENCIL: usize = 1 << 18;

/// The color of each column, numbered from 0 without gaps. Columns with no entries get color 0.
///
/// Colors are paid for `lanes` at a time, so the search ends once it cannot save a whole group.
pub(crate) fn color_columns(pattern: &Pattern, lanes: usize) -> Vec<u32> {
    color(pattern, ColoringOptions::default().lanes(lanes))
}

/// [`color_columns`] at any effort.
pub(crate) fn color(pattern: &Pattern, options: ColoringOptions) -> Vec<u32> {
    let by_column = pattern.transposed();
    let mut conflicts = Conflicts::new(pattern, &by_column);
    if let Effort::Greedy(order) = options.effort {
        return first_fit(&by_column, order.of(&mut conflicts));
    }

    let bound = lower_bound(pattern).max(1);
    let mut best = first_fit(&by_column, 0..pattern.cols());
    for formula in [stencil::periodic_band, stencil::lattice] {
        if count(&best) > bound
            && let Some(colors) = formula(pattern, bound..count(&best))
        {
            // A formula may skip colors, and colors the empty columns too.
            let order = palette::by_class(&colors, 0, &mut Random::default());
            keep_better(&mut best, first_fit(&by_column, order));
        }
    }

    let goal = options.goal(bound);
    let is_large_stencil = pattern.nnz() > LARGE_STENCIL && stencil::is_regular(pattern);
    let orderings = if is_large_stencil { 0 } else { affordable_orderings(pattern.nnz(), conflicts.cost()) };
    for order in Order::BY_DEGREE.into_iter().take(orderings) {
        if count(&best) > goal {
            keep_better(&mut best, first_fit(&by_column, order.of(&mut conflicts)));
        }
    }
    recolor(&by_column, &mut best, goal, RECOLORING_ROUNDS);

    if options.effort == Effort::Thorough {
        let steps = thorough_steps(pattern.nnz());
        let round = 4 * (pattern.nnz() + pattern.rows() + pattern.cols()) + 1;
        recolor(&by_column, &mut best, goal, steps / round);
        tabu::shrink(&mut conflicts, &mut best, goal, Budget::new(steps));
    }
    best
}

fn recolor(by_column: &Pattern, colors: &mut Vec<u32>, goal: usize, rounds: usize) {
    palette::recolor(colors, goal, rounds, |order| first_fit(by_column, order));
}

/// The length of the longest row, which no column coloring can beat.
pub(crate) fn lower_bound(pattern: &Pattern) -> usize {
    pattern.iter_rows().map(<[_]>::len).max().unwrap_or(0)
}

/// The first row with two columns of one color, and those columns in order.
pub(crate) fn first_clash(pattern: &Pattern, colors: &[u32]) -> Option<(usize, usize, usize)> {
    // The row and column where each color was last seen.
    let mut last = vec![(usize::MAX, 0); count(colors)];
    for (row, columns) in pattern.iter_rows().enumerate() {
        for &column in columns {
            let (last_row, rival) = std::mem::replace(&mut last[colors[column] as usize], (row, column));
            if last_row == row {
                return Some((row, rival, column));
            }
        }
    }
    None
}
