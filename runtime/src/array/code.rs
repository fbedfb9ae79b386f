//! Turns the part of a tape that a map has written into kernel code.

use std::collections::BTreeMap;

use crate::ir::{Body, Value};
use crate::ops::LookupPool;
use crate::trace::{EntryKind, OpTape, TraceNode};

pub struct Code {
    pub body: Body,
    pub lookups: LookupPool,
    pub results: Vec<Value>,
    /// The entry of the leaf that each load stands for.
    pub loads: Vec<usize>,
}

impl Code {
    /// The code for `results`. It visits only the entries that they need, since many maps may share the tape.
    pub fn new(tape: &OpTape, results: &[TraceNode]) -> Self {
        let (mut values, mut pending) = (BTreeMap::new(), results.to_vec());
        while let Some(node) = pending.pop() {
            if values.insert(node.index(), Value::at(0)).is_none() {
                pending.extend(tape.entries[node.index()].arguments());
            }
        }
        let (mut body, mut loads) = (Body::default(), Vec::new());
        for index in Vec::from_iter(values.keys().copied()) {
            let entry = &tape.entries[index];
            let arguments: Vec<_> =
                entry.arguments().iter().map(|argument| values[&argument.index()]).collect();
            let value = match entry.kind {
                EntryKind::Input | EntryKind::Parameter => {
                    loads.push(index);
                    body.load(loads.len() - 1)
                }
                EntryKind::Constant => body.constant(entry.constant().unwrap_or_default()),
                EntryKind::Apply(op) => body.apply(op, &arguments),
                EntryKind::List | EntryKind::Call | EntryKind::CallResult => {
                    unreachable!("a map makes no calls")
                }
            };
            values.insert(index, value);
        }
        let results = results.iter().map(|result| values[&result.index()]).collect();
        Self { body, lookups: tape.lookups.clone(), results, loads }
    }
}
