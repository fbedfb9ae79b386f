//! Allocates registers for the interpreter. A register holds one value for a whole block of rows.

use smallvec::SmallVec;

use super::calls::CallStep;
use super::lanes::{CpuFloat, LaneFn, function_of};
use super::steps::{Action, Caution, Step, Steps, ValueList};
use crate::ir::{Access, Kernel};
use crate::ops::Op;

/// The most neighboring numbers that one step loads or stores for each row.
const WIDEST: usize = 4;

pub(super) type RegisterList = SmallVec<[u32; WIDEST]>;

pub(super) enum Interpreted<T> {
    Compute { function: LaneFn<T>, results: [u32; 2], arguments: [u32; 3] },
    Lookup { field: u8, result: u32, index: u32 },
    // Boxed, since they would double the size of every step.
    Call(Box<CallStep>),
    Load(Box<(Access, RegisterList)>),
    Store(Box<(Access, RegisterList)>, bool),
    Sum { store: u32, terms: u32, checks_nan: bool },
}

pub(super) struct Bytecode<T> {
    /// What the first registers always hold.
    pub(super) constants: Vec<T>,
    pub(super) registers: usize,
    pub(super) steps: Vec<Interpreted<T>>,
    pub(super) may_need_strong_zero: bool,
}

impl<T: CpuFloat> Bytecode<T> {
    pub(super) fn new(kernel: &Kernel, caution: Caution) -> Self {
        let steps = Steps::new(kernel, caution, [WIDEST; 2]);
        let order = steps.order(steps.stores(), &mut vec![false; steps.steps.len()]);
        let ordered = || order.iter().map(|&step| &steps.steps[step]).enumerate();
        let (mut last_use, mut register, mut constants) =
            (vec![0; steps.values()], vec![None; steps.values()], Vec::new());
        for (time, step) in ordered() {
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

        let (mut registers, mut free) = (constants.len() as u32, Vec::new());
        let interpreted = |(time, Step { action, arguments, results }): (usize, &Step)| {
            // Results come first, so that none shares a register with an argument.
            for result in results {
                registers += u32::from(free.is_empty());
                register[result.index()] = Some(free.pop().unwrap_or(registers - 1));
            }
            let of = |values: &ValueList| {
                values.iter().filter_map(|value| register[value.index()]).collect::<RegisterList>()
            };
            let (from, to) = (of(arguments), of(results));
            for &value in arguments.iter().chain(results) {
                if last_use[value.index()] == time && steps.maker(value).is_some() {
                    free.extend(register[value.index()].take());
                }
            }
            match *action {
                Action::Call(number) => Interpreted::Call(Box::new(CallStep {
                    number,
                    arguments: from.to_vec(),
                    results: to.to_vec(),
                })),
                Action::Load(access) => Interpreted::Load(Box::new((access, to))),
                Action::Store(access, checks_nan) => Interpreted::Store(Box::new((access, from)), checks_nan),
                Action::Sum(store, checks_nan) => {
                    Interpreted::Sum { store: store as u32, terms: from[0], checks_nan }
                }
                Action::Apply(Op::Lookup(field)) => {
                    Interpreted::Lookup { field, result: to[0], index: from[0] }
                }
                _ => Interpreted::Compute {
                    function: function_of(*action),
                    results: padded(&to),
                    arguments: padded(&from),
                },
            }
        };
        let (interpreted, may_need_strong_zero) =
            (ordered().map(interpreted).collect(), steps.may_need_strong_zero());
        Self { constants, registers: registers as usize, steps: interpreted, may_need_strong_zero }
    }
}

/// The first `N` registers, with the last repeated if there are fewer.
pub(super) fn padded<const N: usize>(registers: &[u32]) -> [u32; N] {
    std::array::from_fn(|k| registers[k.min(registers.len() - 1)])
}
