//! The search for star and acyclic colorings of a symmetric pattern.
//!
//! Neighbors always differ in color, as if the diagonal were full.

use super::columns;
use crate::sparse::Pattern;
use crate::sparse::coloring::budget::{affordable_orderings, thorough_steps};
use crate::sparse::coloring::conflicts::{Conflicts, DENSE};
use crate::sparse::coloring::graph::{AdjacencyGraph, entries, select};
use crate::sparse::coloring::heuristics::order::Order;
use crate::sparse::coloring::heuristics::{acyclic, breakout, star};
use crate::sparse::coloring::options::{ColoringOptions, Effort, Scheme};
use crate::sparse::coloring::palette;
use crate::sparse::coloring::palette::{count, keep_better};

pub(crate) fn color(pattern: &Pattern, scheme: Scheme, options: ColoringOptions) -> Vec<u32> {
    let goal = options.goal(lower_bound(pattern));
    let mut closed = Pattern::new(pattern.cols());
    for (row, columns) in pattern.iter_rows().enumerate() {
        closed.push_row(columns.iter().copied().chain([row]));
    }

    // The greedy algorithms are quadratic in the degree, so hubs are set aside. They get colors of their
    // own, none twice in any row, which lets all their entries be read directly.
    let is_hub = |vertex| closed.row(vertex).len() > DENSE;
    let hub_colors = columns::color(&select(&closed, |_, column| is_hub(column)), ColoringOptions::default());
    let mut best =
        color_sparse(&AdjacencyGraph::induced(pattern, |vertex| !is_hub(vertex)), scheme, options, goal);
    let first_hub_color = count(&best) as u32;
    for hub in (0..best.len()).filter(|&vertex| is_hub(vertex)) {
        best[hub] = first_hub_color + hub_colors[hub];
    }
    palette::close_gaps(&mut best);

    // A column coloring serves both schemes, and wins where it has a formula.
    if !matches!(options.effort, Effort::Greedy(_)) && count(&best) > goal.max(columns::lower_bound(&closed))
    {
        keep_better(&mut best, columns::color(&closed, options));
    }
    if options.effort == Effort::Thorough && scheme == Scheme::Star {
        breakout::shrink(&AdjacencyGraph::induced(pattern, |_| true), pattern.cols(), &mut best, goal);
    }
    best
}

fn color_sparse(
    mut graph: &AdjacencyGraph,
    scheme: Scheme,
    options: ColoringOptions,
    goal: usize,
) -> Vec<u32> {
    let first_fit = if scheme == Scheme::Star { star::first_fit } else { acyclic::first_fit };
    let greedy = move |order| first_fit(graph, order);
    if let Effort::Greedy(order) = options.effort {
        return greedy(order.of(&mut graph));
    }

    let adjacency = graph.adjacency();
    let mut second_neighbors = Conflicts::new(adjacency, adjacency);
    let cost = second_neighbors.cost() + graph.vertices() + 1;
    let mut best = greedy(Order::Natural.of(&mut graph));
    for order in Order::BY_DEGREE.into_iter().take(affordable_orderings(adjacency.nnz(), cost)) {
        if count(&best) > goal {
            keep_better(&mut best, greedy(order.of(&mut graph)));
        }
        if count(&best) > goal && options.effort == Effort::Thorough {
            keep_better(&mut best, greedy(order.of(&mut second_neighbors)));
        }
    }
    if options.effort == Effort::Thorough {
        palette::recolor(&mut best, goal, thorough_steps(adjacency.nnz()) / (4 * cost), greedy);
    }
    best
}

/// The fewest colors whose forests can hold all edges: `k` colors on `n` vertices hold at most
/// `(k - 1) (n - k / 2)`.
pub(crate) fn lower_bound(pattern: &Pattern) -> usize {
    let arcs = entries(pattern).filter(|(row, column)| row != column).count();
    let vertices = pattern.iter_rows().filter(|row| !row.is_empty()).count();
    (1..=vertices).find(|colors| (colors - 1) * (2 * vertices - colors) >= arcs).unwrap_or(0)
}
