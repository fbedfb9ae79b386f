//! The pool that a graph's look-ups read, and how code that reads another pool joins the graph.

use super::Loops;
use crate::ir::{Body, Value};
use crate::ops::{LookupPool, Op};

impl Loops {
    pub fn with_lookups(lookups: LookupPool) -> Self {
        Self { lookups, ..Self::default() }
    }

    pub fn lookups(&self) -> &LookupPool {
        &self.lookups
    }

    /// Appends what `results` need of `body`, which reads `lookups`, as operations element by element.
    pub fn inline_body(
        &mut self,
        body: &Body,
        lookups: &LookupPool,
        results: &[Value],
        load: impl Fn(usize) -> Value,
    ) -> Vec<Value> {
        let shift = self.lookups.absorb(lookups);
        let apply = |own: &mut Body, op, arguments| apply_shifted(own, &self.lookups, shift, op, arguments);
        self.body.inline_with(body, results, |_, number| load(number), apply)
    }
}

/// Applies an operation of code whose own pool now starts at `shift` in `pool`.
pub(super) fn apply_shifted(
    body: &mut Body,
    pool: &LookupPool,
    shift: usize,
    op: Op,
    arguments: [Value; 3],
) -> Value {
    let Op::Lookup(field) = op else { return body.apply(op, &arguments) };
    let start = body.constant(shift as f64);
    let index = if shift == 0 { arguments[0] } else { body.apply(Op::ADD, &[arguments[0], start]) };
    match body.as_constant(index) {
        // It would have no length.
        Some(index) => body.constant(pool.read(index, field)),
        None => body.apply(op, &[index]),
    }
}
