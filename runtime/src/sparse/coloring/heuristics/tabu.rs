//! Tabu search for column colorings: Hertz and de Werra's Tabucol, with Galinier and Hao's tenure.
//!
//! The search takes one color away, then keeps making the best move of a column that clashes. A column
//! may not soon return to a color it has left.

use crate::sparse::Pattern;
use crate::sparse::coloring::budget::{Budget, LARGEST_TABLE, Random};
use crate::sparse::coloring::conflicts::Conflicts;
use crate::sparse::coloring::palette;
use crate::sparse::coloring::palette::count;

/// Removes colors from a valid coloring until `goal` are left or the budget is spent.
pub(crate) fn shrink(conflicts: &mut Conflicts<'_>, colors: &mut Vec<u32>, goal: usize, mut budget: Budget) {
    if count(colors) <= goal || colors.len() * count(colors) > LARGEST_TABLE {
        return;
    }
    let Some(graph) = conflicts.build() else { return };
    let mut random = Random::default();
    while count(colors) > goal && budget.spend(graph.nnz() + colors.len() * count(colors)) {
        let mut search = TabuSearch::without_last_color(&graph, colors);
        if search.repair(&mut budget, &mut random) {
            *colors = search.colors;
            palette::close_gaps(colors);
        }
    }
}

struct TabuSearch<'a> {
    graph: &'a Pattern,
    colors: Vec<u32>,
    palette: usize,
    /// For each column and color, the neighbors that have that color.
    neighbors: Vec<i32>,
    /// For each column and color, the turn from which the column may have it again.
    allowed_from: Vec<u32>,
    /// All columns that clash, some of them twice, and some that no longer do.
    clashing: Vec<usize>,
}

impl<'a> TabuSearch<'a> {
    fn without_last_color(graph: &'a Pattern, colors: &[u32]) -> Self {
        let palette = count(colors) - 1;
        let (neighbors, allowed_from) = (vec![0; colors.len() * palette], vec![0; colors.len() * palette]);
        let mut search =
            Self { graph, colors: colors.to_vec(), palette, neighbors, allowed_from, clashing: Vec::new() };
        let (kept, displaced): (Vec<_>, Vec<_>) =
            (0..colors.len()).partition(|&column| colors[column] < palette as u32);
        for column in kept {
            search.put(column, colors[column] as usize);
        }
        for column in displaced {
            let color = (0..palette).min_by_key(|&color| search.neighbors[column * palette + color]);
            search.put(column, color.unwrap_or(0));
        }
        search
    }

    /// Whether all clashes ended within the budget.
    fn repair(&mut self, budget: &mut Budget, random: &mut Random) -> bool {
        let mut turn = 0;
        loop {
            turn += 1;
            let Self { clashing, neighbors, colors, palette, .. } = self;
            clashing.retain(|&column| neighbors[column * *palette + colors[column] as usize] > 0);
            clashing.sort_unstable();
            clashing.dedup();
            if clashing.is_empty() || !budget.spend(clashing.len() * (*palette + 8)) {
                return clashing.is_empty();
            }
            let Some((column, color)) = self.best_move(turn, random) else { continue };

            let (old, others) = (self.colors[column] as usize, self.graph.row(column));
            others.iter().for_each(|&other| self.neighbors[other * self.palette + old] -= 1);
            let tenure = random.below(10) + self.clashing.len() * 3 / 5;
            self.allowed_from[column * self.palette + old] = turn + 1 + tenure as u32;
            self.put(column, color);
            budget.spend(2 * others.len());
        }
    }

    /// The allowed move that leaves the fewest clashes, chosen at random among equals.
    fn best_move(&self, turn: u32, random: &mut Random) -> Option<(usize, usize)> {
        let (mut best, mut least, mut ties) = (None, i32::MAX, 0);
        for &column in &self.clashing {
            let (start, own) = (column * self.palette, self.colors[column] as usize);
            let neighbors = &self.neighbors[start..][..self.palette];
            for (color, &clashes) in neighbors.iter().enumerate() {
                let change = clashes - neighbors[own];
                if change <= least && color != own && self.allowed_from[start + color] <= turn {
                    ties = if change < least { 1 } else { ties + 1 };
                    least = change;
                    if random.below(ties) == 0 {
                        best = Some((column, color));
                    }
                }
            }
        }
        best
    }

    /// Colors a column that is at present left out of its neighbors' counts.
    fn put(&mut self, column: usize, color: usize) {
        self.colors[column] = color as u32;
        for &other in self.graph.row(column) {
            self.neighbors[other * self.palette + color] += 1;
            if self.colors[other] == color as u32 {
                self.clashing.extend([column, other]);
            }
        }
    }
}
