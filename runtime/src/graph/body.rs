//! Turns a part of a tape into kernel code.

use super::{Kind, Node, Tape};
use crate::kernel::{Body, Value};

impl Tape {
    /// Appends to `body` what `results` need, with `leaf` for each input and then each parameter, by number.
    pub(crate) fn to_body(
        &self,
        results: &[Node],
        body: &mut Body,
        mut leaf: impl FnMut(&mut Body, usize) -> Value,
    ) -> Vec<Value> {
        let mut needed = vec![false; self.entries.len()];
        results.iter().for_each(|result| needed[result.index()] = true);
        for (index, entry) in self.entries.iter().enumerate().rev() {
            if needed[index] {
                entry.arguments().iter().for_each(|argument| needed[argument.index()] = true);
            }
        }
        let mut values = vec![Value::at(0); needed.len()];
        for (index, entry) in self.entries.iter().enumerate().filter(|&(index, _)| needed[index]) {
            let arguments: Vec<_> =
                entry.arguments().iter().map(|argument| values[argument.index()]).collect();
            values[index] = match entry.kind {
                Kind::Input | Kind::Parameter => leaf(body, index - 1),
                Kind::Constant => body.constant(entry.constant().unwrap_or_default()),
                Kind::Apply(op) => body.apply(op, &arguments),
            };
        }
        results.iter().map(|result| values[result.index()]).collect()
    }
}
