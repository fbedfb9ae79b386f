//! Horizontal fusion: maps that could run side by side over the same rows and operands become one.
//!
//! The map of a derivative repeats the work of the map that it was made from. Fused, the two do that work once.

use rustc_hash::FxHashMap;

use super::{Loops, Map, Node, NodeKind, Vector};
use crate::ir::{Body, Value};

/// Enough for a map, its adjoint and the tangent of that. More would only make the body long.
const MOST_SIBLINGS: usize = 4;

impl Loops {
    /// Appends a fused copy of what `results` need, and replaces them by their copies.
    ///
    /// The function that it returns gives the copy of any value that they need.
    pub fn fuse_siblings(&mut self, results: &mut [Vector]) -> impl Fn(Value) -> Value + use<> {
        let mut live = self.live(results.iter().map(|&(result, _)| result));
        let results_by_map = self.results_by_map(&live);
        // The most maps on a path from an input. Maps of equal depth cannot depend on each other.
        let mut depths = vec![0; self.size()];
        for &value in &live {
            let operands = self.operands(value).iter().map(|operand| depths[operand.index()]).max();
            depths[value.index()] = operands.unwrap_or(0) + usize::from(self.result_of(value).is_some());
        }
        let place = |value: &Value| (depths[value.index()], results_by_map.contains_key(value));
        live.retain(|&value| self.result_of(value).is_none());
        live.sort_by_key(place);

        let mut copies: Vec<Value> = (0..self.size()).map(Value::at).collect();
        for level in live.chunk_by(|a, b| place(a) == place(b)) {
            if results_by_map.contains_key(&level[0]) {
                self.siblings(level).iter().for_each(|maps| self.fuse(maps, &results_by_map, &mut copies));
            } else {
                level
                    .iter()
                    .for_each(|&old| copies[old.index()] = self.with_operands(old, |of| copies[of.index()]));
            }
        }
        results.iter_mut().for_each(|(result, _)| *result = copies[result.index()]);
        move |value| copies[value.index()]
    }

    /// Groups the `maps` that share an operand, and so have equally many rows.
    fn siblings(&self, maps: &[Value]) -> Vec<Vec<Value>> {
        let (mut groups, mut readers) = (Vec::<Vec<Value>>::new(), FxHashMap::<Value, usize>::default());
        for &map in maps {
            let mut operands = self.operands(map);
            operands.retain(|operand| !self.is_constant(*operand));
            let mut known = operands.iter().filter_map(|operand| readers.get(operand).copied());
            let group = known.find(|&group| groups[group].len() < MOST_SIBLINGS).unwrap_or(groups.len());
            groups.resize_with(groups.len().max(group + 1), Vec::new);
            groups[group].push(map);
            readers.extend(operands.into_iter().map(|operand| (operand, group)));
        }
        groups
    }

    /// Adds one map for all of `maps`, and notes its results as the `copies` of theirs.
    fn fuse(&mut self, maps: &[Value], live: &FxHashMap<Value, Vec<(Value, usize)>>, copies: &mut [Value]) {
        let (mut fused, mut loads) =
            (Map { rows: 0, body: Body::default(), results: Vec::new() }, Vec::new());
        for value in maps {
            let Some(Node { kind: NodeKind::Map(map), operands }) = self.node(*value) else { continue };
            let results: Vec<Value> = live[value].iter().map(|&(_, number)| map.results[number]).collect();
            let load =
                |body: &mut Body, load: usize| self.load(body, &mut loads, copies[operands[load].0.index()]);
            fused.results.extend(fused.body.inline(&map.body, &results, load));
            fused.rows = map.rows;
        }
        for (&(old, _), new) in maps.iter().flat_map(|map| &live[map]).zip(self.map(fused, &loads)) {
            copies[old.index()] = new;
        }
    }
}
