//! The loop IR as text: a line for each live value, with its length in brackets.

use std::fmt::{self, Display};

use super::{Loops, NodeKind};
use crate::ir::{Instruction, Value};

/// Of a longer list, only so many items are shown.
const MOST_ITEMS: usize = 6;

impl Loops {
    /// What `results` are computed from.
    pub fn listing(&self, results: &[Value]) -> impl Display {
        fmt::from_fn(move |f| {
            let lens = self.lens();
            for value in self.live(results.iter().copied()) {
                write!(f, "v{} = ", value.index())?;
                self.definition(f, value)?;
                match lens[value.index()] {
                    0 => writeln!(f)?,
                    len => writeln!(f, " [{len}]")?,
                }
                if let Some(NodeKind::Map(map)) = self.kind(value) {
                    map.body.print(f, "    t", |load| format!("operand {load}"))?;
                    writeln!(f, "    yield{}", names('t', &map.results))?;
                }
            }
            write!(f, "return{}", names('v', results))
        })
    }

    fn definition(&self, f: &mut fmt::Formatter<'_>, value: Value) -> fmt::Result {
        let operands = self.operands(value);
        let of = names('v', &operands);
        match self.instruction(value) {
            Instruction::Constant(bits) => write!(f, "{:?}", f64::from_bits(bits)),
            Instruction::Apply(op, _) => write!(f, "{op}{of}"),
            Instruction::List(_) | Instruction::Call(..) => unreachable!("only a map holds calls"),
            Instruction::Load(node) => match &self.nodes[node].kind {
                NodeKind::Input { input, plane, .. } => write!(f, "input {input}.{plane}"),
                NodeKind::Table(numbers) => write!(f, "table {}", abridged(numbers.iter())),
                NodeKind::Gather(at) => {
                    write!(f, "gather{of} at {}", abridged(at.runs().map(|(_, run)| run)))
                }
                NodeKind::Pick(slots) => {
                    let vector = |number: u32| operands[number as usize].index();
                    let slots = slots.iter().map(|slot| format!("v{}[{}]", vector(slot.vector), slot.index));
                    write!(f, "pick {}", abridged(slots))
                }
                NodeKind::Concat => write!(f, "concat{of}"),
                NodeKind::Sum(at) => write!(f, "sum{of} between {}", abridged(at.runs().map(|(_, run)| run))),
                NodeKind::Map(_) => write!(f, "map{of}"),
                NodeKind::Result(number) => write!(f, "result {number} of{of}"),
            },
        }
    }
}

fn names(prefix: char, values: &[Value]) -> String {
    values.iter().map(|value| format!(" {prefix}{}", value.index())).collect()
}

fn abridged(items: impl ExactSizeIterator<Item: Display>) -> String {
    let rest = (items.len() > MOST_ITEMS).then(|| "...".to_owned());
    Vec::from_iter(items.take(MOST_ITEMS).map(|item| item.to_string()).chain(rest)).join(", ")
}
