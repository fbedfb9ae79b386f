//! A dry run of [`accumulate`](super::accumulate): it finds the pattern, and counts the products.

use std::ops::Range;

use super::graph::{LinearizedGraph, Vertex};
use crate::base::limits::COMPILED_NUMBERS;
use crate::base::{Error, Numbering, memory};
use crate::sparse::Pattern;

/// Shared gradients are followed until they cost so many times more than a sweep of the whole graph for each row.
const PATIENCE: usize = 4;
/// Dense tangents copy each entry through a table in the end, so with fewer products for each they gain little.
const FEWEST_PER_ENTRY: usize = 4;

pub(super) struct Reached {
    pub(super) pattern: Pattern,
    pub(super) products: usize,
}

/// `shared` are the vertices that get gradients of their own, the earliest first. `None` if dense tangents cannot
/// pay: the products are few, or those gradients grow too long.
pub(super) fn dry_run(
    graph: &LinearizedGraph,
    rows: &[Option<Vertex>],
    shared: &[Vertex],
) -> Result<Option<Reached>, Error> {
    let (seen, stack, found, columns) = Default::default();
    let mut search =
        ColumnSearch { graph, seen, stack, found, columns, spans: vec![0..0; graph.vertices()], products: 0 };
    let unshared = rows.len().saturating_mul(graph.size());
    for &vertex in shared {
        search.share(vertex)?;
        if search.products / PATIENCE > unshared {
            return Ok(None);
        }
    }
    // Where each row has little more than one long gradient, as beside a sum over all unknowns, the pattern is not worth
    // its memory.
    let (mut products, mut entries) = (search.products, 0);
    for &row in rows.iter().flatten().filter(|&&row| !graph.is_column(row)) {
        let lens = graph.edges(row).iter().map(|edge| search.spans[edge.from as usize].len());
        (products, entries) = (products + lens.clone().sum::<usize>(), entries + lens.max().unwrap_or(0));
    }
    if products < FEWEST_PER_ENTRY * entries {
        return Ok(None);
    }
    let mut pattern = Pattern::new(graph.columns);
    for row in rows {
        search.found.clear();
        row.iter().for_each(|&vertex| _ = search.run(vertex));
        pattern.reserve(search.found.len())?;
        pattern.push_row(search.found.iter().map(|&column| column as usize));
    }
    let products = search.products.min(unshared);
    Ok((products / FEWEST_PER_ENTRY >= pattern.nnz()).then_some(Reached { pattern, products }))
}

struct ColumnSearch<'a> {
    graph: &'a LinearizedGraph,
    seen: Numbering,
    stack: Vec<Vertex>,
    /// The columns of the latest search.
    found: Vec<Vertex>,
    /// The columns that reach the shared vertices, and where those of each vertex are. The span of any other is empty.
    columns: Vec<Vertex>,
    spans: Vec<Range<u32>>,
    products: usize,
}

impl ColumnSearch<'_> {
    /// Adds the columns that reach `root` to `found`, and returns the longest span that it has read.
    fn run(&mut self, root: Vertex) -> Range<u32> {
        let Self { graph, seen, stack, found, columns, spans, products } = self;
        seen.start(graph.vertices());
        let mut is_new = |vertex: &Vertex| {
            seen.get(*vertex as usize).is_none().then(|| seen.add(*vertex as usize)).is_some()
        };
        let mut longest = 0..0;
        stack.push(root);
        while let Some(vertex) = stack.pop() {
            let span = &spans[vertex as usize];
            if graph.is_column(vertex) {
                found.push(vertex);
            } else if span.is_empty() {
                *products += graph.edges(vertex).len();
                stack.extend(graph.edges(vertex).iter().map(|edge| edge.from).filter(&mut is_new));
            } else {
                *products += span.len();
                if *span != longest {
                    found.extend(
                        columns[span.start as usize..span.end as usize].iter().copied().filter(&mut is_new),
                    );
                    longest = std::cmp::max_by_key(longest, span.clone(), Range::len);
                }
            }
        }
        longest
    }

    /// Notes the columns of `vertex`. Once all columns reach a time step, the later ones take no more memory.
    fn share(&mut self, vertex: Vertex) -> Result<(), Error> {
        self.found.clear();
        let mut span = self.run(vertex);
        if span.len() < self.found.len() {
            COMPILED_NUMBERS.check(self.columns.len() + self.found.len())?;
            memory::reserve(&mut self.columns, self.found.len())?;
            span.start = self.columns.len() as u32;
            self.columns.extend(&self.found);
            span.end = self.columns.len() as u32;
        }
        self.spans[vertex as usize] = span;
        Ok(())
    }
}
