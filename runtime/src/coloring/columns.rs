//! Column coloring: no two columns of one color share a row.

use super::budget::Random;
use super::conflicts::Conflicts;
use super::greedy::first_fit;
use super::order::Order;
use super::palette::{self, count, keep_better};
use super::stencil;
use crate::pattern::Pattern;

/// The steps for each entry that orderings may take, beyond an allowance that covers small patterns.
const ORDERING_STEPS: usize = 128;
const ORDERING_ALLOWANCE: usize = 1 << 23;
const RECOLORING_ROUNDS: usize = 8;

/// The color of each column, numbered from 0 without gaps. Columns with no entries get color 0.
///
/// Colors are paid for `lanes` at a time, so the search ends once it cannot save a whole group.
pub(crate) fn color_columns(pattern: &Pattern, lanes: usize) -> Vec<u32> {
    let by_column = pattern.transposed();
    let bound = lower_bound(pattern);
    let mut best = first_fit(&by_column, 0..pattern.cols());
    if count(&best) <= bound.max(1) {
        return best;
    }

    // Recoloring a formula's classes moves the empty columns to color 0.
    let mut random = Random::default();
    let mut recolor =
        |colors: &[u32], round| first_fit(&by_column, palette::by_class(colors, round, &mut random));
    if let Some(colors) = stencil::periodic_band(pattern, count(&best)) {
        keep_better(&mut best, recolor(&colors, 0));
    }
    if let Some(colors) = stencil::lattice(pattern, bound..count(&best)) {
        keep_better(&mut best, recolor(&colors, 0));
    }

    let goal = bound.next_multiple_of(lanes.max(1));
    let mut conflicts = Conflicts::new(pattern, &by_column);
    let affordable = (ORDERING_STEPS * pattern.nnz() + ORDERING_ALLOWANCE) / conflicts.cost().max(1);
    for order in Order::BY_DEGREE.into_iter().take(affordable.max(1)) {
        if count(&best) > goal {
            keep_better(&mut best, first_fit(&by_column, order.of(&mut conflicts)));
        }
    }
    let mut latest = best.clone();
    for round in 0..RECOLORING_ROUNDS {
        if count(&latest) > goal {
            latest = recolor(&latest, round);
        }
    }
    keep_better(&mut best, latest);
    best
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
