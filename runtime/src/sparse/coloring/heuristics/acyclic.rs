//! Greedy acyclic coloring: neighbors differ, and every cycle has three colors.
//!
//! The edges between any two colors then form trees. This is the algorithm of Gebremedhin, Tarafdar, Manne
//! and Pothen (2007), which keeps those trees as disjoint sets of edges.

use crate::sparse::coloring::graph::AdjacencyGraph;
use crate::sparse::coloring::palette::{Forbidden, NONE};

pub(crate) fn first_fit(graph: &AdjacencyGraph, order: Vec<usize>) -> Vec<u32> {
    const NEVER: (usize, usize) = (usize::MAX, 0);

    let mut colors = vec![NONE; graph.vertices()];
    let mut forbidden = Forbidden::new(graph.vertices());
    let mut trees = DisjointSets((0..graph.adjacency().nnz()).collect());
    // The last vertex to reach each tree, and through which neighbor.
    let mut reached = vec![NEVER; graph.adjacency().nnz()];
    // The last vertex with a neighbor of each color, and the edge between them.
    let mut edge_to = vec![NEVER; graph.vertices()];

    for vertex in order {
        let colored = |vertex| graph.arcs(vertex).filter(|&(_, neighbor)| colors[neighbor] != NONE);
        colored(vertex).for_each(|(_, neighbor)| forbidden.insert(colors[neighbor]));
        for (_, neighbor) in colored(vertex) {
            for (arc, beyond) in colored(neighbor) {
                if !forbidden.contains(colors[beyond]) {
                    // A second way into one tree would close a cycle.
                    let last = &mut reached[trees.root(graph.edge(arc))];
                    if last.0 == vertex && last.1 != neighbor {
                        forbidden.insert(colors[beyond]);
                    }
                    *last = (vertex, neighbor);
                }
            }
        }

        let chosen = forbidden.take_lowest_free();
        for (arc, neighbor) in colored(vertex) {
            let edge = graph.edge(arc);
            let (last, sibling) = std::mem::replace(&mut edge_to[colors[neighbor] as usize], (vertex, edge));
            if last == vertex {
                trees.join(edge, sibling);
            }
            if let Some((onward, _)) = graph.arcs(neighbor).find(|&(_, beyond)| colors[beyond] == chosen) {
                trees.join(edge, graph.edge(onward));
            }
        }
        colors[vertex] = chosen;
    }
    colors
}

/// The parent of each element, or the element itself at a root.
struct DisjointSets(Vec<usize>);

impl DisjointSets {
    fn root(&mut self, mut element: usize) -> usize {
        while self.0[element] != element {
            self.0[element] = self.0[self.0[element]];
            element = self.0[element];
        }
        element
    }

    fn join(&mut self, first: usize, second: usize) {
        let (first, second) = (self.root(first), self.root(second));
        self.0[first] = second;
    }
}
