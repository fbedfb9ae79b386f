//! Star colorings in which the center of each star has the lower color: Powell and Toint's direct method.
//!
//! A row then has at most one entry of each color up to its own. That holds for every pair of a row and a
//! column, not just for the entries, which is what lets a plan's guard see any entry that the pattern lacks.

use std::cmp::Reverse;

use super::columns;
use crate::sparse::Pattern;
use crate::sparse::coloring::palette::{NONE, count, keep_better};

/// The color of each column of a symmetric pattern. Colors are paid for `lanes` at a time.
pub(crate) fn color_star_in_order(pattern: &Pattern, lanes: usize) -> Vec<u32> {
    let mut best = by_classes(pattern);
    // A column coloring has the same property, and wins where it has a formula.
    if count(&best).div_ceil(lanes) > columns::lower_bound(pattern).div_ceil(lanes).max(1) {
        keep_better(&mut best, columns::color_columns(pattern, lanes));
    }
    best
}

/// Colors one class at a time. Each takes columns that share no uncolored row, the longest first.
fn by_classes(pattern: &Pattern) -> Vec<u32> {
    let mut colors = vec![NONE; pattern.cols()];
    // For each column, a superset of its uncolored rows, and the number of the uncolored ones.
    let mut rows: Vec<Vec<usize>> = pattern.iter_rows().map(<[_]>::to_vec).collect();
    let mut lengths: Vec<usize> = rows.iter().map(Vec::len).collect();
    let mut claimed_by = vec![NONE; pattern.rows()];
    let mut waiting: Vec<usize> = (0..pattern.cols()).collect();
    for color in 0.. {
        if waiting.is_empty() {
            break;
        }
        waiting.sort_by_key(|&column| Reverse(lengths[column]));
        for &column in &waiting {
            if !any_claimed(&mut rows[column], |row| colors[row] < color, |row| claimed_by[row] == color) {
                colors[column] = color;
                for &row in &rows[column] {
                    claimed_by[row] = color;
                    lengths[row] -= 1;
                }
            }
        }
        waiting.retain(|&column| colors[column] == NONE);
    }
    colors
}

/// Whether any of `rows` is claimed. It drops those that are done as it meets them, so that a dense block is not
/// searched again for each color.
fn any_claimed(
    rows: &mut Vec<usize>,
    is_done: impl Fn(usize) -> bool,
    is_claimed: impl Fn(usize) -> bool,
) -> bool {
    let mut next = 0;
    while let Some(&row) = rows.get(next) {
        if is_done(row) {
            rows.swap_remove(next);
        } else if is_claimed(row) {
            return true;
        } else {
            next += 1;
        }
    }
    false
}
