//! Differentiates a map: each of its results gets a vertex, with one edge from each vertex that its row depends on.
//!
//! An operand may bring partials of its own from an earlier map. They are loaded, and chained on inside the body, so
//! that a stencil of several stages needs no sums afterwards. Rows can differ in which of their operands share a
//! variable, as at a boundary. So the rows are first grouped by that, and each group's body is differentiated once.

use rustc_hash::FxHashMap;

use super::graph::{Edge, LinearizedGraph, Scalar, Vertex};
use crate::autodiff::body::gradients;
use crate::autodiff::chain_rule::Gradient;
use crate::base::limits::COMPILED_NUMBERS;
use crate::base::{Error, Numbering};
use crate::ir::{Body, Builder, Column, Map, Slot, Value, transposed};

/// A result with more partials is opaque to the maps that read it.
const MOST_CHAINED: usize = 24;

/// In each row of a group, an operand has a partial with respect to one of the row's variables.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Seed {
    load: u32,
    variable: u32,
    /// If not, it is 1.
    is_loaded: bool,
}

/// Rows with the same seeds. The last two lists have equally many items for each row.
#[derive(Default)]
struct SeededRows {
    seeds: Vec<Seed>,
    rows: Vec<u32>,
    /// The vertex that each variable stands for.
    variables: Vec<Vertex>,
    /// For each seed that is loaded.
    partials: Vec<Slot>,
}

#[derive(Default)]
pub(super) struct Preaccumulator {
    variables: Numbering,
}

impl Preaccumulator {
    /// The elements of the `results` with these numbers, given those of the map's operands.
    pub(super) fn run(
        &mut self,
        map: &Map,
        results: &[usize],
        operands: &[&[Scalar]],
        builder: &mut Builder,
        graph: &mut LinearizedGraph,
    ) -> Result<Vec<Vec<Scalar>>, Error> {
        let is_active = |&load: &usize| operands[load].iter().any(|scalar| scalar.vertex().is_some());
        let mut active: Vec<usize> = map.loads_for(results).filter(is_active).collect();
        active.sort_unstable();
        let values: Vec<Value> = results.iter().map(|&number| map.results[number]).collect();
        let mut elements = vec![vec![Scalar::passive(Slot::ZERO); map.rows]; results.len()];
        for mut group in self.group(map.rows, &active, operands, graph) {
            let (derivative, loads, variables) =
                differentiate(&map.body, &values, &mut group, operands, builder);
            let numbers = derivative.rows.saturating_mul(derivative.results.len());
            COMPILED_NUMBERS.check(graph.size().saturating_add(numbers))?;
            add_vertices(&group, &builder.map(&derivative, loads)?, &variables, graph, &mut elements);
        }
        Ok(elements)
    }

    /// Groups the rows by the seeds of the `active` operands, in the order of each group's first row.
    fn group(
        &mut self,
        rows: usize,
        active: &[usize],
        operands: &[&[Scalar]],
        graph: &LinearizedGraph,
    ) -> Vec<SeededRows> {
        let (mut groups, mut numbers) = (Vec::<SeededRows>::new(), FxHashMap::<Vec<Seed>, usize>::default());
        let (mut own, mut number) = (SeededRows::default(), 0);
        for row in 0..rows {
            self.variables.start(graph.vertices());
            for &load in active {
                let Some(vertex) = Scalar::at(operands[load], row).vertex() else { continue };
                let itself = [Edge { from: vertex, partial: Slot::ONE }];
                for &Edge { from, partial } in
                    if graph.is_opaque(vertex) { &itself } else { graph.edges(vertex) }
                {
                    let variable = self.variables.get(from as usize).unwrap_or_else(|| {
                        own.variables.push(from);
                        self.variables.add(from as usize)
                    });
                    own.seeds.push(Seed { load: load as u32, variable, is_loaded: partial != Slot::ONE });
                    own.partials.extend((partial != Slot::ONE).then_some(partial));
                }
            }
            if groups.get(number).is_none_or(|previous| previous.seeds != own.seeds) {
                number = numbers.get(&own.seeds).copied().unwrap_or_else(|| {
                    numbers.insert(own.seeds.clone(), groups.len());
                    groups.push(SeededRows { seeds: own.seeds.clone(), ..SeededRows::default() });
                    groups.len() - 1
                });
            }
            own.seeds.clear();
            groups[number].rows.push(row as u32);
            groups[number].variables.append(&mut own.variables);
            groups[number].partials.append(&mut own.partials);
        }
        groups
    }
}

/// The group's map, whose results are each of `results` followed by its partials. With it come its loads, and for each
/// of `results` the variables of those partials.
fn differentiate(
    body: &Body,
    results: &[Value],
    group: &mut SeededRows,
    operands: &[&[Scalar]],
    builder: &Builder,
) -> (Map, Vec<Vec<Slot>>, Vec<Vec<u32>>) {
    let (rows, mut code, mut loads) = (group.rows.len(), Body::default(), Vec::new());
    let mut values = vec![None; operands.len()];
    let results = code.inline(body, results, |code, load| {
        let slots = group.rows.iter().map(|&row| Scalar::at(operands[load], row as usize).value).collect();
        *values[load].insert(builder.load(code, &mut loads, slots))
    });
    let mut partials =
        transposed(&std::mem::take(&mut group.partials), &Vec::from_iter(0..rows as u32)).into_iter();
    let mut seeds: Vec<(Value, Gradient)> = Vec::new();
    for own in group.seeds.chunk_by(|a, b| a.load == b.load) {
        let partial = |seed: &Seed| match seed.is_loaded.then(|| partials.next()).flatten() {
            Some(slots) => (seed.variable, builder.load(&mut code, &mut loads, slots)),
            None => (seed.variable, code.constant(1.0)),
        };
        let gradient = own.iter().map(partial).collect();
        seeds.extend(values[own[0].load as usize].map(|value| (value, gradient)));
    }
    let gradients = gradients(&mut code, &seeds, &results);
    let outputs =
        results.iter().zip(&gradients).flat_map(|(value, own)| [value].into_iter().chain(own.values()));
    let map = Map { rows, body: code, results: outputs.copied().collect() };
    (map, loads, gradients.into_iter().map(|gradient| gradient.into_keys().collect()).collect())
}

/// Adds each result of each row to the graph. `columns` are the results of the map from [`differentiate`].
fn add_vertices(
    group: &SeededRows,
    columns: &[Column],
    variables: &[Vec<u32>],
    graph: &mut LinearizedGraph,
    elements: &mut [Vec<Scalar>],
) {
    let width = group.variables.len() / group.rows.len();
    for (row, &original) in group.rows.iter().enumerate() {
        let (vertices, mut columns) = (&group.variables[row * width..][..width], columns);
        for (variables, elements) in variables.iter().zip(&mut *elements) {
            let (own, rest) = columns.split_at(1 + variables.len());
            let edge = |(&variable, partials): (&u32, &Column)| Edge {
                from: vertices[variable as usize],
                partial: partials.at(row),
            };
            let edges = variables.iter().zip(&own[1..]).map(edge);
            elements[original as usize] = graph.push(own[0].at(row), edges, variables.len() > MOST_CHAINED);
            columns = rest;
        }
    }
}
