//! The sparse Jacobian, entry by entry.
//!
//! One forward pass over the loops builds the [linearized graph](graph) of the function, whose edges are slots that will
//! hold partial derivatives. [`preaccumulate`] replaces each map by maps that also compute the partials of their
//! results. [`accumulate`] multiplies out the paths that remain, as sums of products, which also gives the pattern.
//! Where those paths are very many, [`tangents`] takes its place.

mod accumulate;
mod derived;
mod graph;
mod local;
mod preaccumulate;
mod reach;
mod second_order;
mod seeds;
mod spread;
mod tangents;

use crate::base::Error;
use crate::base::limits::COMPILED_NUMBERS;
use crate::ir::{Body, Builder, Instruction, Loops, Map, Node, NodeKind, Precision, Slot, Value, Vector};
use accumulate::Accumulated;
use graph::{Edge, GraphValue, LinearizedGraph};
use preaccumulate::{Preaccumulator, Task};
pub(super) use second_order::SecondOrder;

/// The pattern of a matrix as a device holds it: by rows, with sorted columns.
pub struct Csr {
    pub row_offsets: Vec<i32>,
    pub columns: Vec<i32>,
    pub cols: usize,
}

impl Csr {
    /// The row and the column of each entry.
    pub fn places(&self) -> impl Iterator<Item = (u32, u32)> {
        let rows = self.row_offsets.windows(2).zip(0..);
        rows.flat_map(|(span, row)| {
            self.columns[span[0] as usize..span[1] as usize].iter().map(move |&column| (row, column as u32))
        })
    }

    /// The number of the entry in this place, if there is one.
    pub fn position(&self, row: usize, column: usize) -> Option<usize> {
        let (first, end) = (self.row_offsets[row] as usize, self.row_offsets[row + 1] as usize);
        Some(first + self.columns[first..end].binary_search(&(column as i32)).ok()?)
    }
}

pub struct SparseEntries {
    pub pattern: Csr,
    pub entries: Vector,
}

/// The Jacobian of the first of `results` with respect to `inputs`, whose columns follow each other.
///
/// It also returns `results` as the new loops compute them, so that the old loops need not run.
pub fn jacobian(
    loops: &mut Loops,
    precision: Precision,
    inputs: &[Vector],
    results: &[Vector],
) -> Result<(SparseEntries, Vec<Vector>), Error> {
    differentiate(loops, precision, inputs, results, None)
}

/// The same. With `second_order`, the first of `results` is a gradient, and only the lower triangle is computed.
pub(super) fn differentiate(
    loops: &mut Loops,
    precision: Precision,
    inputs: &[Vector],
    results: &[Vector],
    second_order: Option<SecondOrder>,
) -> Result<(SparseEntries, Vec<Vector>), Error> {
    let is_lower = second_order.is_some();
    let mut linearizer = Linearizer { second_order, ..Linearizer::new(loops, precision, inputs) };
    linearizer.builder.loads_zeros = is_lower;
    tracing::info_span!("differentiate").in_scope(|| linearizer.sweep(results))?;
    let results: Vec<Vec<GraphValue>> =
        results.iter().map(|&result| linearizer.scalars(result).collect()).collect();
    let Linearizer { mut builder, graph, .. } = linearizer;

    let _span = tracing::info_span!("assemble").entered();
    let rows: Vec<_> = results[0].iter().map(|output| output.vertex()).collect();
    let Accumulated { pattern, slots, tangents } =
        accumulate::entries(&rows, is_lower, &graph, &mut builder)?;
    drop(graph);
    let values = results.into_iter().map(|scalars| scalars.iter().map(|scalar| scalar.value).collect());
    let mut vectors = builder.finish(loops, [slots].into_iter().chain(values).collect());
    let entries = tangents.into_iter().fold(vectors.remove(0), |partials, own| own.emit(loops, partials));
    Ok((SparseEntries { pattern, entries }, vectors))
}

struct Linearizer<'a> {
    loops: &'a Loops,
    builder: Builder,
    graph: LinearizedGraph,
    /// The elements of each value that is still to be read. A constant has one, for all of its elements.
    elements: Vec<Vec<GraphValue>>,
    second_order: Option<SecondOrder>,
}

impl<'a> Linearizer<'a> {
    fn new(loops: &'a Loops, precision: Precision, inputs: &[Vector]) -> Self {
        let (mut builder, mut elements) = (Builder::new(precision), vec![Vec::new(); loops.size()]);
        let mut columns = 0;
        for &(input, len) in inputs.iter().filter(|&&(_, len)| len > 0) {
            let slots = builder.import((input, len));
            elements[input.index()] =
                (0..len).map(|k| GraphValue::independent(slots.at(k), columns + k)).collect();
            columns += len;
        }
        Self { loops, builder, graph: LinearizedGraph::new(columns), elements, second_order: None }
    }

    fn scalars(&self, (value, len): Vector) -> impl Iterator<Item = GraphValue> {
        let elements = &self.elements[value.index()];
        (0..len).map(move |index| GraphValue::at(elements, index))
    }

    /// Finds the elements of each live value in turn, and keeps those of `results`.
    fn sweep(&mut self, results: &[Vector]) -> Result<(), Error> {
        let loops = self.loops;
        let (live, lens) = (loops.live(results.iter().map(|&(value, _)| value)), loops.lens());
        let (results_by_map, mut preaccumulator) = (loops.results_by_map(&live), Preaccumulator::default());
        let differentiated = loops.live([results[0].0]);
        let mut last_readers = vec![None; loops.size()];
        live.iter().for_each(|&value| {
            loops.operands(value).iter().for_each(|of| last_readers[of.index()] = Some(value))
        });
        results.iter().for_each(|(value, _)| last_readers[value.index()] = None);
        let maps_ahead = maps_ahead(loops, &live);

        for value in live {
            let (operands, len) = (loops.operands(value), lens[value.index()]);
            let mut map = |map: &Map, results: &[(Value, usize)]| {
                let mut local_gradients = None;
                if let Some(second_order) = &mut self.second_order {
                    for &operand in &operands {
                        let elements = &mut self.elements[operand.index()];
                        second_order.rescale(operand, elements, &mut self.builder, &mut self.graph)?;
                    }
                    local_gradients = Some(second_order.local_gradients(&operands, results));
                }
                let has_partials = |value| differentiated.binary_search(value).is_ok();
                let task = Task {
                    map,
                    results: results.iter().map(|(value, number)| (*number, has_partials(value))).collect(),
                    operands: operands.iter().map(|of| &self.elements[of.index()][..]).collect(),
                    local_gradients,
                    maps_ahead: maps_ahead[value.index()],
                };
                let found = preaccumulator.run(&task, &mut self.builder, &mut self.graph)?;
                results.iter().zip(found).for_each(|((result, _), own)| self.elements[result.index()] = own);
                Ok::<_, Error>(())
            };
            match (loops.instruction(value), loops.node(value)) {
                (Instruction::Apply(op, _), _) => {
                    let mut body = Body::default();
                    let arguments: Vec<Value> = (0..op.arity()).map(|load| body.load(load)).collect();
                    let results = vec![body.apply(op, &arguments)];
                    map(&Map { rows: len, body, results }, &[(value, 0)])?;
                }
                (_, Some(Node { kind: NodeKind::Map(own), .. })) => map(own, &results_by_map[&value])?,
                // A result of a map, or an independent input.
                _ if !self.elements[value.index()].is_empty() => {}
                (_, Some(node)) => self.elements[value.index()] = self.elements_of(value, node),
                (_, None) => {
                    let constant = loops.as_constant(value).map(|number| self.builder.constant(number));
                    self.elements[value.index()].extend(constant.map(GraphValue::passive));
                }
            }
            COMPILED_NUMBERS.check(self.builder.size().max(self.graph.size()))?;
            for operand in operands.iter().filter(|of| last_readers[of.index()] == Some(value)) {
                self.elements[operand.index()] = Vec::new();
            }
        }
        Ok(())
    }

    /// The elements of a node that needs no map.
    fn elements_of(&mut self, value: Value, node: &Node) -> Vec<GraphValue> {
        let operand = |number: usize| &self.elements[node.operands[number].0.index()][..];
        match &node.kind {
            NodeKind::Input { len, .. } => {
                let slots = self.builder.import((value, *len));
                (0..*len).map(|index| GraphValue::passive(slots.at(index))).collect()
            }
            NodeKind::Table(numbers) => {
                numbers.iter().map(|&number| GraphValue::passive(self.builder.constant(number))).collect()
            }
            NodeKind::Gather(positions) => {
                let elements = operand(0);
                positions
                    .map(|at| at.map_or(GraphValue::passive(Slot::ZERO), |at| GraphValue::at(elements, at)))
            }
            NodeKind::Pick(slots) => slots
                .iter()
                .map(|slot| GraphValue::at(operand(slot.vector as usize), slot.index as usize))
                .collect(),
            NodeKind::Concat => node.operands.iter().flat_map(|&piece| self.scalars(piece)).collect(),
            NodeKind::Sum(starts) => {
                let (elements, mut terms) = (operand(0), Vec::new());
                let sum = |span: std::ops::Range<usize>| {
                    let summands = span.map(|index| GraphValue::at(elements, index));
                    terms.clear();
                    terms.extend(summands.clone().map(|summand| (Slot::ONE, summand.value)));
                    let edges = summands
                        .filter_map(|summand| Some(Edge { from: summand.vertex()?, partial: Slot::ONE }));
                    self.graph.push(self.builder.sum(&terms), edges, true)
                };
                starts.spans().map(sum).collect()
            }
            NodeKind::Map(_) | NodeKind::Result(_) => unreachable!("a map gives its results their elements"),
        }
    }
}

/// For each of the `live` values, the most maps that follow it on a path to a result.
fn maps_ahead(loops: &Loops, live: &[Value]) -> Vec<usize> {
    let mut counts = vec![0; loops.size()];
    for &value in live.iter().rev() {
        let count = counts[value.index()] + usize::from(matches!(loops.kind(value), Some(NodeKind::Map(_))));
        loops.operands(value).iter().for_each(|of| counts[of.index()] = count.max(counts[of.index()]));
    }
    counts
}
