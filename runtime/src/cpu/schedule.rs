//! Orders a kernel's steps, and gives each value a register: room for one block of rows.

use smallvec::{SmallVec, smallvec};

use super::fusion::{Fusion, Operands};
use super::lanes::{Form, Function, Number, is_vectorized};
use crate::kernel::{Access, Index, Instruction, Kernel, Rows, Value};

/// The most neighboring numbers that one step loads or stores for each row.
pub(super) const WIDEST: usize = 4;

pub(super) type Registers = SmallVec<[u32; WIDEST]>;

pub(super) enum Step<T> {
    /// The first result goes straight to `home`, if it has one.
    Compute { function: Function<T>, results: [u32; 2], arguments: [u32; 4], home: Option<Access> },
    /// Reads neighboring numbers.
    Load(Access, Registers),
    /// Writes or sums neighboring numbers. With `true`, a NaN means that the block needs careful products.
    Store(Access, Registers, bool),
}

pub(super) struct Schedule<T> {
    /// What the first registers always hold.
    pub(super) constants: Vec<T>,
    pub(super) registers: usize,
    pub(super) steps: Vec<Step<T>>,
}

/// A step that still names values.
enum Task {
    Compute(Form),
    Load(Access),
    Store(Access),
}

struct Planned {
    task: Task,
    arguments: Operands,
    results: Operands,
}

impl<T: Number> Schedule<T> {
    pub(super) fn new(kernel: &Kernel, careful: bool) -> Self {
        let fusion = Fusion::new(kernel, careful);
        let planned = order(kernel, &fusion);
        let count = kernel.body.instructions().len();
        let (mut last_use, mut register) = (vec![0; count], vec![None; count]);
        let mut constants = Vec::new();
        for (time, step) in planned.iter().enumerate() {
            for &value in step.arguments.iter().chain(&step.results) {
                last_use[value.index()] = time;
                if let Some(constant) =
                    kernel.body.as_constant(value).filter(|_| register[value.index()].is_none())
                {
                    register[value.index()] = Some(constants.len() as u32);
                    constants.push(T::of(constant));
                }
            }
        }
        let mut homes = vec![None; count];
        for &(value, access) in kernel.stores.iter().filter(|_| !matches!(kernel.rows, Rows::Segments(_))) {
            homes[value.index()] = homes[value.index()].or(is_contiguous(kernel, access).then_some(access));
        }

        let (mut registers, mut free) = (constants.len(), Vec::new());
        let step = |(time, Planned { task, arguments, results }): (usize, &Planned)| {
            // Results come first, so that none shares a register with an argument.
            for result in results {
                register[result.index()] = Some(free.pop().unwrap_or_else(|| {
                    registers += 1;
                    registers as u32 - 1
                }));
            }
            let of = |values: &Operands| {
                values.iter().filter_map(|value| register[value.index()]).collect::<Registers>()
            };
            let (from, to) = (of(arguments), of(results));
            for value in arguments.iter().chain(results) {
                if last_use[value.index()] == time && kernel.body.as_constant(*value).is_none() {
                    free.extend(register[value.index()].take());
                }
            }
            match *task {
                Task::Compute(form) => Step::Compute {
                    function: form.function(),
                    results: [to[0], to[to.len() - 1]],
                    arguments: std::array::from_fn(|k| from[k.min(from.len() - 1)]),
                    home: homes[results[0].index()],
                },
                Task::Load(access) => Step::Load(access, to),
                Task::Store(access) => {
                    Step::Store(access, from, arguments.iter().any(|&value| fusion.is_suspect(value)))
                }
            }
        };
        let steps = planned.iter().enumerate().map(step).collect();
        Self { constants, registers, steps }
    }

    pub(super) fn may_need_care(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Store(.., true)))
    }
}

fn is_contiguous(kernel: &Kernel, access: Access) -> bool {
    matches!(kernel.indices[access.index], Index::Affine { stride: 1 } | Index::Runs { stride: 1, .. })
}

/// Joins accesses to neighboring numbers, which one step transposes.
fn neighbors(kernel: &Kernel, mut accesses: Vec<(Value, Access)>, widest: usize) -> Vec<(Access, Operands)> {
    accesses.sort_by_key(|(_, access)| (access.buffer, access.index, access.offset));
    let mut groups: Vec<(Access, Operands)> = Vec::new();
    for (value, access) in accesses {
        match groups.last_mut() {
            Some((first, values))
                if values.len() < widest
                    && !is_contiguous(kernel, access)
                    && access == (Access { offset: first.offset + values.len() as i64, ..*first }) =>
            {
                values.push(value);
            }
            _ => groups.push((access, smallvec![value])),
        }
    }
    groups
}

/// Depth first from each store, so that few values wait at a time.
fn order(kernel: &Kernel, fusion: &Fusion) -> Vec<Planned> {
    let instructions = kernel.body.instructions();
    let load = |(index, instruction): (usize, &Instruction)| match *instruction {
        Instruction::Load(load) if fusion.is_used(Value::at(index)) => {
            Some((Value::at(index), kernel.loads[load]))
        }
        _ => None,
    };
    let loads = neighbors(kernel, instructions.iter().enumerate().filter_map(load).collect(), WIDEST);
    let mut load_of = vec![0; instructions.len()];
    for (number, (_, values)) in loads.iter().enumerate() {
        values.iter().for_each(|value| load_of[value.index()] = number);
    }
    let plan = |value: Value| match (fusion.form(value), fusion.sin_cos(value).filter(|_| is_vectorized())) {
        (Some((_, arguments)), Some(both)) => {
            Planned { task: Task::Compute(Form::SinCos), arguments, results: both[..].into() }
        }
        (Some((form, arguments)), None) => {
            Planned { task: Task::Compute(form), arguments, results: smallvec![value] }
        }
        (None, _) => {
            let (access, results) = loads[load_of[value.index()]].clone();
            Planned { task: Task::Load(access), arguments: Operands::new(), results }
        }
    };

    let mut ready: Vec<bool> =
        instructions.iter().map(|each| matches!(each, Instruction::Constant(_))).collect();
    let widest = if matches!(kernel.rows, Rows::Segments(_)) { 1 } else { WIDEST };
    let stores = neighbors(kernel, kernel.stores.clone(), widest).into_iter().rev();
    let mut waiting: Vec<_> = stores
        .map(|(access, arguments)| Planned { task: Task::Store(access), arguments, results: Operands::new() })
        .collect();
    let mut planned = Vec::new();
    while let Some(step) = waiting.pop() {
        if let Some(&missing) = step.arguments.iter().find(|argument| !ready[argument.index()]) {
            waiting.extend([step, plan(missing)]);
        } else {
            step.results.iter().for_each(|result| ready[result.index()] = true);
            planned.push(step);
        }
    }
    planned
}
