//! The code of one iteration without the addresses of its loads. Iterations with equal templates become one map.

use crate::ir::{Body, Builder, Map, Slot, Value};
use crate::ops::Op;

/// An instruction of a template. Those that give a value number them in order.
#[derive(Clone, Copy)]
pub(super) enum TemplateOp {
    /// Loads from the input whose vector has this number, or with 0 a constant or a result of an earlier loop.
    Load(u16),
    Apply(Op, [u16; 3]),
    /// This value is left in memory: as it is, negated, or both.
    Store(u16, [bool; 2]),
}

impl TemplateOp {
    /// As one word, which is much quicker to store, hash and compare.
    #[inline(always)]
    pub(super) fn packed(self) -> u64 {
        let [tag, a, b, c]: [u64; 4] = match self {
            Self::Load(input) => [0, input.into(), 0, 0],
            Self::Store(value, [plain, negated]) => [1, value.into(), plain.into(), negated.into()],
            Self::Apply(op, [a, b, c]) => [2 + u64::from(op.number()), a.into(), b.into(), c.into()],
        };
        tag | a << 16 | b << 32 | c << 48
    }

    fn unpacked(word: u64) -> Self {
        let [tag, a, b, c] = [0, 16, 32, 48].map(|shift| (word >> shift) as u16);
        match tag {
            0 => Self::Load(a),
            1 => Self::Store(a, [b == 1, c == 1]),
            _ => Self::Apply(Op::numbered(u32::from(tag) - 2), [a, b, c]),
        }
    }
}

/// The map of `template`, given what each of its loads reads. With it come the map's own loads, which lack the
/// literals, and for each store the number of its signs.
pub(super) fn instantiate(
    template: &[u64],
    rows: usize,
    mut reads: impl Iterator<Item = Vec<Slot>>,
    builder: &Builder,
) -> (Map, Vec<Vec<Slot>>, Vec<usize>) {
    let (mut body, mut values) = (Body::default(), Vec::<Value>::new());
    let (mut loads, mut results, mut signs) = (Vec::new(), Vec::new(), Vec::new());
    for &word in template {
        match TemplateOp::unpacked(word) {
            TemplateOp::Load(_) => {
                values.extend(reads.next().map(|slots| builder.load(&mut body, &mut loads, slots)))
            }
            TemplateOp::Apply(op, arguments) => {
                values.push(body.apply(op, &arguments.map(|number| values[usize::from(number)])));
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
