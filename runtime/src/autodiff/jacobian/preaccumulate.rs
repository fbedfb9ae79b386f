//! Differentiates a map: each of its results gets a vertex, with one edge from each vertex that its row depends on.
//!
//! An operand may bring partials of its own from an earlier map. They are loaded, and chained on inside the body, so
//! that a stencil of several stages needs no sums afterwards. Rows can differ in which of their operands share a
//! variable, as at a boundary. So the rows are first grouped by that, and each group's body is differentiated once.

use rustc_hash::FxHashMap;

use super::graph::{Edge, GraphValue, LinearizedGraph, Vertex};
use super::second_order::GradientPlaces;
use crate::autodiff::body::{forward, gradients};
use crate::autodiff::chain_rule::Gradient;
use crate::base::limits::COMPILED_NUMBERS;
use crate::base::{Error, Numbering};
use crate::ir::{Body, Builder, Column, Map, Slot, Value, transposed};

/// A result with more partials is [opaque](LinearizedGraph::is_opaque) to the maps that read it.
const MOST_CHAINED: usize = 24;

/// In each row of a group, an operand has a partial with respect to one of the row's variables.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct LoadSeed {
    load: u32,
    variable: u32,
    /// If not, it is 1.
    is_loaded: bool,
}

/// Rows with the same seeds. The last two lists have equally many items for each row.
#[derive(Default)]
struct SeededRows {
    seeds: Vec<LoadSeed>,
    rows: Vec<u32>,
    /// The vertex that each variable stands for.
    variables: Vec<Vertex>,
    /// For each seed that is loaded.
    partials: Vec<Slot>,
}

/// A map to be differentiated.
pub(super) struct Task<'a> {
    pub(super) map: &'a Map,
    /// The number of each live result, and whether its partials are wanted.
    pub(super) results: Vec<(usize, bool)>,
    /// The elements of each operand.
    pub(super) operands: Vec<&'a [GraphValue]>,
    /// `None` unless the partials are second derivatives.
    pub(super) local_gradients: Option<Vec<GradientPlaces>>,
}

/// The map of one group, which also computes partials.
struct Differentiated {
    map: Map,
    loads: Vec<Vec<Slot>>,
    /// For each of the task's results: its number in `map`, and each variable with the number of its partial.
    results: Vec<(usize, Vec<(u32, usize)>)>,
}

#[derive(Default)]
pub(super) struct Preaccumulator {
    variables: Numbering,
}

impl Preaccumulator {
    /// The elements of each of the task's results.
    pub(super) fn run(
        &mut self,
        task: &Task<'_>,
        builder: &mut Builder,
        graph: &mut LinearizedGraph,
    ) -> Result<Vec<Vec<GraphValue>>, Error> {
        let Task { map, results, operands, .. } = task;
        let wanted: Vec<usize> = results.iter().filter(|(_, is)| *is).map(|&(number, _)| number).collect();
        let is_active = |&load: &usize| operands[load].iter().any(|scalar| scalar.vertex().is_some());
        let mut active: Vec<usize> = map.loads_for(&wanted).filter(is_active).collect();
        active.sort_unstable();
        let mut elements = vec![vec![GraphValue::passive(Slot::ZERO); map.rows]; results.len()];
        for mut group in self.group(map.rows, &active, operands, graph) {
            let Differentiated { map, loads, results } = differentiate(task, &mut group, builder);
            COMPILED_NUMBERS
                .check(graph.size().saturating_add(map.rows.saturating_mul(map.results.len())))?;
            graph.reserve(map.rows * results.iter().map(|(_, partials)| partials.len()).sum::<usize>())?;
            add_vertices(&group, &builder.map(&map, loads)?, &results, graph, &mut elements);
        }
        Ok(elements)
    }

    /// Groups the rows by the seeds of the `active` operands, in the order of each group's first row.
    fn group(
        &mut self,
        rows: usize,
        active: &[usize],
        operands: &[&[GraphValue]],
        graph: &LinearizedGraph,
    ) -> Vec<SeededRows> {
        let (mut groups, mut numbers) =
            (Vec::<SeededRows>::new(), FxHashMap::<Vec<LoadSeed>, usize>::default());
        let (mut own, mut number) = (SeededRows::default(), 0);
        for row in 0..rows {
            self.variables.start(graph.vertices());
            for &load in active {
                let Some(vertex) = GraphValue::at(operands[load], row).vertex() else { continue };
                let itself = [Edge { from: vertex, partial: Slot::ONE }];
                for &Edge { from, partial } in
                    if graph.is_opaque(vertex) { &itself } else { graph.edges(vertex) }
                {
                    let variable = self.variables.get(from as usize).unwrap_or_else(|| {
                        own.variables.push(from);
                        self.variables.add(from as usize)
                    });
                    own.seeds.push(LoadSeed { load: load as u32, variable, is_loaded: partial != Slot::ONE });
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

fn differentiate(task: &Task<'_>, group: &mut SeededRows, builder: &Builder) -> Differentiated {
    let (rows, mut code, mut loads) = (group.rows.len(), Body::default(), Vec::new());
    let mut values = vec![None; task.operands.len()];
    let results: Vec<Value> = task.results.iter().map(|&(number, _)| task.map.results[number]).collect();
    let results = code.inline(&task.map.body, &results, |code, load| {
        let slots =
            group.rows.iter().map(|&row| GraphValue::at(task.operands[load], row as usize).value).collect();
        *values[load].insert(builder.load(code, &mut loads, slots))
    });
    let mut partials =
        transposed(&std::mem::take(&mut group.partials), &Vec::from_iter(0..rows as u32)).into_iter();
    let mut seeds: Vec<(Value, Gradient)> = Vec::new();
    for own in group.seeds.chunk_by(|a, b| a.load == b.load) {
        let partial = |seed: &LoadSeed| match seed.is_loaded.then(|| partials.next()).flatten() {
            Some(slots) => (seed.variable, builder.load(&mut code, &mut loads, slots)),
            None => (seed.variable, code.constant(1.0)),
        };
        let gradient = own.iter().map(partial).collect();
        seeds.extend(values[own[0].load as usize].map(|value| (value, gradient)));
    }

    let wanted: Vec<Value> =
        results.iter().zip(&task.results).filter(|(_, own)| own.1).map(|(&value, _)| value).collect();
    // In reverse, the second partial of a quotient would be formed alone, and could leave the range.
    let mode = if task.local_gradients.is_some() { forward } else { gradients };
    let mut found = mode(&mut code, &seeds, &wanted).into_iter();
    let mut gradients: Vec<Gradient> =
        task.results.iter().map(|own| own.1.then(|| found.next()).flatten().unwrap_or_default()).collect();
    task.local_gradients.iter().flatten().for_each(|places| mirror(places, &group.seeds, &mut gradients));

    // A first derivative is stored once for each use, as each may go straight to its place in the matrix.
    let (mut outputs, mut numbers) = (Vec::new(), FxHashMap::default());
    let mut number = |value: Value| {
        let number = if task.local_gradients.is_some() {
            *numbers.entry(value).or_insert(outputs.len())
        } else {
            outputs.len()
        };
        outputs.extend((number == outputs.len()).then_some(value));
        number
    };
    let numbered = |(value, gradient): (Value, Gradient)| {
        (number(value), gradient.into_iter().map(|(variable, partial)| (variable, number(partial))).collect())
    };
    let results = results.into_iter().zip(gradients).map(numbered).collect();
    // Zeros were loaded only so that no partial would fold away. Now that each has its place, they may.
    if builder.loads_zeros {
        code = builder.fold_zeros(&code, &mut outputs, &mut loads);
    }
    Differentiated { map: Map { rows, body: code, results: outputs }, loads, results }
}

/// Makes the two equal second partials of each pair of variables one value, so that the other's code is dead.
///
/// That holds for the variables that enter the map through a single load, and unscaled.
fn mirror(gradient: &GradientPlaces, seeds: &[LoadSeed], gradients: &mut [Gradient]) {
    let is_alone = |seed: &&LoadSeed| {
        !seed.is_loaded && seeds.iter().filter(|own| own.variable == seed.variable).count() == 1
    };
    let variable = |&(load, place): &(usize, usize)| {
        Some((seeds.iter().filter(|seed| seed.load as usize == load).find(is_alone)?.variable, place))
    };
    let pairs: Vec<(u32, usize)> = gradient.iter().filter_map(variable).collect();
    for (count, &(a, by_a)) in pairs.iter().enumerate() {
        for &(b, by_b) in &pairs[..count] {
            // The body is in the order of its values, so the earlier one needs none of the later one's code.
            if let (Some(&one), Some(&other)) = (gradients[by_a].get(&b), gradients[by_b].get(&a)) {
                gradients[by_a].insert(b, one.min(other));
                gradients[by_b].insert(a, one.min(other));
            }
        }
    }
}

/// Adds each result of each row to the graph. `columns` are the results of the map that `results` refer to.
fn add_vertices(
    group: &SeededRows,
    columns: &[Column],
    results: &[(usize, Vec<(u32, usize)>)],
    graph: &mut LinearizedGraph,
    elements: &mut [Vec<GraphValue>],
) {
    let width = group.variables.len() / group.rows.len();
    for (row, &original) in group.rows.iter().enumerate() {
        let vertices = &group.variables[row * width..][..width];
        for ((value, partials), elements) in results.iter().zip(&mut *elements) {
            let edge = |&(variable, partial): &(u32, usize)| Edge {
                from: vertices[variable as usize],
                partial: columns[partial].at(row),
            };
            elements[original as usize] =
                graph.push(columns[*value].at(row), partials.iter().map(edge), partials.len() > MOST_CHAINED);
        }
    }
}
