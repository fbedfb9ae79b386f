//! Differentiates a map: each of its results gets a vertex, with one edge from each vertex that its row depends on.
//!
//! An operand may bring partials of its own from an earlier map. They are loaded, and chained on inside the body, so
//! that a stencil of several stages needs no sums afterwards. The rows are first grouped by their [`seeds`], and each
//! group's body is differentiated once.

use super::graph::{Edge, GraphValue, LinearizedGraph};
use super::local::{LocalJacobians, LocalResult};
use super::second_order::GradientPlaces;
use super::seeds::{self, SeededRows, local_function};
use super::spread::VariableSet;
use super::{derived, spread};
use crate::base::limits::COMPILED_NUMBERS;
use crate::base::{Error, Numbering};
use crate::ir::{Builder, Column, Map, Slot};

/// A result with more partials is [opaque](LinearizedGraph::is_opaque) to the maps that read it.
const MOST_CHAINED: usize = 24;
/// If such a result has so many maps still ahead of it, as among time steps, all later results are opaque too,
/// but for the [`derived`] ones. Chaining
/// would start over again and again, and each time split the rows near a boundary into groups of one.
const MANY_MAPS: usize = 16;
const FEWEST_TO_SPLIT: usize = 16;

/// A map to be differentiated.
#[derive(Clone)]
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

impl Task<'_> {
    /// The operands that have derivatives and that the results with these `numbers` need, in order.
    fn active_among(&self, numbers: &[usize]) -> Vec<usize> {
        let is_active = |&load: &usize| self.operands[load].iter().any(|scalar| scalar.vertex().is_some());
        let mut active: Vec<usize> = self.map.loads_for(numbers).filter(is_active).collect();
        active.sort_unstable();
        active
    }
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
    /// See [`MANY_MAPS`].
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
        if !self.has_stopped_chaining {
            return self.run_whole(task, MOST_CHAINED, builder, graph);
        }
        let Task { map, results, operands, .. } = task;
        let numbers: Vec<usize> = results.iter().map(|&(number, _)| number).collect();
        // A few tangents cost less than one more kernel, and second partials must stay together for their symmetry.
        let may_split = map.rows >= FEWEST_TO_SPLIT && task.local_gradients.is_none();
        let split =
            may_split.then(|| derived::split(map, &numbers, operands.len(), &task.active_among(&numbers)));
        let Some((second_map, is_derived)) = split.flatten() else {
            return self.run_whole(task, 0, builder, graph);
        };

        let among = |wanted: bool| {
            results.iter().zip(&is_derived).filter(move |&(_, &is)| is == wanted).map(|(&own, _)| own)
        };
        // A derived result needs the partials of the others.
        let first =
            Task { results: among(false).map(|(number, _)| (number, true)).collect(), ..task.clone() };
        let first = self.run_whole(&first, 0, builder, graph)?;
        let second = Task {
            map: &second_map,
            results: (0..).zip(among(true).map(|(_, is_wanted)| is_wanted)).collect(),
            operands: operands.iter().copied().chain(first.iter().map(Vec::as_slice)).collect(),
            ..task.clone()
        };
        let second = self.run_whole(&second, MOST_CHAINED, builder, graph)?;
        let mut both = [first.into_iter(), second.into_iter()];
        Ok(is_derived.iter().filter_map(|&is| both[usize::from(is)].next()).collect())
    }

    /// The same with the map in one piece. A result with more than `most_chained` partials is opaque.
    fn run_whole(
        &mut self,
        task: &Task<'_>,
        most_chained: usize,
        builder: &mut Builder,
        graph: &mut LinearizedGraph,
    ) -> Result<Vec<Vec<GraphValue>>, Error> {
        let Task { map, results, operands, .. } = task;
        let wanted: Vec<usize> = results.iter().filter(|(_, is)| *is).map(|&(number, _)| number).collect();
        let active = task.active_among(&wanted);
        let mut elements = vec![vec![GraphValue::passive(Slot::ZERO); map.rows]; results.len()];
        let mut has_overflowed = false;
        for mut group in seeds::group(&mut self.variables, map.rows, &active, operands, graph) {
            let Differentiated { map, loads, results, copies } =
                self.differentiate(task, &wanted, &mut group, builder);
            COMPILED_NUMBERS
                .check(graph.size().saturating_add(map.rows.saturating_mul(map.results.len())))?;
            let counts = results.iter().map(|(_, partials)| partials.len());
            graph.reserve(group.rows.len() * counts.clone().sum::<usize>())?;
            has_overflowed |= counts.max() > Some(MOST_CHAINED);
            let columns = builder.map(&map, loads)?;
            add_vertices(&group, (&columns, copies), &results, most_chained, graph, &mut elements);
        }
        self.has_stopped_chaining |= has_overflowed && task.maps_ahead >= MANY_MAPS;
        Ok(elements)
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
