//! Writes the code of each loop nest. All that its stores need and that is not in memory is computed in its body.
//!
//! A gather becomes no code: it only changes which elements, the *view*, of its operand are wanted.

use rustc_hash::FxHashMap;

use super::Target;
use super::place::{Nest, NestKind};
use super::pool::ConstantPool;
use super::row_loop::{Load, LoadList, RowLoop};
use super::schedule::Schedule;
use super::tile::{Stream, StridedPlace};
use crate::ir::{Body, Buffer, Instruction, Layout, Node, NodeKind, Positions, Run, Slot, Value, Vector};
use crate::ops::Op;

pub(super) struct Fuser<'a, 'b> {
    pub(super) schedule: &'a mut Schedule<'b>,
    pub(super) homes: &'a FxHashMap<Value, Stream>,
    pub(super) pool: &'a mut ConstantPool,
    pub(super) inputs: &'a [Layout],
    pub(super) target: Target,
}

/// What is known of the body that is being written.
#[derive(Default)]
struct Fused {
    stage: usize,
    loads: LoadList,
    /// What stands in the body for a view of a value of the graph.
    values: FxHashMap<(Value, Positions), Value>,
}

impl Fuser<'_, '_> {
    pub(super) fn row_loop(&mut self, Nest { stage, rows, kind, stores }: Nest) -> RowLoop {
        let (loops, whole) = (self.schedule.loops, Positions::identity(rows));
        let (mut body, mut fused) = (Body::default(), Fused { stage, ..Fused::default() });
        let (values, stores): (Vec<Value>, Vec<Stream>) = stores.into_iter().unzip();
        let view = if let NestKind::Elements(view) = &kind { view } else { &whole };
        let mut values = match kind {
            NestKind::Map(map) if let Some(Node { kind: NodeKind::Map(map), operands }) = loops.node(map) => {
                let numbers = values.iter().filter_map(|&value| loops.result_of(value));
                let results: Vec<Value> = numbers.map(|(_, number)| map.results[number]).collect();
                body.adopt(&map.body, results, |body, load| {
                    self.fuse(body, &mut fused, operands[load].0, view)
                })
            }
            _ => values.into_iter().map(|value| self.fuse(&mut body, &mut fused, value, view)).collect(),
        };
        body.drop_derivative_rules(&mut values);
        body.seal();
        let sums = if let NestKind::Sums(starts) = kind { Some(starts) } else { None };
        RowLoop {
            stage,
            body,
            loads: fused.loads.loads,
            stores: values.into_iter().zip(stores).collect(),
            sums,
        }
    }

    /// Appends the code for the elements `view` of `value`, depth first.
    fn fuse(&mut self, body: &mut Body, fused: &mut Fused, value: Value, view: &Positions) -> Value {
        let loops = self.schedule.loops;
        let mut pending = vec![(value, view.clone())];
        while let Some(key @ (value, view)) = &pending.last().cloned() {
            if fused.values.contains_key(key) {
                pending.pop();
                continue;
            }
            let mut operand = |fused: &Fused, value: Value, view: &Positions| {
                let key = (value, view.clone());
                let known = fused.values.get(&key).copied();
                pending.extend(known.is_none().then_some(key));
                known
            };
            let own = match (self.in_memory(*value, view, fused.stage), loops.instruction(*value)) {
                (Some(load), _) => Some(fused.loads.add(body, load)),
                (_, Instruction::Constant(bits)) => Some(body.constant(f64::from_bits(bits))),
                (_, Instruction::Apply(op, arguments)) => {
                    let arguments: Option<Vec<_>> =
                        arguments.iter().map(|&of| operand(fused, of, view)).collect();
                    arguments.map(|arguments| body.apply(op, &arguments))
                }
                (_, Instruction::List(_) | Instruction::Call(..)) => unreachable!("only a map holds calls"),
                (_, Instruction::Load(_)) => {
                    let reading = self.schedule.reading(*value, view).expect("any other node is stored");
                    let read = operand(fused, reading.operand, &reading.positions);
                    read.map(|read| self.masked(body, fused, read, reading.mask))
                }
            };
            fused.values.extend(own.map(|own| (key.clone(), own)));
        }
        fused.values[&(value, view.clone())]
    }

    /// The load for the elements `view` of `value`, if a kernel of this stage finds them in memory.
    fn in_memory(&mut self, value: Value, view: &Positions, stage: usize) -> Option<Load> {
        let loops = self.schedule.loops;
        if let Some(home) = self.homes.get(&value).filter(|_| self.schedule.ready[value.index()] <= stage) {
            return Some(Load::Memory(home.select(view)));
        }
        if let Some(number) =
            loops.as_constant(value).filter(|number| self.target.runs_once && ![0.0, 1.0].contains(number))
        {
            let place = StridedPlace::in_arena(self.pool.address(number));
            return Some(Load::Memory(Stream { place, positions: Run::new(0, 0, view.len()).into() }));
        }
        let Node { kind, operands } = loops.node(value)?;
        match kind {
            &NodeKind::Input { input, plane, .. } => {
                let place = StridedPlace::of_plane(Buffer::Input(input), 0, self.inputs[input], plane);
                Some(Load::Memory(Stream { place, positions: view.clone() }))
            }
            NodeKind::Table(numbers) => {
                Some(Load::Constants(view.map(|at| at.map_or(0.0, |at| numbers[at]))))
            }
            NodeKind::Pick(slots) => Some(self.picked(slots, operands, view)),
            _ => None,
        }
    }

    /// The load for the elements `view` of a pick. Its operands are all in the arena, so one table reaches them.
    fn picked(&mut self, slots: &[Slot], operands: &[Vector], view: &Positions) -> Load {
        let constants: Vec<_> =
            operands.iter().map(|&(operand, _)| self.schedule.constants(operand)).collect();
        let homes: Vec<_> =
            operands.iter().map(|(operand, _)| self.homes.get(operand).map(Stream::addresses)).collect();
        let slot = |at: Option<usize>| {
            let slot = slots[at.expect("a view has no holes")];
            (slot.vector as usize, slot.index as usize)
        };
        let number =
            |(vector, index): (usize, usize)| constants[vector].map_or(0.0, |numbers| numbers.at(index));
        if homes.iter().all(Option::is_none) {
            return Load::Constants(view.map(|at| number(slot(at))));
        }
        Load::Memory(Stream::listed(view.map(|at| match (&homes[slot(at).0], slot(at)) {
            (Some(address), (_, index)) => address(index) as u32,
            (None, slot) => self.pool.address(number(slot)) as u32,
        })))
    }

    fn masked(&self, body: &mut Body, fused: &mut Fused, value: Value, mask: Option<Positions>) -> Value {
        let Some(positions) = mask else { return value };
        let test = fused.loads.add(body, Load::Memory(Stream { place: self.pool.start(), positions }));
        let zero = body.constant(0.0);
        body.apply(Op::Select, &[test, value, zero])
    }
}
