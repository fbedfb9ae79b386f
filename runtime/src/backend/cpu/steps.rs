//! A kernel as a graph of steps, which both the interpreter and the native code are made from.

use smallvec::{SmallVec, smallvec};

use super::calls::KernelCall;
use super::lanes::is_vectorized;
use crate::ir::{Access, Instruction, Kernel, Rows, Value};
use crate::ops::{Op, UnaryOp};

pub(super) type ValueList = SmallVec<[Value; 4]>;

#[derive(Clone, Copy)]
pub(super) enum Action {
    Apply(Op),
    /// The sine, and the cosine as a second result.
    SinCos,
    /// The kernel's call with this number.
    Call(usize),
    /// Reads neighboring numbers.
    Load(Access),
    /// Writes neighboring numbers. With `true`, a NaN among them may be zero times infinity.
    Store(Access, bool),
    /// Adds up the terms of the store with this number, and likewise.
    Sum(usize, bool),
}

/// How much a variant of a kernel spends on rare numbers. One that meets such a number says so, and the next takes over.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Caution {
    /// Machine code has the formulas of elementary functions inline, which leave out extreme arguments.
    None,
    /// Elementary functions take any argument. Products are still plain wherever a NaN would reach a store.
    WholeDomains,
    StrongZero,
}

#[derive(Clone)]
pub(super) struct Step<A = Action> {
    pub(super) action: A,
    pub(super) arguments: ValueList,
    pub(super) results: ValueList,
}

pub(super) struct Steps<A = Action> {
    /// The steps, each after those that it needs. Constants have no step.
    pub(super) steps: Vec<Step<A>>,
    makers: Vec<Option<usize>>,
}

impl Steps {
    /// The steps of `kernel`. Loads and stores of at most `widest` neighboring numbers are joined.
    pub(super) fn new(kernel: &Kernel, caution: Caution, widest: [usize; 2]) -> Self {
        let instructions = kernel.body.instructions();
        let needed = kernel.body.needed_for(kernel.stores.iter().map(|&(value, _)| value));
        let used = || {
            instructions
                .iter()
                .zip(0..)
                .filter(|&(_, index)| needed[index])
                .map(|(each, index)| (Value::at(index), each))
        };
        let load = |(value, each): (Value, &Instruction)| {
            if let &Instruction::Load(load) = each { Some((value, kernel.loads[load])) } else { None }
        };
        let loads = neighbors(kernel, used().filter_map(load).collect(), widest[0]).into_iter();
        let mut steps: Vec<Step> = loads
            .map(|(access, results)| Step { action: Action::Load(access), arguments: smallvec![], results })
            .collect();

        // The sine and the cosine of each value.
        let mut sines = vec![[None; 2]; instructions.len()];
        for (value, instruction) in used().filter(|_| is_vectorized()) {
            if let &Instruction::Apply(Op::Unary(op @ (UnaryOp::sin | UnaryOp::cos)), [angle, ..]) =
                instruction
            {
                sines[angle.index()][usize::from(op == UnaryOp::cos)] = Some(value);
            }
        }
        let (hidden, mut may_be_nan) = (hidden(instructions, &needed), vec![false; instructions.len()]);
        let mut calls = KernelCall::all(kernel).into_iter().enumerate().peekable();
        for (value, instruction) in used() {
            let call = calls.next_if(|(_, call)| call.results[0] == value);
            steps.extend(call.map(|(number, call)| call.step(kernel, number)));
            let &Instruction::Apply(op, arguments) = instruction else { continue };
            let is_made_plain =
                op == Op::STRONG_MUL && caution != Caution::StrongZero && !hidden[value.index()];
            may_be_nan[value.index()] =
                is_made_plain || arguments.iter().any(|argument| may_be_nan[argument.index()]);
            let (action, results) = match sines[arguments[0].index()] {
                [Some(sin), Some(cos)] if value == sin.max(cos) => continue,
                [Some(sin), Some(cos)] if value == sin.min(cos) => (Action::SinCos, smallvec![sin, cos]),
                _ => (Action::Apply(if is_made_plain { Op::MUL } else { op }), smallvec![value]),
            };
            steps.push(Step { action, arguments: instruction.arguments().into(), results });
        }

        let store = |action: &dyn Fn(bool) -> Action, arguments: ValueList| {
            let checks_nan = arguments.iter().any(|argument| may_be_nan[argument.index()]);
            Step { action: action(checks_nan), arguments, results: smallvec![] }
        };
        if let Rows::Segments(_) = kernel.rows {
            let sum = |(number, &(terms, _))| store(&|checks| Action::Sum(number, checks), smallvec![terms]);
            steps.extend(kernel.stores.iter().enumerate().map(sum));
        } else {
            let joined = neighbors(kernel, kernel.stores.clone(), widest[1]).into_iter();
            steps.extend(
                joined.map(|(access, values)| store(&|checks| Action::Store(access, checks), values)),
            );
        }
        Self::of(steps, instructions.len())
    }

    pub(super) fn stores(&self) -> impl Iterator<Item = usize> {
        (0..self.steps.len())
            .filter(|&number| matches!(self.steps[number].action, Action::Store(..) | Action::Sum(..)))
    }

    pub(super) fn may_need_strong_zero(&self) -> bool {
        self.steps.iter().any(|step| matches!(step.action, Action::Store(_, true) | Action::Sum(_, true)))
    }
}

impl<A> Steps<A> {
    /// `steps` make some of so many `values`.
    pub(super) fn of(steps: Vec<Step<A>>, values: usize) -> Self {
        let mut makers = vec![None; values];
        for (number, step) in steps.iter().enumerate() {
            step.results.iter().for_each(|result| makers[result.index()] = Some(number));
        }
        Self { steps, makers }
    }

    pub(super) fn values(&self) -> usize {
        self.makers.len()
    }

    /// The number of the step that gives `value`, unless that is a constant.
    pub(super) fn maker(&self, value: Value) -> Option<usize> {
        self.makers[value.index()]
    }

    /// The steps that give the arguments of `step`.
    pub(super) fn makers_for(&self, step: usize) -> impl Iterator<Item = usize> {
        self.steps[step].arguments.iter().filter_map(|&argument| self.maker(argument))
    }

    /// Schedules the `goals` and all steps that they need, except those that are `done`. It goes depth first, so that
    /// few values are live at once.
    pub(super) fn order(&self, goals: impl Iterator<Item = usize>, done: &mut [bool]) -> Vec<usize> {
        let (mut order, mut waiting) = (Vec::new(), Vec::new());
        for goal in goals {
            waiting.extend((!done[goal]).then_some(goal));
            while let Some(&step) = waiting.last() {
                match self.makers_for(step).find(|&maker| !done[maker]) {
                    Some(maker) => waiting.push(maker),
                    None => {
                        done[step] = true;
                        order.extend(waiting.pop());
                    }
                }
            }
        }
        order
    }
}

/// Whether a NaN in each value could vanish on its way to a store, or change what else is stored.
fn hidden(instructions: &[Instruction], needed: &[bool]) -> Vec<bool> {
    let mut hidden = vec![false; instructions.len()];
    for (index, instruction) in instructions.iter().enumerate().rev().filter(|&(index, _)| needed[index]) {
        let Instruction::Apply(op, _) = *instruction else {
            instruction.arguments().iter().for_each(|argument| hidden[argument.index()] = true);
            continue;
        };
        for (place, argument) in instruction.arguments().iter().enumerate() {
            let passes = matches!(op, Op::ADD | Op::SUB | Op::MUL | Op::STRONG_MUL | Op::NEG)
                || (op == Op::Select && place > 0);
            hidden[argument.index()] |= hidden[index] || !passes;
        }
    }
    hidden
}

/// Joins accesses to neighboring numbers, which one step transposes. A step takes 1, 2 or 4, and at most `widest`.
fn neighbors(kernel: &Kernel, mut accesses: Vec<(Value, Access)>, widest: usize) -> Vec<(Access, ValueList)> {
    accesses.sort_by_key(|(_, access)| (access.buffer, access.index, access.offset));
    let are_neighbors = |(_, a): &(Value, Access), (_, b): &(Value, Access)| {
        !matches!(kernel.indices[a.index].stride(), Some(0 | 1))
            && *b == Access { offset: a.offset + 1, ..*a }
    };
    let mut groups = Vec::new();
    for mut record in accesses.chunk_by(are_neighbors) {
        while let Some(group) =
            record.len().checked_ilog2().and_then(|most| record.split_off(..widest.min(1 << most)))
        {
            groups.push((group[0].1, group.iter().map(|&(value, _)| value).collect()));
        }
    }
    groups
}
