//! What the Jacobian of a gradient can save, and must mind, beyond any other Jacobian.
//!
//! It can save half of each map's partials, by symmetry. It must mind their range: at `s = e^400` the partial of
//! `1 / s` underflows, although the curvature that `ln(s)` adds is of ordinary size. Inside a map that partial is never
//! formed alone, but an edge from an opaque vertex `s` would hold it. So such a vertex is measured in a unit of its
//! own size wherever a quotient lies ahead.

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{Edge, GraphValue, LinearizedGraph, Vertex};
use crate::autodiff::chain_rule::Rule;
use crate::autodiff::vjp::LocalGradient;
use crate::base::Error;
use crate::ir::{Body, Builder, Instruction, Loops, Map, NodeKind, Precision, Value};
use crate::ops::{BinaryOp, Op, UnaryOp};

/// A local gradient within one map: pairs of a load, and a place among the map's live results.
pub(super) type GradientPlaces = Vec<(usize, usize)>;

pub(in crate::autodiff) struct SecondOrder {
    precision: Precision,
    /// For each result that is part of a local gradient, the number of that gradient, and its operand.
    gradients: FxHashMap<Value, (usize, Value)>,
    /// The values from which a divisor is computed.
    before_quotients: FxHashSet<Value>,
    /// What stands for each opaque vertex that has been given a unit.
    rescaled: FxHashMap<Vertex, GraphValue>,
}

impl SecondOrder {
    pub(in crate::autodiff) fn new(
        loops: &Loops,
        precision: Precision,
        gradient: Value,
        local_gradients: Vec<LocalGradient>,
    ) -> Self {
        let numbered = |(number, pairs): (usize, LocalGradient)| {
            pairs.into_iter().map(move |(operand, result)| (result, (number, operand)))
        };
        let gradients = local_gradients.into_iter().enumerate().flat_map(numbered).collect();
        let before_quotients = before_quotients(loops, gradient);
        Self { precision, gradients, before_quotients, rescaled: FxHashMap::default() }
    }

    /// Those of the map with these `operands` and live `results`.
    pub(super) fn local_gradients(
        &self,
        operands: &[Value],
        results: &[(Value, usize)],
    ) -> Vec<GradientPlaces> {
        let mut gradients = FxHashMap::<usize, GradientPlaces>::default();
        for (place, (result, _)) in results.iter().enumerate() {
            let Some(&(number, operand)) = self.gradients.get(result) else { continue };
            let load = operands.iter().position(|&own| own == operand);
            gradients.entry(number).or_default().extend(load.map(|load| (load, place)));
        }
        gradients.into_values().collect()
    }

    /// Gives a unit to each opaque vertex among the `elements` of `operand`, if a quotient lies ahead.
    ///
    /// Two vertices stand for it from then on: an opaque one for its multiple of the unit, and one that scales back.
    pub(super) fn rescale(
        &mut self,
        operand: Value,
        elements: &mut [GraphValue],
        builder: &mut Builder,
        graph: &mut LinearizedGraph,
    ) -> Result<(), Error> {
        if !self.before_quotients.contains(&operand) {
            return Ok(());
        }
        let is_inner = |&vertex: &Vertex| !graph.is_column(vertex) && graph.is_opaque(vertex);
        let mut new = Vec::new();
        for &element in &*elements {
            if let Some(vertex) =
                element.vertex().filter(is_inner).filter(|at| !self.rescaled.contains_key(at))
            {
                self.rescaled.insert(vertex, element);
                new.push((vertex, element.value));
            }
        }
        if !new.is_empty() {
            let values = new.iter().map(|&(_, value)| value).collect();
            let units = builder.map(&units(new.len(), self.precision), vec![values])?;
            for (row, (vertex, value)) in new.into_iter().enumerate() {
                let edge = |from: Option<Vertex>, which: usize| {
                    from.map(|from| Edge { from, partial: units[which].at(row) }).into_iter()
                };
                let multiple = graph.push(value, edge(Some(vertex), 1), true);
                self.rescaled.insert(vertex, graph.push(value, edge(multiple.vertex(), 0), false));
            }
        }
        for element in elements {
            *element = *element.vertex().and_then(|vertex| self.rescaled.get(&vertex)).unwrap_or(element);
        }
        Ok(())
    }
}

/// A map from a number to its unit and the reciprocal of that. The unit is 1, unless the number's size is extreme.
fn units(rows: usize, precision: Precision) -> Map {
    let (moderate, largest): (f64, f64) = match precision {
        Precision::Single => (1e6, 1e37),
        Precision::Double => (1e40, 1e307),
    };
    let mut body = Body::default();
    let (number, one) = (body.load(0), body.constant(1.0));
    let size = body.apply(Op::Unary(UnaryOp::abs), &[number]);
    let unit =
        [[largest.recip(), moderate.recip()], [moderate, largest]].into_iter().fold(one, |unit, range| {
            let [low, high] = range.map(|bound| body.constant(bound));
            let tests = [[low, size], [size, high]].map(|pair| body.apply(Op::Binary(BinaryOp::less), &pair));
            let is_inside = body.apply(Op::MUL, &tests);
            body.apply(Op::Select, &[is_inside, size, unit])
        });
    let results = vec![unit, body.apply(Op::Unary(UnaryOp::recip), &[unit])];
    Map { rows, body, results }
}

/// The values that `gradient` needs and that reach a divisor, in a map or after it.
fn before_quotients(loops: &Loops, gradient: Value) -> FxHashSet<Value> {
    let (live, mut found) = (loops.live([gradient]), FxHashSet::default());
    let results_by_map = loops.results_by_map(&live);
    for &value in live.iter().rev() {
        let operands = loops.operands(value);
        match loops.kind(value) {
            Some(NodeKind::Map(map)) => {
                let later = results_by_map[&value].iter().filter(|(result, _)| found.contains(result));
                let later: Vec<Value> = later.map(|&(_, number)| map.results[number]).collect();
                let needed = map.body.needed_for(divisors(&map.body).into_iter().chain(later));
                for (instruction, _) in map.body.instructions().iter().zip(needed).filter(|&(_, is)| is) {
                    found.extend(if let &Instruction::Load(load) = instruction {
                        Some(operands[load])
                    } else {
                        None
                    });
                }
            }
            _ if found.contains(&value) => found.extend(operands),
            _ => {}
        }
    }
    found
}

/// The arguments in `body` whose partials are quotients.
fn divisors(body: &Body) -> Vec<Value> {
    let (mut scratch, mut divisors) = (body.clone(), Vec::new());
    for value in (0..body.instructions().len()).map(Value::at) {
        if let Some(Rule::Linear(terms)) = Rule::of(&mut scratch, value) {
            let is_quotient =
                |(_, [inverse, _]): &&(Value, [Value; 2])| scratch.as_constant(*inverse).is_none();
            divisors.extend(terms.iter().filter(is_quotient).map(|&(argument, _)| argument));
        }
    }
    divisors
}
