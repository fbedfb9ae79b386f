//! Accumulates the Jacobian from the linearized graph, with sums of products, and lists its entries.
//!
//! Each row is swept in reverse, so a long chain that ends in one row costs its length. A vertex that several rows
//! reach gets a gradient of its own, so that they do not each sweep what lies behind it. That is given up where it
//! costs more than all those sweeps could, as along a chain of several states.

use std::cmp::Reverse;
use std::collections::binary_heap::{BinaryHeap, PeekMut};

use rustc_hash::FxHashMap;

use super::Csr;
use super::graph::{Edge, LinearizedGraph, Vertex};
use super::reach::dry_run;
use super::tangents::DenseTangents;
use crate::base::limits::COMPILED_NUMBERS;
use crate::base::{Error, memory};
use crate::ir::{Builder, Slot};

/// With so few rows to sweep, none shares its work: the shared gradients could be far longer.
const FEW_ROWS: usize = 16;

/// With fewer products for each edge of a row, dense tangents are not worth a dry run.
const MANY_PRODUCTS: usize = 8;

pub(super) struct Accumulated {
    pub(super) pattern: Csr,
    /// The entries, or the partials from which `tangents` computes them.
    pub(super) slots: Vec<Slot>,
    pub(super) tangents: Option<DenseTangents>,
}

/// `rows` has the vertex of each row, unless that is constant. With `is_lower`, the entries above the diagonal are left out.
pub(super) fn entries(
    rows: &[Option<Vertex>],
    is_lower: bool,
    graph: &LinearizedGraph,
    builder: &mut Builder,
) -> Result<Accumulated, Error> {
    let unfinished: Vec<Vertex> =
        rows.iter().flatten().copied().filter(|&row| !is_finished(row, graph)).collect();
    let shared = shared(&unfinished, graph);
    if (!shared.is_empty() || has_many_products(&unfinished, graph))
        && let Some(reached) = dry_run(graph, rows, &shared)?
        && let Some((pattern, tangents, slots)) = DenseTangents::if_quicker(graph, rows, reached, is_lower)?
    {
        return Ok(Accumulated { pattern, slots, tangents: Some(tangents) });
    }

    let mut sweep = RowSweep::new(graph);
    let (mut budget, mut held, mut spent) = (MemoryBudget::default(), 0, 0);
    for vertex in shared {
        let mut gradient = Vec::new();
        spent += sweep.row(vertex, Vertex::MAX, builder, |edge| gradient.push(edge));
        if spent / unfinished.len() > graph.size() {
            (sweep.shared, held) = Default::default();
            break;
        }
        held += gradient.len();
        sweep.shared.insert(vertex, gradient);
        budget.check(builder.size() + held)?;
    }
    if !is_lower {
        budget.check(builder.size().saturating_add(sweep.fewest_numbers(&unfinished)))?;
    }
    let mut pattern = Csr { row_offsets: vec![0], columns: Vec::new(), cols: graph.columns };
    // Where no paths remain to be multiplied out, as is common, each edge of an output is an entry.
    let direct = rows.iter().flatten().copied().filter(|&row| !graph.is_column(row));
    let expected = direct.map(|row| graph.edges(row).len()).sum::<usize>().min(graph.size());
    let mut entries = memory::with_capacity(expected)?;
    memory::reserve_exact(&mut pattern.columns, expected)?;
    for (&vertex, row) in rows.iter().zip(0..) {
        let last = if is_lower { row } else { Vertex::MAX };
        let mut push = |Edge { from, partial }| {
            pattern.columns.push(from as i32);
            entries.push(partial);
        };
        match vertex {
            Some(vertex) if let Some(order) = sweep.sorted_edges(vertex) => {
                let edges = graph.edges(vertex);
                order.iter().map(|&edge| edges[edge]).filter(|edge| edge.from <= last).for_each(&mut push);
            }
            Some(vertex) => _ = sweep.row(vertex, last, builder, push),
            None => {}
        }
        budget.check(builder.size() + held + entries.len())?;
        pattern.row_offsets.push(entries.len() as i32);
    }
    Ok(Accumulated { pattern, slots: entries, tangents: None })
}

fn has_many_products(rows: &[Vertex], graph: &LinearizedGraph) -> bool {
    let edges = rows.iter().flat_map(|&row| graph.edges(row));
    let inner = edges.clone().filter(|edge| !graph.is_column(edge.from));
    rows.len() > FEW_ROWS
        && inner.map(|edge| graph.edges(edge.from).len()).sum::<usize>() > MANY_PRODUCTS * edges.count()
}

/// Whether no path to `vertex` is longer than one edge.
fn is_finished(vertex: Vertex, graph: &LinearizedGraph) -> bool {
    graph.is_column(vertex) || graph.edges(vertex).iter().all(|edge| graph.is_column(edge.from))
}

/// The unfinished vertices that more than one of `rows` would sweep, the earliest first.
fn shared(rows: &[Vertex], graph: &LinearizedGraph) -> Vec<Vertex> {
    const SEVERAL: Vertex = Vertex::MAX;
    if rows.len() <= FEW_ROWS {
        return Vec::new();
    }
    // For each vertex, the row or the shared vertex whose sweep reaches it.
    let mut sweepers = vec![None; graph.vertices()];
    let reach = |sweeper: &mut Option<Vertex>, row| {
        *sweeper = Some(if sweeper.is_none_or(|own| own == row) { row } else { SEVERAL })
    };
    rows.iter().for_each(|&row| reach(&mut sweepers[row as usize], row));
    let mut shared = Vec::new();
    for vertex in (graph.columns as Vertex..graph.vertices() as Vertex).rev() {
        let Some(mut row) = sweepers[vertex as usize] else { continue };
        if row == SEVERAL && !is_finished(vertex, graph) {
            shared.push(vertex);
            row = vertex;
        }
        for edge in graph.edges(vertex).iter().filter(|edge| !graph.is_column(edge.from)) {
            reach(&mut sweepers[edge.from as usize], row);
        }
    }
    shared.reverse();
    shared
}

struct RowSweep<'a> {
    graph: &'a LinearizedGraph,
    /// The gradients of the shared vertices, as edges from columns.
    shared: FxHashMap<Vertex, Vec<Edge>>,
    /// Each term of an adjoint, by its vertex and its place in `adjoints`. All of a vertex's are there once every later
    /// vertex has been passed.
    waiting: BinaryHeap<(Vertex, Reverse<u32>)>,
    adjoints: Vec<(Slot, Slot)>,
    /// A column, an adjoint and a partial.
    terms: Vec<(Vertex, Slot, Slot)>,
    products: Vec<(Slot, Slot)>,
    order: Vec<usize>,
}

impl<'a> RowSweep<'a> {
    fn new(graph: &'a LinearizedGraph) -> Self {
        let (shared, waiting, adjoints, terms, products, order) = Default::default();
        Self { graph, shared, waiting, adjoints, terms, products, order }
    }

    /// The order of the edges of `root` by column, if they all start at columns and no two at the same.
    fn sorted_edges(&mut self, root: Vertex) -> Option<&[usize]> {
        let graph = self.graph;
        let edges = (!graph.is_column(root) && is_finished(root, graph)).then(|| graph.edges(root))?;
        let sorts = |order: &[usize]| order.is_sorted_by(|&a, &b| edges[a].from < edges[b].from);
        // Most rows go in the order of the row before.
        if self.order.len() != edges.len() || !sorts(&self.order) {
            self.order.clear();
            self.order.extend(0..edges.len());
            self.order.sort_unstable_by_key(|&edge| edges[edge].from);
            sorts(&self.order).then_some(())?;
        }
        Some(&self.order)
    }

    /// A lower bound on the numbers that `rows` will take, so that a dense matrix is refused before it is multiplied out.
    ///
    /// A row has each entry of a shared gradient that it reads, and a product takes a term and a sum besides.
    fn fewest_numbers(&self, rows: &[Vertex]) -> usize {
        let counts = |(&vertex, gradient): (&Vertex, &Vec<Edge>)| {
            let factors = gradient.iter().filter(|edge| ![Slot::ZERO, Slot::ONE].contains(&edge.partial));
            (vertex, (gradient.len(), factors.count()))
        };
        let counts: FxHashMap<Vertex, (usize, usize)> = self.shared.iter().map(counts).collect();
        let of_edge = |edge: &Edge| {
            counts
                .get(&edge.from)
                .map(|&(len, factors)| if edge.partial.is_constant() { len } else { len + 2 * factors })
        };
        let own = rows.iter().filter(|row| !counts.is_empty() && !counts.contains_key(row));
        own.filter_map(|&row| self.graph.edges(row).iter().filter_map(of_edge).max())
            .fold(0, usize::saturating_add)
    }

    /// Hands the derivatives of `root` to `each`, by increasing column up to `last`. Returns how many terms they took.
    fn row(
        &mut self,
        root: Vertex,
        last: Vertex,
        builder: &mut Builder,
        mut each: impl FnMut(Edge),
    ) -> usize {
        if self.graph.is_column(root) {
            (root <= last).then(|| each(Edge { from: root, partial: Slot::ONE }));
            return 1;
        }
        let mut next = Some((root, Slot::ONE));
        while let Some((vertex, adjoint)) = next {
            for &Edge { from, partial } in
                self.shared.get(&vertex).map_or(self.graph.edges(vertex), Vec::as_slice)
            {
                if self.graph.is_column(from) {
                    self.terms.extend((from <= last).then_some((from, adjoint, partial)));
                } else if vertex == root && partial == Slot::ONE && is_finished(from, self.graph) {
                    // The summands of a scatter-add need no adjoints.
                    let edges = self.graph.edges(from).iter().filter(|edge| edge.from <= last);
                    self.terms.extend(edges.map(|edge| (edge.from, Slot::ONE, edge.partial)));
                } else {
                    self.waiting.push((from, Reverse(self.adjoints.len() as u32)));
                    self.adjoints.push(product(adjoint, partial));
                }
            }
            next = self.waiting.peek().copied().map(|(vertex, _)| {
                self.products.clear();
                while let Some(top) = self.waiting.peek_mut().filter(|top| top.0 == vertex) {
                    self.products.push(self.adjoints[PeekMut::pop(top).1.0 as usize]);
                }
                (vertex, builder.sum(&self.products))
            });
        }
        self.adjoints.clear();
        self.terms.sort_by_key(|&(column, ..)| column);
        for terms in self.terms.chunk_by(|a, b| a.0 == b.0) {
            let partial = match *terms {
                [(_, Slot::ONE, partial)] => partial,
                _ => {
                    self.products.clear();
                    let nonzero = terms.iter().filter(|&&(_, a, b)| a != Slot::ZERO && b != Slot::ZERO);
                    self.products.extend(nonzero.map(|&(_, adjoint, partial)| product(adjoint, partial)));
                    builder.sum(&self.products)
                }
            };
            each(Edge { from: terms[0].0, partial });
        }
        self.terms.drain(..).len()
    }
}

/// A weight and a term. The weight is 1 if either factor is, so that the sum may need no weights.
fn product(a: Slot, b: Slot) -> (Slot, Slot) {
    if b == Slot::ONE { (b, a) } else { (a, b) }
}

/// How many numbers there is known to be memory for. Only this pass can outgrow the tape by any factor.
struct MemoryBudget(usize);

impl Default for MemoryBudget {
    /// So few numbers are not worth asking the allocator about.
    fn default() -> Self {
        Self(1 << 20)
    }
}

impl MemoryBudget {
    /// What the later passes and the device need for each number, beyond what is held already.
    const BYTES_TO_FINISH: usize = 20;

    /// Fails if these are past the limit, or if the allocator would refuse what it takes to finish with them.
    fn check(&mut self, numbers: usize) -> Result<(), Error> {
        if numbers > self.0 {
            COMPILED_NUMBERS.check(numbers)?;
            self.0 = (numbers + numbers / 8).min(COMPILED_NUMBERS.most);
            memory::check_memory(self.0.saturating_mul(Self::BYTES_TO_FINISH))?;
        }
        Ok(())
    }
}
