//! Local search for colorings from which every entry can be read directly.
//!
//! An edge is readable if its ends differ in color, and one of them has a color that no other neighbor
//! of the opposite end has. On a symmetric pattern's graph that defines a star coloring; on the bipartite
//! graph, a star bicoloring.
//!
//! The search takes one color away, then recolors vertices near unreadable edges until none is left. An
//! edge that resists gains weight, until it is worth breaking others for (Morris's breakout method).

use std::ops::Range;

use crate::sparse::coloring::budget::{Budget, LARGEST_TABLE, Random, thorough_steps};
use crate::sparse::coloring::graph::AdjacencyGraph;
use crate::sparse::coloring::palette;
use crate::sparse::coloring::palette::{NONE, count};

/// How many times the search may fail to do without a color before its budget is gone.
const ATTEMPTS: usize = 2;

/// Removes colors from a valid coloring until `goal` are left or the budget is spent.
///
/// The first `columns` vertices have the low colors. If there are others, they have the high colors, and any vertex may
/// stay uncolored.
pub(crate) fn shrink(graph: &AdjacencyGraph, columns: usize, colors: &mut Vec<u32>, goal: usize) {
    if graph.vertices() * count(colors) > LARGEST_TABLE || u32::try_from(graph.adjacency().nnz()).is_err() {
        return;
    }
    let mut random = Random::default();
    for attempt in 0..ATTEMPTS {
        let mut budget = Budget::new(thorough_steps(graph.adjacency().nnz()) / ATTEMPTS);
        while count(colors) > goal && budget.spend(graph.vertices() * count(colors) + graph.adjacency().nnz())
        {
            let sizes = palette::class_sizes(colors);
            let first_row_color = count(&colors[..columns]);
            // Attempts alternate between dropping a column color and a row color, where there are both.
            let sides = [0..first_row_color, first_row_color..sizes.len()];
            let side = sides.into_iter().cycle().skip(attempt % 2).find(|side| !side.is_empty());
            let Some(dropped) = side.and_then(|side| side.min_by_key(|&color| sizes[color])) else { return };

            let mut search = BreakoutSearch::without(dropped as u32, graph, columns, colors, &mut random);
            if search.repair(&mut budget) {
                *colors = search.colors;
                palette::close_gaps(colors);
            }
        }
    }
}

/// The neighbors of one vertex that have one color.
#[derive(Clone, Copy, Default)]
struct Tally {
    neighbors: u32,
    /// The arcs to them, XORed, which names the arc when there is just one.
    arcs: u32,
}

struct BreakoutSearch<'a> {
    graph: &'a AdjacencyGraph,
    columns: usize,
    first_row_color: usize,
    colors: Vec<u32>,
    tallies: Vec<Tally>,
    /// The weight of the edges that each color would leave unreadable, for the vertex last priced.
    prices: Vec<i64>,
    weights: Vec<i64>,
    /// All unreadable edges, and some that have been mended since.
    suspects: Vec<usize>,
    is_suspect: Vec<bool>,
    random: &'a mut Random,
}

impl<'a> BreakoutSearch<'a> {
    /// Starts from `colors`, with the vertices of one color moved to where they do least harm.
    fn without(
        dropped: u32,
        graph: &'a AdjacencyGraph,
        columns: usize,
        colors: &[u32],
        random: &'a mut Random,
    ) -> Self {
        let (palette, arcs) = (count(colors) - 1, graph.adjacency().nnz());
        let first_row_color = count(&colors[..columns]);
        let mut search = Self {
            graph,
            columns,
            first_row_color: first_row_color - usize::from((dropped as usize) < first_row_color),
            colors: vec![NONE; colors.len()],
            tallies: vec![Tally::default(); colors.len() * palette],
            prices: vec![0; palette],
            weights: vec![1; arcs],
            suspects: Vec::new(),
            is_suspect: vec![false; arcs],
            random,
        };
        for (vertex, &color) in
            colors.iter().enumerate().filter(|&(_, &color)| color != NONE && color != dropped)
        {
            search.set(vertex, color - u32::from(color > dropped));
        }
        for vertex in (0..colors.len()).filter(|&vertex| colors[vertex] == dropped) {
            let color = search.best_change(vertex).map_or(NONE, |(_, color)| color);
            search.set(vertex, color);
        }
        (0..arcs).for_each(|arc| search.suspect(arc));
        search
    }

    /// Whether every edge became readable within the budget.
    fn repair(&mut self, budget: &mut Budget) -> bool {
        while !self.suspects.is_empty() {
            let place = self.random.below(self.suspects.len());
            let edge = self.suspects[place];
            if self.is_readable(edge) {
                self.is_suspect[self.suspects.swap_remove(place)] = false;
                continue;
            }

            let mut best = None;
            let mut steps = 1;
            for vertex in self.culprits(edge).into_iter().flatten() {
                steps += (self.graph.arcs(vertex).len() + 1) * (self.choices(vertex).len() + 8);
                if let Some((change, color)) = self.best_change(vertex)
                    && best.is_none_or(|(least, _, _)| change < least)
                {
                    best = Some((change, vertex, color));
                }
            }
            match best {
                Some((..=0, vertex, color)) => self.recolor(vertex, color),
                _ => self.weights[edge] += 1,
            }
            if !budget.spend(steps) {
                return false;
            }
        }
        true
    }

    /// The vertices whose recoloring could make an edge readable, shuffled: its ends, and for each end the one other
    /// vertex that competes with it for its color.
    fn culprits(&mut self, edge: usize) -> [Option<usize>; 4] {
        let ends = [edge, self.graph.reverse(edge)];
        let [first, second] = ends.map(|arc| Some(self.graph.head(arc)));
        let [third, fourth] = ends.map(|arc| self.only_rival(arc).map(|rival| self.graph.head(rival)));
        let mut culprits = [first, second, third, fourth]
            .map(|culprit| culprit.filter(|&vertex| !self.choices(vertex).is_empty()));
        self.random.shuffle(&mut culprits);
        culprits
    }

    fn choices(&self, vertex: usize) -> Range<usize> {
        if vertex < self.columns { 0..self.first_row_color } else { self.first_row_color..self.prices.len() }
    }

    /// The change in the weight of the unreadable edges under the best other color for a vertex, and that color.
    fn best_change(&mut self, vertex: usize) -> Option<(i64, u32)> {
        let current = self.colors[vertex];
        self.set(vertex, NONE);
        let uncolored = self.price(vertex);
        self.set(vertex, current);

        let price = |color| if color == NONE { uncolored } else { self.prices[color as usize] };
        let choices = self.choices(vertex);
        let start = choices.start + self.random.below(choices.len());
        let colors = (start..choices.end).chain(choices.start..start).map(|color| color as u32);
        let none = (self.columns < self.colors.len()).then_some(NONE);
        let best = none
            .into_iter()
            .chain(colors)
            .filter(|&color| color != current)
            .min_by_key(|&color| price(color))?;
        Some((price(best) - price(current), best))
    }

    /// Fills `prices` for a vertex that has no color, and returns the price of leaving it so.
    fn price(&mut self, vertex: usize) -> i64 {
        let mut uncolored = 0;
        self.prices.fill(0);
        for (arc, neighbor) in self.graph.arcs(vertex) {
            let weight = self.weights[self.graph.edge(arc)];
            let at_stake = if self.is_alone(vertex, neighbor) { 0 } else { weight };
            uncolored += at_stake;
            for color in self.choices(vertex) {
                let Tally { neighbors, arcs } = self.tallies[self.slot(neighbor, color as u32)];
                if color as u32 == self.colors[neighbor] {
                    self.prices[color] += weight;
                } else if neighbors > 0 {
                    self.prices[color] += at_stake;
                    if neighbors == 1 && !self.is_alone(self.graph.head(arcs as usize), neighbor) {
                        self.prices[color] += self.weights[self.graph.edge(arcs as usize)];
                    }
                }
            }
        }
        uncolored
    }

    fn recolor(&mut self, vertex: usize, color: u32) {
        self.set(vertex, color);
        for (arc, _) in self.graph.arcs(vertex) {
            self.suspect(arc);
            if let Some(rival) = self.only_rival(self.graph.reverse(arc)) {
                self.suspect(rival);
            }
        }
    }

    fn set(&mut self, vertex: usize, color: u32) {
        let old = std::mem::replace(&mut self.colors[vertex], color);
        for (color, change) in [(old, -1), (color, 1)].into_iter().filter(|&(color, _)| color != NONE) {
            for (arc, neighbor) in self.graph.arcs(vertex) {
                let slot = self.slot(neighbor, color);
                let tally = &mut self.tallies[slot];
                tally.neighbors = tally.neighbors.wrapping_add_signed(change);
                tally.arcs ^= self.graph.reverse(arc) as u32;
            }
        }
    }

    fn suspect(&mut self, arc: usize) {
        let edge = self.graph.edge(arc);
        if !self.is_suspect[edge] && !self.is_readable(edge) {
            self.is_suspect[edge] = true;
            self.suspects.push(edge);
        }
    }

    fn slot(&self, vertex: usize, color: u32) -> usize {
        vertex * self.prices.len() + color as usize
    }

    /// The neighbors of `vertex` that have the color of `neighbor`.
    fn tally(&self, vertex: usize, neighbor: usize) -> Tally {
        match self.colors[neighbor] {
            NONE => Tally::default(),
            color => self.tallies[self.slot(vertex, color)],
        }
    }

    fn is_alone(&self, vertex: usize, neighbor: usize) -> bool {
        self.tally(vertex, neighbor).neighbors == 1
    }

    fn ends(&self, arc: usize) -> (usize, usize) {
        (self.graph.head(self.graph.reverse(arc)), self.graph.head(arc))
    }

    /// The other arc from the same vertex to the same color, if there is exactly one.
    fn only_rival(&self, arc: usize) -> Option<usize> {
        let (tail, head) = self.ends(arc);
        let tally = self.tally(tail, head);
        (tally.neighbors == 2).then_some(tally.arcs as usize ^ arc)
    }

    fn is_readable(&self, arc: usize) -> bool {
        let (tail, head) = self.ends(arc);
        self.colors[tail] != self.colors[head] && (self.is_alone(tail, head) || self.is_alone(head, tail))
    }
}
