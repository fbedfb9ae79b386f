//! Checks a graph against the rules of the loop IR.

use super::{Loops, Node, NodeKind};
use crate::ir::{Instruction, Value};

impl Loops {
    /// Fails with the first live value that breaks a rule.
    pub fn verify(&self, results: &[Value]) -> Result<(), String> {
        let lens = self.lens();
        for value in self.live(results.iter().copied()) {
            self.verify_value(value, &lens).map_err(|rule| format!("v{} {rule}", value.index()))?;
        }
        Ok(())
    }

    fn verify_value(&self, value: Value, lens: &[usize]) -> Result<(), &'static str> {
        let require = |holds: bool, rule| if holds { Ok(()) } else { Err(rule) };
        let has_len = |operand: Value, len: usize| self.is_constant(operand) || lens[operand.index()] == len;
        let is_map = |operand: &Value| matches!(self.kind(*operand), Some(NodeKind::Map(_)));
        let operands = self.operands(value);
        require(operands.iter().all(|&operand| operand < value), "reads a later value")?;
        require(
            operands.iter().any(is_map) == self.result_of(value).is_some(),
            "confuses a map and a vector",
        )?;

        let Some(Node { kind, operands: vectors }) = self.node(value) else {
            let len = lens[value.index()];
            return require(operands.iter().all(|&operand| has_len(operand, len)), "mixes lengths");
        };
        require(vectors.iter().all(|&(operand, len)| has_len(operand, len)), "misstates a length")?;
        let is_inside = match (kind, &vectors[..]) {
            (NodeKind::Input { .. } | NodeKind::Table(_), []) | (NodeKind::Concat, _) => true,
            (NodeKind::Gather(at), &[(_, len)]) => at.bounds().is_none_or(|(_, last)| last < len),
            (NodeKind::Pick(slots), _) => slots.iter().all(|slot| {
                vectors.get(slot.vector as usize).is_some_and(|&(_, len)| (slot.index as usize) < len)
            }),
            (NodeKind::Sum(starts), &[(_, len)]) => {
                !starts.has_holes() && starts.iter().is_sorted() && starts.bounds() == Some((0, len))
            }
            (NodeKind::Map(map), _) => {
                let lacks = |each: &Instruction| matches!(*each, Instruction::Load(k) if k >= vectors.len());
                vectors.iter().all(|&(_, len)| len == map.rows) && !map.body.instructions().iter().any(lacks)
            }
            (NodeKind::Result(number), &[(map, _)]) => {
                matches!(self.kind(map), Some(NodeKind::Map(map)) if *number < map.results.len())
            }
            _ => return Err("has the wrong number of operands"),
        };
        require(is_inside, "reaches outside its operands")
    }
}
