//! Greedy star coloring: neighbors differ, and every path on four vertices has three colors.
//!
//! The edges between any two colors then form stars. This is the algorithm of Gebremedhin, Tarafdar, Manne
//! and Pothen (2007), which remembers the center of each edge's star.

use crate::sparse::coloring::graph::AdjacencyGraph;
use crate::sparse::coloring::palette::{Forbidden, NONE};

pub(crate) fn first_fit(graph: &AdjacencyGraph, order: Vec<usize>) -> Vec<u32> {
    let mut colors = vec![NONE; graph.vertices()];
    let mut forbidden = Forbidden::new(graph.vertices());
    // Whether each arc leads to the center of a star with several edges.
    let mut inward = vec![false; graph.adjacency().nnz()];
    let mut neighbors_with = vec![0; graph.vertices()];

    for vertex in order {
        let colored = graph.arcs(vertex).filter(|&(_, neighbor)| colors[neighbor] != NONE);
        let colored: Vec<_> = colored.map(|(arc, neighbor)| (arc, neighbor, colors[neighbor])).collect();
        for &(_, _, color) in &colored {
            forbidden.insert(color);
            neighbors_with[color as usize] += 1;
        }
        for &(_, neighbor, color) in &colored {
            let is_center = neighbors_with[color as usize] > 1;
            for (arc, beyond) in graph.arcs(neighbor) {
                if colors[beyond] != NONE && (is_center || inward[arc]) {
                    forbidden.insert(colors[beyond]);
                }
            }
        }

        let chosen = forbidden.take_lowest_free();
        for &(arc, neighbor, color) in &colored {
            inward[graph.reverse(arc)] = neighbors_with[color as usize] > 1;
            if let Some((onward, _)) = graph.arcs(neighbor).find(|&(_, beyond)| colors[beyond] == chosen) {
                inward[arc] = true;
                inward[graph.reverse(onward)] = true;
            }
        }
        colored.iter().for_each(|&(_, _, color)| neighbors_with[color as usize] = 0);
        colors[vertex] = chosen;
    }
    colors
}
