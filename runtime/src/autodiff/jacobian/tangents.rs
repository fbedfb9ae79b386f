//! Accumulates the Jacobian by dense tangents, where many paths join the same columns and rows, as across time steps.
//!
//! The columns are colored, and each vertex gets a tangent with a number for each color. The tangents of one level of
//! the graph are then a map whose rows are the colors of one vertex after another. It reads contiguous numbers, where
//! the sums of [`accumulate`](super::accumulate) look up both factors of each product in a table.

use std::collections::BTreeMap;

use super::Csr;
use super::graph::{Edge, LinearizedGraph, Vertex};
use super::reach::Reached;
use crate::base::limits::COMPILED_NUMBERS;
use crate::base::{Error, memory};
use crate::ir::{Body, Loops, Map, Positions, Run, Slot, Value, Vector};
use crate::ops::Op;
use crate::sparse::Pattern;
use crate::sparse::coloring::{color_columns, lower_bound};

/// A tangent has a multiple of so many numbers, to fill whole vectors.
const ALIGNMENT: usize = 4;
/// Lowering gives a shorter tangent an index table.
const SHORTEST_TANGENT: usize = 24;
/// So many dense products take the time of one that goes through tables.
const DENSE_PER_SPARSE: usize = 10;

/// How to compute the tangents, level by level.
///
/// Level 0 is a one between zeros, of which each column's tangent is a window.
pub(super) struct DenseTangents {
    /// The numbers in a tangent.
    width: usize,
    levels: Vec<Vec<Batch>>,
    /// For each entry, a level and a place among its tangents.
    entries: Vec<Slot>,
}

/// Vertices of one level that become one map. Those with fewer edges are padded with zeros.
struct Batch {
    /// For each term, the level that it reads, and where each vertex's tangent starts there.
    terms: Vec<(u32, Vec<u32>)>,
    /// The partials follow each other from here on, vertex by vertex.
    first_partial: usize,
}

/// A pattern, the way to its entries, and the partials that those are computed from.
type Planned = (Csr, DenseTangents, Vec<Slot>);

impl DenseTangents {
    /// `None` if sums of products are quicker. `rows` has the vertex of each row, unless that is constant.
    pub(super) fn if_quicker(
        graph: &LinearizedGraph,
        rows: &[Option<Vertex>],
        Reached { pattern, products }: Reached,
        is_lower: bool,
    ) -> Result<Option<Planned>, Error> {
        let vertices = needed(graph, rows);
        let edges: usize = vertices.iter().map(|&vertex| graph.edges(vertex).len()).sum();
        let width_for = |colors: usize| {
            let width = colors.max(SHORTEST_TANGENT).next_multiple_of(ALIGNMENT);
            (width.saturating_mul(edges) / DENSE_PER_SPARSE < products).then_some(width)
        };
        if width_for(lower_bound(&pattern)).is_none() {
            return Ok(None);
        }
        let colors = color_columns(&pattern, ALIGNMENT);
        let Some(width) = width_for(colors.iter().max().map_or(0, |&last| last as usize + 1)) else {
            return Ok(None);
        };
        COMPILED_NUMBERS.check(width.saturating_mul(vertices.len()))?;

        // Where the tangent of each vertex starts.
        let mut homes: Vec<Slot> =
            colors.iter().map(|&color| Slot::new(0, width - 1 - color as usize)).collect();
        homes.resize(graph.vertices(), Slot::ZERO);
        let (mut levels, mut partials) = (Vec::new(), Vec::new());
        for batches in batches(graph, &vertices, &mut homes) {
            for (number, &vertex) in batches.values().flatten().enumerate() {
                homes[vertex as usize].index = (number * width) as u32;
            }
            levels.push(batches.values().map(|own| Batch::new(graph, own, &homes, &mut partials)).collect());
        }
        let pattern = if is_lower { pattern.lower_triangle() } else { pattern };
        let mut entries = memory::with_capacity(pattern.nnz())?;
        for (columns, row) in pattern.iter_rows().zip(rows) {
            let home = row.map_or(Slot::ZERO, |vertex| homes[vertex as usize]);
            entries.extend(columns.iter().map(|&column| Slot { index: home.index + colors[column], ..home }));
        }
        Ok(Some((csr(&pattern)?, Self { width, levels, entries }, partials)))
    }

    /// Adds the maps, and returns the entries.
    pub(super) fn emit(self, loops: &mut Loops, partials: Vector) -> Vector {
        let Self { width, levels, entries } = self;
        let units = loops.table((1..2 * width).map(|place| f64::from(place == width)).collect());
        let (partials, mut tangents) = (copied(loops, partials), vec![copied(loops, (units, 2 * width - 1))]);
        for batches in levels {
            let pieces: Vec<Vector> =
                batches.iter().map(|batch| batch.emit(loops, width, partials, &tangents)).collect();
            let len = pieces.iter().map(|&(_, len)| len).sum();
            tangents.push((loops.concat(pieces), len));
        }
        let len = entries.len();
        let entries = loops.read(entries, &tangents);
        copied(loops, (entries, len))
    }
}

impl Batch {
    /// Appends the partials of `vertices` to `partials`.
    fn new(graph: &LinearizedGraph, vertices: &[Vertex], homes: &[Slot], partials: &mut Vec<Slot>) -> Self {
        let level = |edge: &Edge| homes[edge.from as usize].vector;
        // For each level, the most edges that a vertex has from it.
        let mut counts = BTreeMap::<u32, usize>::new();
        let sorted = |&vertex: &Vertex| {
            let mut edges = graph.edges(vertex).to_vec();
            edges.sort_by_key(|edge| (level(edge), homes[edge.from as usize].index));
            for own in edges.chunk_by(|a, b| level(a) == level(b)) {
                let count = counts.entry(level(&own[0])).or_default();
                *count = own.len().max(*count);
            }
            edges
        };
        let edges: Vec<Vec<Edge>> = vertices.iter().map(sorted).collect();
        let terms =
            counts.into_iter().flat_map(|(level, count)| std::iter::repeat_n((level, Vec::new()), count));
        let mut batch = Self { terms: terms.collect(), first_partial: partials.len() };
        for edges in edges {
            let mut edges = edges.into_iter().peekable();
            for (source, starts) in &mut batch.terms {
                let edge = edges.next_if(|edge| level(edge) == *source);
                starts.push(edge.map_or(0, |edge| homes[edge.from as usize].index));
                partials.push(edge.map_or(Slot::ZERO, |edge| edge.partial));
            }
        }
        batch
    }

    fn emit(&self, loops: &mut Loops, width: usize, partials: Vector, tangents: &[Vector]) -> Vector {
        let (mut body, mut operands, mut sum) = (Body::default(), Vec::new(), None);
        let vertices = self.terms[0].1.len();
        for (number, (level, starts)) in self.terms.iter().enumerate() {
            let windows = starts.iter().map(|&start| Run::new(start as usize, 1, width));
            let repeats = (0..vertices)
                .map(|row| Run::new(self.first_partial + row * self.terms.len() + number, 0, width));
            let reads: [(Vector, Positions); 2] =
                [(tangents[*level as usize], windows.collect()), (partials, repeats.collect())];
            let factors = reads.map(|((vector, len), positions)| {
                operands.push(loops.gather(vector, len, &positions));
                body.load(operands.len() - 1)
            });
            let product = body.apply(Op::STRONG_MUL, &factors);
            sum = Some(sum.map_or(product, |sum| body.apply(Op::ADD, &[sum, product])));
        }
        let rows = vertices * width;
        (loops.map(Map { rows, body, results: Vec::from_iter(sum) }, &operands)[0], rows)
    }
}

/// The vertices past the columns that lead to `rows`, the earliest first.
fn needed(graph: &LinearizedGraph, rows: &[Option<Vertex>]) -> Vec<Vertex> {
    let (mut is_needed, mut needed) = (vec![false; graph.vertices()], Vec::new());
    rows.iter().flatten().for_each(|&row| is_needed[row as usize] = true);
    for vertex in (graph.columns as Vertex..graph.vertices() as Vertex).rev() {
        if is_needed[vertex as usize] {
            graph.edges(vertex).iter().for_each(|edge| is_needed[edge.from as usize] = true);
            needed.push(vertex);
        }
    }
    needed.reverse();
    needed
}

/// Vertices by the levels that they read and the magnitude of their number of edges.
type SortedLevel = BTreeMap<(Vec<u32>, u32), Vec<Vertex>>;

/// The vertices of each level from 1 on. It notes each vertex's level in `homes`.
fn batches(graph: &LinearizedGraph, vertices: &[Vertex], homes: &mut [Slot]) -> Vec<SortedLevel> {
    let mut levels = Vec::new();
    for &vertex in vertices {
        let mut sources: Vec<u32> =
            graph.edges(vertex).iter().map(|edge| homes[edge.from as usize].vector).collect();
        let magnitude = sources.len().ilog2();
        sources.sort_unstable();
        sources.dedup();
        let latest = sources[sources.len() - 1];
        homes[vertex as usize].vector = latest + 1;
        levels.resize_with(levels.len().max(latest as usize + 1), SortedLevel::new);
        levels[latest as usize].entry((sources, magnitude)).or_default().push(vertex);
    }
    levels
}

/// A copy in memory of its own. A gather of a pick or a table would list each element, and a pick would scatter the
/// tangents.
fn copied(loops: &mut Loops, (value, rows): Vector) -> Vector {
    let mut body = Body::default();
    let results: Vec<Value> = vec![body.load(0)];
    (loops.map(Map { rows, body, results }, &[value])[0], rows)
}

fn csr(pattern: &Pattern) -> Result<Csr, Error> {
    let narrowed = |numbers: &[usize]| memory::collect(numbers.iter().map(|&number| number as i32));
    Ok(Csr {
        row_offsets: narrowed(pattern.row_starts())?,
        columns: narrowed(pattern.columns())?,
        cols: pattern.cols(),
    })
}
