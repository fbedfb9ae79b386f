//! Tests whether an iteration fits a known template, which takes a fraction of the time of reading its own off the tape.

use super::StoredNodes;
use super::template::TemplateOp;
use crate::ir::Slot;
use crate::ops::Op;

const UNBOUND: u32 = u32::MAX;

/// A template, arranged to be followed from its stores back to its loads.
pub(super) struct Matcher {
    /// Each value that is stored, with its signs.
    stores: Vec<(u16, [bool; 2])>,
    /// Each operation with its value and its arguments, the last first. Those beyond its arity are one spare value.
    operations: Vec<(Op, u16, [u16; 3])>,
    /// Each value that is loaded, with the argument of its [`TemplateOp::Load`].
    loads: Vec<(u16, u16)>,
    /// The node that each value stands for in the iteration at hand.
    nodes: Vec<u32>,
}

impl Matcher {
    /// `None` for a template with calls.
    pub(super) fn new(template: &[u64]) -> Option<Self> {
        let (mut stores, mut operations, mut loads) = (Vec::new(), Vec::new(), Vec::new());
        let spare = template.len() as u16;
        for &word in template {
            let value = (operations.len() + loads.len()) as u16;
            match TemplateOp::unpacked(word) {
                TemplateOp::Load(input) => loads.push((value, input)),
                TemplateOp::Apply(op, mut arguments) => {
                    arguments[op.arity()..].fill(spare);
                    operations.push((op, value, arguments));
                }
                TemplateOp::Store(value, signs) => stores.push((value, signs)),
                TemplateOp::List(_) | TemplateOp::Call { .. } | TemplateOp::CallResult { .. } => return None,
            }
        }
        operations.reverse();
        Some(Self { stores, operations, loads, nodes: vec![UNBOUND; template.len() + 1] })
    }

    /// Whether the template computes these `results`. If so, `slots` is what it loads.
    ///
    /// Two of its values may stand for one node, which it then computes twice.
    pub(super) fn matches(
        &mut self,
        results: &[u32],
        memory: &StoredNodes<'_>,
        slots: &mut Vec<Slot>,
    ) -> bool {
        let nodes = &mut self.nodes[..];
        nodes.fill(UNBOUND);
        let bind = |nodes: &mut [u32], value: u16, node: u32| {
            let earlier = std::mem::replace(&mut nodes[usize::from(value)], node);
            (earlier == UNBOUND) | (earlier == node)
        };
        let is_stored = |(&(value, signs), &node): (&(u16, [bool; 2]), &u32)| {
            memory.info[node as usize].stored() == signs && bind(nodes, value, node)
        };
        if results.len() != self.stores.len() || !self.stores.iter().zip(results).all(is_stored) {
            return false;
        }
        for &(op, value, [a, b, c]) in &self.operations {
            let node = nodes[usize::from(value)] as usize;
            let Some((found, [x, y, z])) = memory.tape.entries[node].operation() else { return false };
            let are_bound = bind(nodes, a, x.index() as u32)
                & bind(nodes, b, y.index() as u32)
                & bind(nodes, c, z.index() as u32);
            if found != op || !are_bound || memory.is_loaded(node) {
                return false;
            }
        }
        slots.clear();
        self.loads.iter().all(|&(value, input)| {
            let load = memory.load(nodes[usize::from(value)] as usize).filter(|&(own, _)| own == input);
            load.map(|(_, slot)| slots.push(slot)).is_some()
        })
    }
}
