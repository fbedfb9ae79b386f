//! Differentiates a map: each of its results gets a vertex, with one edge from each vertex that its row depends on.
//!
//! An operand may bring partials of its own from an earlier map. They are loaded, and chained on inside the body, so
//! that a stencil of several stages needs no sums afterwards. Rows can differ in which of their operands share a
//! variable, as at a boundary. So the rows are first grouped by that, and each group's body is differentiated once.

use rustc_hash::FxHashMap;

use super::graph::{Edge, GraphValue, LinearizedGraph, Vertex};
use super::local::{LocalFunction, LocalJacobians, LocalResult, Symmetry};
use super::second_order::GradientPlaces;
use super::spread::{self, VariableSet};
use crate::autodiff::chain_rule::Gradient;
use crate::base::limits::COMPILED_NUMBERS;
use crate::base::{Error, Numbering};
use crate::ir::{Body, Builder, Column, Map, Slot, Value, transposed};

/// A result with more partials is [opaque](LinearizedGraph::is_opaque) to the maps that read it.
const MOST_CHAINED: usize = 24;
/// If such a result has so many maps still ahead of it, as among time steps, all later results are opaque too. Chaining
/// would start over again and again, and each time split the rows near a boundary into groups of one.
const MANY_MAPS: usize = 16;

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
    /// The most maps on a path from this one to a result.
    pub(super) maps_ahead: usize,
}

/// The map of one group, which also computes partials.
struct Differentiated {
    map: Map,
    loads: Vec<Vec<Slot>>,
    /// For each of the task's results, its numbers among those of `map`.
    results: Vec<LocalResult>,
    /// The rows of `map` for each of the group's: one, or one for each variable if those are [`spread`].
    copies: usize,
}

#[derive(Default)]
pub(super) struct Preaccumulator {
    variables: Numbering,
    jacobians: LocalJacobians,
    /// Whether all results are opaque from now on.
    has_stopped_chaining: bool,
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
        let mut has_overflowed = false;
        for mut group in self.group(map.rows, &active, operands, graph) {
            let Differentiated { map, loads, results, copies } =
                self.differentiate(task, &wanted, &mut group, builder);
            COMPILED_NUMBERS
                .check(graph.size().saturating_add(map.rows.saturating_mul(map.results.len())))?;
            let counts = results.iter().map(|(_, partials)| partials.len());
            graph.reserve(group.rows.len() * counts.clone().sum::<usize>())?;
            has_overflowed |= counts.max() > Some(MOST_CHAINED);
            let most_chained = if self.has_stopped_chaining { 0 } else { MOST_CHAINED };
            let columns = builder.map(&map, loads)?;
            add_vertices(&group, (&columns, copies), &results, most_chained, graph, &mut elements);
        }
        self.has_stopped_chaining |= has_overflowed && task.maps_ahead >= MANY_MAPS;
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

    /// `wanted` are the numbers of the results whose partials are wanted.
    fn differentiate(
        &mut self,
        task: &Task<'_>,
        wanted: &[usize],
        group: &mut SeededRows,
        builder: &Builder,
    ) -> Differentiated {
        let (rows, variables) = (group.rows.len(), group.variables.len() / group.rows.len());
        let seeds = group.seeds.iter().map(|seed| (seed.load as usize, seed.variable));
        let spread = spread::if_quicker(task.map, wanted, (rows, variables), seeds);
        let copies = if spread.is_some() { variables } else { 1 };
        let (function, mut loads) = local_function(task, group, copies, builder);
        let jacobian = self.jacobians.of(function);

        let mut loads = jacobian.loads.iter().map(|&load| std::mem::take(&mut loads[load])).collect();
        let (mut body, mut outputs) = (jacobian.body.clone(), jacobian.outputs.clone());
        // Zeros were loaded only so that no partial would fold away. Now that each has its place, they may.
        if builder.loads_zeros && copies == 1 {
            body = builder.fold_zeros(&body, &mut outputs, &mut loads);
        }
        let mut results = jacobian.results.clone();
        let with_partials = results.iter_mut().zip(&task.results).filter(|(_, own)| own.1);
        for (((_, partials), _), set) in with_partials.zip(spread.into_iter().flatten()) {
            let reaching = (0..VariableSet::BITS).filter(|variable| set >> variable & 1 == 1);
            *partials = reaching.map(|variable| (variable, partials[0].1)).collect();
        }
        Differentiated { map: Map { rows: rows * copies, body, results: outputs }, loads, results, copies }
    }
}

/// The task's body with the group's seeds, and what it loads, for so many `copies` of each row.
fn local_function(
    task: &Task<'_>,
    group: &mut SeededRows,
    copies: usize,
    builder: &Builder,
) -> (LocalFunction, Vec<Vec<Slot>>) {
    let (rows, mut body, mut loads) = (group.rows.len(), Body::default(), Vec::new());
    let mut load = |body: &mut Body, slots: Vec<Slot>| match copies {
        1 => builder.load(body, &mut loads, slots),
        // Literals would keep the links of a chain from sharing their code.
        _ => {
            loads.push(slots);
            body.load(loads.len() - 1)
        }
    };
    let mut values = vec![None; task.operands.len()];
    let results: Vec<Value> = task.results.iter().map(|&(number, _)| task.map.results[number]).collect();
    let results = body.inline(&task.map.body, &results, |body, operand| {
        let slots = group.rows.iter().map(|&row| GraphValue::at(task.operands[operand], row as usize).value);
        let slots = match copies {
            1 => slots.collect(),
            _ => slots.flat_map(|slot| std::iter::repeat_n(slot, copies)).collect(),
        };
        *values[operand].insert(load(body, slots))
    });

    let mut partials =
        transposed(&std::mem::take(&mut group.partials), &Vec::from_iter(0..rows as u32)).into_iter();
    let mut seeds: Vec<(Value, Gradient)> = Vec::new();
    for own in group.seeds.chunk_by(|a, b| a.load == b.load) {
        let seeded =
            own.iter().map(|seed| (seed.variable, seed.is_loaded.then(|| partials.next()).flatten()));
        let gradient = if copies == 1 {
            let partial = |(variable, slots)| match slots {
                Some(slots) => (variable, load(&mut body, slots)),
                None => (variable, body.constant(1.0)),
            };
            seeded.map(partial).collect()
        } else {
            let mut tangent = vec![Slot::ZERO; rows * copies];
            for (variable, slots) in seeded {
                let places = tangent[variable as usize..].iter_mut().step_by(copies).zip(0..);
                places.for_each(|(place, row)| *place = slots.as_ref().map_or(Slot::ONE, |slots| slots[row]));
            }
            [(0, load(&mut body, tangent))].into()
        };
        seeds.extend(values[own[0].load as usize].map(|value| (value, gradient)));
    }
    let symmetries = task.local_gradients.as_ref().map(|gradients| {
        gradients.iter().filter(|_| copies == 1).map(|places| symmetry(places, &group.seeds)).collect()
    });
    let results = results.into_iter().zip(&task.results).map(|(value, own)| (value, own.1)).collect();
    (LocalFunction { body, seeds, results, symmetries }, loads)
}

/// The second partials of a local gradient are symmetric in the variables that enter the map through a single load, and
/// unscaled.
fn symmetry(gradient: &GradientPlaces, seeds: &[LoadSeed]) -> Symmetry {
    let is_alone = |seed: &&LoadSeed| {
        !seed.is_loaded && seeds.iter().filter(|own| own.variable == seed.variable).count() == 1
    };
    let variable = |&(load, place): &(usize, usize)| {
        Some((seeds.iter().filter(|seed| seed.load as usize == load).find(is_alone)?.variable, place))
    };
    gradient.iter().filter_map(variable).collect()
}

/// Adds each result of each row to the graph. `columns` are the results of the map that `results` refer to.
fn add_vertices(
    group: &SeededRows,
    (columns, copies): (&[Column], usize),
    results: &[LocalResult],
    most_chained: usize,
    graph: &mut LinearizedGraph,
    elements: &mut [Vec<GraphValue>],
) {
    let width = group.variables.len() / group.rows.len();
    for (row, &original) in group.rows.iter().enumerate() {
        let (vertices, first) = (&group.variables[row * width..][..width], row * copies);
        for ((value, partials), elements) in results.iter().zip(&mut *elements) {
            let edge = |&(variable, partial): &(u32, usize)| Edge {
                from: vertices[variable as usize],
                partial: columns[partial].at(first + (variable as usize).min(copies - 1)),
            };
            elements[original as usize] = graph.push(
                columns[*value].at(first),
                partials.iter().map(edge),
                partials.len() > most_chained,
            );
        }
    }
}
