//! The orders in which a greedy coloring may take the vertices of a graph.
//!
//! They are those of Gebremedhin, Nguyen, Patwary and Pothen, "ColPack" (2013).

use std::cmp::Reverse;

/// An order in which to color greedily. Two columns are neighbors if they share a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Order {
    /// By index.
    Natural,
    /// By falling number of neighbors.
    LargestFirst,
    /// From the back: the last is the one with the fewest neighbors among those not yet placed.
    SmallestLast,
    /// The next is the one with the most neighbors among those already placed.
    IncidenceDegree,
    /// The next is the one with the most neighbors among those not yet placed.
    DynamicLargestFirst,
}

/// What an ordering needs to know of a graph.
pub(crate) trait Neighbors {
    fn vertices(&self) -> usize;

    fn degrees(&mut self) -> Vec<usize>;

    /// Visits each neighbor once. It may leave some out, and they then never count as placed.
    fn for_each_neighbor(&mut self, vertex: usize, visit: impl FnMut(usize));
}

impl Order {
    /// The orders that look at the graph, cheapest first.
    pub(crate) const BY_DEGREE: [Self; 4] =
        [Self::LargestFirst, Self::SmallestLast, Self::IncidenceDegree, Self::DynamicLargestFirst];

    pub(crate) fn of(self, graph: &mut impl Neighbors) -> Vec<usize> {
        let mut vertices: Vec<usize> = (0..graph.vertices()).collect();
        if self == Self::Natural {
            return vertices;
        }
        let degrees = graph.degrees();
        vertices.sort_by_key(|&vertex| Reverse(degrees[vertex]));
        let top = degrees.iter().copied().max().unwrap_or(0);
        match self {
            Self::Natural | Self::LargestFirst => vertices,
            Self::SmallestLast => {
                let keys = degrees.iter().map(|degree| top - degree).collect();
                let mut order = Queue::new(keys, top, &vertices).drain(graph, 1);
                order.reverse();
                order
            }
            Self::IncidenceDegree => Queue::new(vec![0; degrees.len()], top, &vertices).drain(graph, 1),
            Self::DynamicLargestFirst => Queue::new(degrees, top, &vertices).drain(graph, -1),
        }
    }
}

/// A priority queue of vertices with small keys: a stack for each key.
struct Queue {
    stacks: Vec<Vec<usize>>,
    keys: Vec<usize>,
    /// Where each vertex is in its stack, until it is taken.
    places: Vec<Option<usize>>,
    /// No key is above this.
    top: usize,
}

impl Queue {
    /// Equal keys come out as they are listed in `vertices`. No key may ever exceed `top`.
    fn new(keys: Vec<usize>, top: usize, vertices: &[usize]) -> Self {
        let mut queue = Self { stacks: vec![Vec::new(); top + 1], places: vec![None; keys.len()], keys, top };
        vertices.iter().rev().for_each(|&vertex| queue.push(vertex));
        queue
    }

    /// Takes the vertex with the highest key and adds `change` to its neighbors' keys, until none is left.
    fn drain(mut self, graph: &mut impl Neighbors, change: isize) -> Vec<usize> {
        let mut order = Vec::with_capacity(self.keys.len());
        while let Some(vertex) = self.pop() {
            order.push(vertex);
            graph.for_each_neighbor(vertex, |neighbor| self.adjust(neighbor, change));
        }
        order
    }

    fn push(&mut self, vertex: usize) {
        let key = self.keys[vertex];
        self.places[vertex] = Some(self.stacks[key].len());
        self.stacks[key].push(vertex);
        self.top = self.top.max(key);
    }

    fn pop(&mut self) -> Option<usize> {
        while self.stacks[self.top].is_empty() {
            self.top = self.top.checked_sub(1)?;
        }
        self.stacks[self.top].pop().inspect(|&vertex| self.places[vertex] = None)
    }

    fn adjust(&mut self, vertex: usize, change: isize) {
        let Some(place) = self.places[vertex] else { return };
        let stack = &mut self.stacks[self.keys[vertex]];
        stack.swap_remove(place);
        if let Some(&moved) = stack.get(place) {
            self.places[moved] = Some(place);
        }
        self.keys[vertex] = self.keys[vertex].wrapping_add_signed(change);
        self.push(vertex);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sparse::Pattern;
    use crate::sparse::coloring::budget::Random;
    use crate::sparse::coloring::conflicts::Conflicts;

    #[test]
    fn each_order_meets_its_definition() {
        let (mut pattern, mut random) = (Pattern::new(40), Random::default());
        (0..30).for_each(|_| pattern.push_row([(); 4].map(|()| random.below(40))));
        let by_column = pattern.transposed();
        let adjacent = |a, b| a != b && pattern.iter_rows().any(|row| row.contains(&a) && row.contains(&b));
        let degree = |vertex, among: &[usize]| among.iter().filter(|&&other| adjacent(vertex, other)).count();

        for order in Order::BY_DEGREE {
            let all = order.of(&mut Conflicts::new(&pattern, &by_column));
            assert!(all.len() == 40 && (0..40).all(|vertex| all.contains(&vertex)));
            for (place, &vertex) in all.iter().enumerate() {
                let (before, through, rest) = (&all[..place], &all[..=place], &all[place..]);
                let most = |among| rest.iter().all(|&other| degree(other, among) <= degree(vertex, among));
                let holds = match order {
                    Order::LargestFirst => most(&all),
                    Order::IncidenceDegree => most(before),
                    Order::DynamicLargestFirst => most(rest),
                    _ => before.iter().all(|&other| degree(other, through) >= degree(vertex, through)),
                };
                assert!(holds, "{order:?} at {place}");
            }
        }
    }
}
