//! Turns a graph into a program. What is computed in one stage for equally many elements shares a kernel.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::schedule::Schedule;
use super::tiling::{self, Place};
use super::{Graph, Kind, Link, Positions, Run};
use crate::ir::{Body, Buffer, Instruction, Kernel, Precision, Program, Value};
use crate::ops::Op;
use crate::plan::compiled::Summary;

/// With more results to a row, a GPU would run out of registers.
const MOST_STORES: usize = 32;

/// How an array lies in memory: its values, then each lane of its derivatives, so that neighboring rows
/// of a kernel touch neighboring memory. The two parts of a complex number stay together.
///
/// A *plane* is one real from each element. Planes are numbered in the order in which they start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Layout {
    pub len: usize,
    pub parts: usize,
    pub lanes: usize,
}

impl Layout {
    pub fn planes(self) -> usize {
        self.parts * (1 + self.lanes)
    }

    pub fn reals(self) -> usize {
        self.len * self.planes()
    }

    fn place(self, buffer: Buffer, plane: usize) -> Place {
        let (lane, part) = (plane / self.parts, plane % self.parts);
        Place { buffer, offset: lane * self.len * self.parts + part, stride: self.parts }
    }
}

/// Where kernels find the constants of a graph.
#[derive(Clone, Copy, PartialEq)]
pub enum Constants {
    InCode,
    /// The same code then serves for other numbers, so that a device need not compile it again.
    InMemory,
}

pub(crate) struct Lowered {
    /// It has two outputs of its own: one for values between kernels, and the last for `numbers`.
    pub program: Program,
    pub numbers: Vec<f64>,
    pub summary: Summary,
}

/// A program that writes the planes of each of `outputs` to a buffer.
pub(crate) fn lower(
    graph: &Graph,
    precision: Precision,
    constants: Constants,
    inputs: &[Layout],
    outputs: &[(Layout, &[Value])],
) -> Lowered {
    let results: Vec<Value> = outputs.iter().flat_map(|(_, planes)| *planes).copied().collect();
    let [scratch, table] =
        [0, 1].map(|k| Place { buffer: Buffer::Output(outputs.len() + k), offset: 0, stride: 1 });
    let mut lowering = Lowering {
        schedule: Schedule::new(graph, &results),
        inputs,
        constants,
        table,
        numbers: vec![0.0, 1.0],
        offsets: FxHashMap::default(),
        homes: FxHashMap::default(),
        jobs: BTreeMap::new(),
    };
    for (output, (layout, planes)) in outputs.iter().enumerate() {
        for (plane, &value) in planes.iter().enumerate() {
            lowering.write(value, layout.len, layout.place(Buffer::Output(output), plane));
        }
    }
    let mut scratch_len = 0;
    for value in (0..graph.size()).rev().map(Value::at) {
        if lowering.schedule.is_stored[value.index()] && !lowering.homes.contains_key(&value) {
            let len = lowering.schedule.lens[value.index()];
            lowering.write(value, len, Place { offset: scratch_len, ..scratch });
            scratch_len += len;
        }
    }
    let mut stages = Vec::new();
    for ((stage, rows), groups) in std::mem::take(&mut lowering.jobs) {
        stages.resize_with(stage + 1, Vec::new);
        for Group { sums, stores } in groups {
            stages[stage].extend(lowering.kernels(stage, rows, sums.as_ref(), &stores));
        }
    }
    stages.retain(|kernels| !kernels.is_empty());
    let outputs = outputs
        .iter()
        .map(|(layout, _)| layout.reals())
        .chain([scratch_len, lowering.numbers.len()])
        .collect();
    let inputs = inputs.iter().map(|layout| layout.reals()).collect();
    let (summary, kernels) = (Summary::new(&stages), stages.into_iter().flatten().collect());
    Lowered { program: Program { precision, inputs, outputs, kernels }, numbers: lowering.numbers, summary }
}

struct Group {
    /// The spans over which the values are summed before they are stored.
    sums: Option<Positions>,
    stores: Vec<(Value, Place)>,
}

struct Lowering<'a> {
    schedule: Schedule<'a>,
    inputs: &'a [Layout],
    constants: Constants,
    /// Where `numbers` lie. Masks read the first two.
    table: Place,
    numbers: Vec<f64>,
    /// Where the others are among them, by their bits.
    offsets: FxHashMap<u64, usize>,
    /// Where the stored values are read from.
    homes: FxHashMap<Value, Place>,
    /// By stage and number of rows.
    jobs: BTreeMap<(usize, usize), Vec<Group>>,
}

impl Lowering<'_> {
    /// Has `value` written to `place`. The first place of a stored value becomes its home.
    fn write(&mut self, value: Value, len: usize, place: Place) {
        let mut pending = vec![(value, len, place)];
        while let Some((value, len, place)) = pending.pop() {
            // Memory starts as zeros.
            if len == 0 || self.schedule.graph.is_zero(value) {
                continue;
            }
            let is_copy = self.homes.contains_key(&value);
            let is_home = self.schedule.is_stored[value.index()] && !is_copy;
            self.homes.extend(is_home.then_some((value, place)));
            let stage = self.schedule.ready[value.index()] - usize::from(is_home);
            let ((value, rows), sums) = match self.schedule.graph.link_of(value).filter(|_| !is_copy) {
                Some(Link { kind: Kind::Concat, operands }) => {
                    let mut offset = place.offset + len * place.stride;
                    for &(piece, len) in operands.iter().rev() {
                        offset -= len * place.stride;
                        pending.push((piece, len, Place { offset, ..place }));
                    }
                    continue;
                }
                Some(Link { kind: Kind::Sum(starts), operands }) => (operands[0], Some(starts.clone())),
                _ => ((value, len), None),
            };
            let groups = self.jobs.entry((stage, rows)).or_default();
            match groups.iter_mut().rfind(|group| group.sums == sums && group.stores.len() < MOST_STORES) {
                Some(group) => group.stores.push((value, place)),
                None => groups.push(Group { sums, stores: vec![(value, place)] }),
            }
        }
    }

    fn kernels(
        &mut self,
        stage: usize,
        rows: usize,
        sums: Option<&Positions>,
        stores: &[(Value, Place)],
    ) -> Vec<Kernel> {
        let mut fused = Fused::default();
        let whole = Positions::identity(rows);
        let stores: Vec<_> = stores
            .iter()
            .map(|&(value, place)| (self.fuse(&mut fused, stage, value, &whole), place))
            .collect();
        tiling::kernels(&fused.body, rows, sums, &fused.loads, &stores)
    }

    /// Appends the code for the elements `view` of `value`, depth first.
    fn fuse(&mut self, fused: &mut Fused, stage: usize, value: Value, view: &Positions) -> Value {
        let graph = self.schedule.graph;
        let mut pending = vec![(value, view.clone())];
        while let Some(key @ (value, view)) = &pending.last().cloned() {
            if fused.values.contains_key(key) {
                pending.pop();
                continue;
            }
            let home = self.homes.get(value).copied().filter(|_| self.schedule.ready[value.index()] <= stage);
            let mut operand = |fused: &Fused, value: Value, view: &Positions| {
                let key = (value, view.clone());
                let known = fused.values.get(&key).copied();
                pending.extend(known.is_none().then_some(key));
                known
            };
            let own = match (home, graph.instruction(*value)) {
                (Some(home), _) => Some(fused.load(home, view)),
                (_, Instruction::Constant(bits)) => {
                    Some(self.constant(fused, f64::from_bits(bits), view.len()))
                }
                (_, Instruction::Apply(op, arguments)) => {
                    let arguments: Option<Vec<_>> =
                        arguments.iter().map(|&of| operand(fused, of, view)).collect();
                    arguments.map(|arguments| fused.body.apply(op, &arguments))
                }
                (_, Instruction::Load(link)) => match &graph.links[link] {
                    &Link { kind: Kind::Source { input, plane, .. }, .. } => {
                        Some(fused.load(self.inputs[input].place(Buffer::Input(input), plane), view))
                    }
                    link => {
                        let reading = self.schedule.reading(link, view).expect("any other link is stored");
                        let read = operand(fused, reading.operand, &reading.positions);
                        read.map(|read| fused.masked(read, self.table, reading.mask))
                    }
                },
            };
            fused.values.extend(own.map(|own| (key.clone(), own)));
        }
        fused.values[&(value, view.clone())]
    }

    fn constant(&mut self, fused: &mut Fused, number: f64, rows: usize) -> Value {
        if self.constants == Constants::InCode || [0.0, 1.0].contains(&number) {
            return fused.body.constant(number);
        }
        let offset = *self.offsets.entry(number.to_bits()).or_insert_with(|| {
            self.numbers.push(number);
            self.numbers.len() - 1
        });
        fused.load(Place { offset, ..self.table }, &Run::new(0, 0, rows).into())
    }
}

/// A kernel's body in the making.
#[derive(Default)]
struct Fused {
    body: Body,
    loads: Vec<(Place, Positions)>,
    numbers: FxHashMap<(Place, Positions), usize>,
    /// What stands here for some elements of a value of the graph.
    values: FxHashMap<(Value, Positions), Value>,
}

impl Fused {
    fn load(&mut self, place: Place, view: &Positions) -> Value {
        let number = *self.numbers.entry((place, view.clone())).or_insert_with_key(|load| {
            self.loads.push(load.clone());
            self.loads.len() - 1
        });
        self.body.load(number)
    }

    fn masked(&mut self, value: Value, table: Place, mask: Option<Positions>) -> Value {
        let Some(mask) = mask else { return value };
        let choices = [self.load(table, &mask), value, self.body.constant(0.0)];
        self.body.apply(Op::Select, &choices)
    }
}
