//! The code of one iteration without the addresses of its loads. Iterations with equal templates become one map.

use rustc_hash::FxHashMap;

use crate::ir::{Body, Builder, CallOutput, FEWEST_FOR_LITERALS, Instruction, Map, Slot, Value};
use crate::ops::Op;

/// An instruction of a template. Those that give a value number them in order.
#[derive(Clone, Copy)]
pub(super) enum TemplateOp {
    /// Loads from the input whose vector has this number, or with 0 a constant or a result of an earlier loop.
    Load(u16),
    Apply(Op, [u16; 3]),
    /// This value is left in memory: as it is, negated, or both.
    Store(u16, [bool; 2]),
    List([u16; 2]),
    /// The routine with this number on this list of operands, with the number of results that it stores.
    Call {
        list: u16,
        routine: u16,
        results: u16,
    },
    CallResult {
        call: u16,
        number: u16,
    },
}

impl TemplateOp {
    /// As one word, which is much quicker to store, hash and compare.
    #[inline(always)]
    pub(super) fn packed(self) -> u64 {
        let [tag, a, b, c]: [u64; 4] = match self {
            Self::Load(input) => [0, input.into(), 0, 0],
            Self::Store(value, [plain, negated]) => [1, value.into(), plain.into(), negated.into()],
            Self::List([rest, item]) => [2, rest.into(), item.into(), 0],
            Self::Call { list, routine, results } => [3, list.into(), routine.into(), results.into()],
            Self::CallResult { call, number } => [4, call.into(), number.into(), 0],
            Self::Apply(op, [a, b, c]) => [5 + u64::from(op.number()), a.into(), b.into(), c.into()],
        };
        tag | a << 16 | b << 32 | c << 48
    }

    pub(super) fn unpacked(word: u64) -> Self {
        let [tag, a, b, c] = [0, 16, 32, 48].map(|shift| (word >> shift) as u16);
        match tag {
            0 => Self::Load(a),
            1 => Self::Store(a, [b == 1, c == 1]),
            2 => Self::List([a, b]),
            3 => Self::Call { list: a, routine: b, results: c },
            4 => Self::CallResult { call: a, number: b },
            _ => Self::Apply(Op::numbered(u32::from(tag) - 5), [a, b, c]),
        }
    }
}

/// The map of `template`, given what each of its loads reads. Also returns the map's own loads, which lack the
/// literals, and for each store the number of its signs or results.
pub(super) fn instantiate(
    template: &[u64],
    rows: usize,
    mut reads: impl Iterator<Item = Vec<Slot>>,
    builder: &Builder,
) -> (Map, Vec<Vec<Slot>>, Vec<usize>) {
    let (mut body, mut values) = (Body::default(), Vec::<Value>::new());
    let (mut loads, mut results, mut signs) = (Vec::new(), Vec::new(), Vec::new());
    // The outputs of each call, by its number.
    let mut calls: FxHashMap<u16, Vec<Value>> = FxHashMap::default();
    // Each use of a constant is a load. Where those do not become literals, the equal ones are merged.
    let mut constants: FxHashMap<Vec<Slot>, Value> = FxHashMap::default();
    let mut load = |body: &mut Body, slots: Vec<Slot>| {
        if rows >= FEWEST_FOR_LITERALS || !slots.iter().all(|slot| slot.is_constant()) {
            return builder.load(body, &mut loads, slots);
        }
        *constants.entry(slots).or_insert_with_key(|slots| builder.load(body, &mut loads, slots.clone()))
    };
    for &word in template {
        match TemplateOp::unpacked(word) {
            TemplateOp::Load(_) => values.extend(reads.next().map(|slots| load(&mut body, slots))),
            TemplateOp::Apply(op, arguments) => {
                values.push(body.apply(op, &arguments.map(|number| values[usize::from(number)])));
            }
            TemplateOp::List(parts) => {
                values.push(body.push(Instruction::List(parts.map(|number| values[usize::from(number)]))));
            }
            TemplateOp::Call { list, routine, results } => {
                let list = values[usize::from(list)];
                let output = |result| body.push(Instruction::Call(CallOutput::new(routine, result), list));
                calls.insert(values.len() as u16, (0..results).map(output).collect());
                values.push(list);
            }
            TemplateOp::CallResult { call, number } => values.push(calls[&call][usize::from(number)]),
            TemplateOp::Store(call, _) if let Some(outputs) = calls.get(&call) => {
                results.extend(outputs);
                signs.push(outputs.len());
            }
            TemplateOp::Store(number, [plain, negated]) => {
                let value = values[usize::from(number)];
                results.extend(plain.then_some(value));
                results.extend(negated.then(|| body.apply(Op::NEG, &[value])));
                signs.push(usize::from(plain) + usize::from(negated));
            }
        }
    }
    (Map { rows, body, results }, loads, signs)
}
