//! Forward mode: products of the Jacobian with one or many directions.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::body;
use super::chain_rule::{Gradient, Rule, Tangents};
use crate::base::{Error, limits, memory};
use crate::ir::{Body, Loops, Map, Node, NodeKind, Positions, Run, Slot, Value, Vector};

/// The tangents of `results` in each of `lanes` directions, given those of the inputs in `seeds`.
///
/// Each lane is a vector of its own, so the lanes of an element share one row of a kernel. For more directions than a
/// row should hold, each tangent holds `passes` directions end to end, and is that many times as long as its value.
pub fn jvp(
    loops: &mut Loops,
    seeds: &[(Value, Vec<Value>)],
    results: &[Value],
    lanes: usize,
    passes: usize,
) -> Result<Vec<Vec<Value>>, Error> {
    let mut sweep = ForwardSweep::new(loops, seeds, passes);
    sweep.visit(loops, &loops.live(results.iter().copied()))?;
    let in_lanes = |&result: &Value| (0..lanes).map(|lane| sweep.tangent(loops, result, lane)).collect();
    Ok(results.iter().map(in_lanes).collect())
}

/// The tangents of the values that have been visited so far.
pub(super) struct ForwardSweep {
    tangents: Tangents,
    of_maps: FxHashMap<Value, Vec<Gradient>>,
    passes: usize,
}

impl ForwardSweep {
    pub(super) fn new(loops: &mut Loops, seeds: &[(Value, Vec<Value>)], passes: usize) -> Self {
        let mut tangents = Tangents::new(loops.size());
        // An empty input is the constant zero.
        for (input, seed) in seeds {
            if !loops.is_zero(*input) {
                tangents.add(loops.body(), *input, (0..).zip(seed.iter().copied()).collect());
            }
        }
        Self { tangents, of_maps: FxHashMap::default(), passes }
    }

    pub(super) fn tangent(&self, loops: &mut Loops, value: Value, lane: usize) -> Value {
        self.tangents.get(value).get(&(lane as u32)).copied().unwrap_or_else(|| loops.constant(0.0))
    }

    /// Finds the tangents of `values`. Each is visited once, and after its operands.
    pub(super) fn visit(&mut self, loops: &mut Loops, values: &[Value]) -> Result<(), Error> {
        let (Self { tangents, of_maps, passes }, lens) = (self, loops.lens());
        tangents.grow(loops.size());
        for &value in values {
            if let Some((map, number)) = loops.result_of(value) {
                let tangent = of_maps.get(&map).map(|results| results[number].clone());
                tangents.add(loops.body(), value, tangent.unwrap_or_default());
            } else if loops.operands(value).iter().any(|&operand| tangents.is_active(operand)) {
                let len = lens[value.index()];
                limits::ELEMENTS.check(len.saturating_mul(*passes))?;
                let in_each_pass = Positions::identity(len).repeated(*passes, 0);
                match (Rule::of(loops.body(), value), loops.node(value).cloned()) {
                    (Some(rule), _) => {
                        let rule = rule.with_coefficients(|each| loops.gather(each, len, &in_each_pass));
                        tangents.push_forward(loops.body(), value, rule);
                    }
                    (_, Some(Node { kind: NodeKind::Map(map), operands })) => {
                        of_maps.insert(value, through_map(loops, &map, &operands, tangents, &in_each_pass));
                    }
                    (_, Some(node)) => {
                        let tangent = through_linear(loops, &node, tangents, *passes)?;
                        tangents.add(loops.body(), value, tangent);
                    }
                    (None, None) => unreachable!("a constant has no operands"),
                }
            }
        }
        Ok(())
    }
}

/// The tangents of a map's results, from a second map that also loads the tangents of the operands.
fn through_map(
    loops: &mut Loops,
    map: &Map,
    operands: &[Vector],
    tangents: &Tangents,
    in_each_pass: &Positions,
) -> Vec<Gradient> {
    let (mut code, mut loads, mut seeds) = (Body::default(), Vec::new(), Vec::new());
    let results = code.inline(&map.body, &map.results, |code, load| {
        let (operand, repeated) = (operands[load].0, loops.gather(operands[load].0, map.rows, in_each_pass));
        let value = loops.load(code, &mut loads, repeated);
        let lanes =
            tangents.get(operand).iter().map(|(&lane, &own)| (lane, loops.load(code, &mut loads, own)));
        let seed = (value, lanes.collect());
        // Two loads may be of one operand.
        seeds.extend((!seeds.contains(&seed)).then_some(seed));
        value
    });
    let mut gradients = body::forward(&mut code, &seeds, &results);
    let results = gradients.iter().flat_map(Gradient::values).copied().collect();
    let vectors = loops.map(Map { rows: in_each_pass.len(), body: code, results }, &loads);
    gradients
        .iter_mut()
        .flat_map(Gradient::values_mut)
        .zip(vectors)
        .for_each(|(lane, vector)| *lane = vector);
    gradients
}

/// The tangent of a linear node is the same node on the tangents.
fn through_linear(
    loops: &mut Loops,
    node: &Node,
    tangents: &Tangents,
    passes: usize,
) -> Result<Gradient, Error> {
    let (zero, (kind, order)) = (loops.constant(0.0), in_passes(node, passes)?);
    let lanes: BTreeSet<u32> =
        node.operands.iter().flat_map(|&(of, _)| tangents.get(of).keys()).copied().collect();
    let in_lane = |lane: u32| {
        let tangent = |&(of, len): &Vector| (*tangents.get(of).get(&lane).unwrap_or(&zero), len * passes);
        let moved = loops.add(kind.clone(), node.operands.iter().map(tangent));
        (lane, order.as_ref().map_or(moved, |order| loops.gather(moved, order.len(), order)))
    };
    Ok(lanes.into_iter().map(in_lane).collect())
}

/// The same node for vectors that hold one pass after another, and the order in which to read its result.
fn in_passes(node: &Node, passes: usize) -> Result<(NodeKind, Option<Positions>), Error> {
    let len = node.operands[0].1;
    if let (NodeKind::Gather(positions) | NodeKind::Sum(positions), 2..) = (&node.kind, passes) {
        memory::check_memory(positions.bytes().saturating_mul(passes))?;
    }
    Ok(match &node.kind {
        kind if passes == 1 => (kind.clone(), None),
        NodeKind::Gather(positions) => (NodeKind::Gather(positions.repeated(passes, len)), None),
        NodeKind::Pick(slots) => {
            let first = |slot: &Slot, pass: usize| pass * node.operands[slot.vector as usize].1;
            let moved = |slot: &Slot, pass| Slot { index: slot.index + first(slot, pass) as u32, ..*slot };
            let slots = (0..passes).flat_map(|pass| slots.iter().map(move |slot| moved(slot, pass)));
            (NodeKind::Pick(Vec::from_iter(slots).into()), None)
        }
        NodeKind::Sum(starts) => {
            let firsts = starts.select(&Positions::identity(node.len())).repeated(passes, len);
            (NodeKind::Sum(firsts.runs().map(|(_, run)| run).chain([Run::one(len * passes)]).collect()), None)
        }
        NodeKind::Concat => {
            let lens: Vec<usize> = node.operands.iter().map(|&(_, len)| len * passes).collect();
            (NodeKind::Concat, Some(Positions::interleaved(&lens, passes)))
        }
        NodeKind::Input { .. } | NodeKind::Table(_) | NodeKind::Map(_) | NodeKind::Result(_) => {
            unreachable!("it is not linear in any operand")
        }
    })
}
