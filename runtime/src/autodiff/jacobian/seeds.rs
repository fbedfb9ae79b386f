//! Groups the rows of a map by how their operands depend on the graph's vertices, and seeds a body for each group.
//!
//! Rows can differ in which of their operands share a variable, as at a boundary.

use rustc_hash::FxHashMap;

use super::graph::{Edge, GraphValue, LinearizedGraph, Vertex};
use super::local::{LocalFunction, Symmetry};
use super::preaccumulate::Task;
use super::second_order::GradientPlaces;
use crate::autodiff::chain_rule::Gradient;
use crate::base::Numbering;
use crate::ir::{Body, Builder, Slot, Value, transposed};

/// In each row of a group, an operand has a partial with respect to one of the row's variables.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct LoadSeed {
    pub(super) load: u32,
    pub(super) variable: u32,
    /// If not, it is 1.
    is_loaded: bool,
}

/// Rows with the same seeds. The last two lists have equally many items for each row.
#[derive(Default)]
pub(super) struct SeededRows {
    pub(super) seeds: Vec<LoadSeed>,
    pub(super) rows: Vec<u32>,
    /// The vertex that each variable stands for.
    pub(super) variables: Vec<Vertex>,
    /// For each seed that is loaded.
    partials: Vec<Slot>,
}

/// Groups the rows by the seeds of the `active` operands, in the order of each group's first row.
pub(super) fn group(
    variables: &mut Numbering,
    rows: usize,
    active: &[usize],
    operands: &[&[GraphValue]],
    graph: &LinearizedGraph,
) -> Vec<SeededRows> {
    let (mut groups, mut numbers) = (Vec::<SeededRows>::new(), FxHashMap::<Vec<LoadSeed>, usize>::default());
    let (mut own, mut number) = (SeededRows::default(), 0);
    for row in 0..rows {
        variables.start(graph.vertices());
        for &load in active {
            let Some(vertex) = GraphValue::at(operands[load], row).vertex() else { continue };
            let itself = [Edge { from: vertex, partial: Slot::ONE }];
            for &Edge { from, partial } in if graph.is_opaque(vertex) { &itself } else { graph.edges(vertex) }
            {
                let variable = variables.get(from as usize).unwrap_or_else(|| {
                    own.variables.push(from);
                    variables.add(from as usize)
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

/// The task's body with the group's seeds, and what it loads, for so many `copies` of each row.
pub(super) fn local_function(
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
        let elements = task.operands[operand];
        let slots = group.rows.iter().map(move |&row| GraphValue::at(elements, row as usize).value);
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
